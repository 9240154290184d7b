"""A client written against the release's server."""

import json
import os
import re
import subprocess

import httpx2
import pytest

from tests.release import shapes
from tests.release.matching import Each, OneOf, check
from tests.release.stored import KNOWN, MODEL, furnish
from tests.support.shell import COMMAND

KEY = "a-key"
CHAT, ASKED = "chat/completions", [{"role": "user", "content": KNOWN}]
CARD = {"id": MODEL, "object": "model", "created": int, "owned_by": "eagle"}
HEAD = {"id": str, "created": int, "model": MODEL}
USAGE = dict.fromkeys(("prompt_tokens", "completion_tokens", "total_tokens"), int) | {
    "prompt_tokens_details": {"cached_tokens": int}
}
ENDING = {"finish_reason": OneOf("stop", "length"), "logprobs": None, "confidence": shapes.SCORED}
CHOICE = ENDING | {"index": int, "message": {"role": "assistant", "content": str, "refusal": None}}
COMPLETION = HEAD | {"object": "chat.completion", "choices": Each(CHOICE), "usage": USAGE}


@pytest.fixture(scope="module")
def client(smollm, tmp_path_factory):
    home = furnish(tmp_path_factory.mktemp("server"), "profiles", weights=smollm())
    flags = f"-m {MODEL} --host 127.0.0.1 --port 0 --api-key {KEY} --window 512 --max-tokens 30"
    command, environment = [*COMMAND, "serve", *flags.split()], {"EAGLE_HOME": str(home)}
    with subprocess.Popen(
        command, env=os.environ | environment, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/v1", said := process.stderr.readline())
            assert url, said
            headers = {"Authorization": f"Bearer {KEY}"}
            with httpx2.Client(
                base_url=url[0], headers=headers, timeout=300, trust_env=False
            ) as opened:
                yield opened
        finally:
            process.terminate()
        assert "Traceback" not in (said := process.stderr.read()), said


def complete(client, **body):
    response = client.post(CHAT, json={"messages": ASKED} | body)
    assert response.status_code == 200, response.text
    check(response.json(), COMPLETION)
    return response.json()


def check_error(response, status, code, param=str | None, kind="invalid_request_error"):
    assert response.status_code == status, response.text
    check(response.json(), {"error": {"message": str, "type": kind, "param": param, "code": code}})


def test_models(client):
    check(client.get("models").json(), {"object": "list", "data": [CARD]})
    for name in (MODEL, "smollm2-135m", "eagle"):
        check(client.get(f"models/{name}").json(), CARD)


def test_a_completion_has_a_probability(client):
    reply = complete(client, model="eagle", temperature=0)
    choice = {"index": 0, "finish_reason": "stop", "confidence": shapes.CALIBRATED}
    check(reply["choices"], [choice])
    usage = reply["usage"]
    assert usage["total_tokens"] == usage["prompt_tokens"] + usage["completion_tokens"]


def test_every_parameter_and_kind_of_message(client):
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "developer", "content": "Be kind."},
        {"role": "user", "content": "My name is Ada."},
        {"role": "assistant", "content": "Hello, Ada.", "reasoning_content": "A name."},
        {"role": "user", "content": [{"type": "text", "text": "Tell a long story."}]},
        {"role": "user", "content": "Make it very long."},
    ]
    sampling = {"n": 2, "seed": 1, "temperature": 0.5, "top_p": 0.9, "max_completion_tokens": 2}
    rest = {"model": MODEL, "stream": False, "stop": ["END", "FIN"], "user": "ada"}
    reply = complete(client, messages=messages, **sampling, **rest)
    check(reply["choices"], [{"index": index, "finish_reason": "length"} for index in (0, 1)])
    assert reply["usage"]["completion_tokens"] == 4


def test_parameters_that_ask_for_nothing(client):
    nothing = {
        "frequency_penalty": 0,
        "presence_penalty": 0,
        "logit_bias": {},
        "logprobs": False,
        "modalities": ["text"],
        "response_format": {"type": "text"},
        "store": False,
        "tool_choice": "none",
        "tools": [],
        "top_logprobs": None,
        "seed": None,
    }
    assert complete(client, max_tokens=1, **nothing)["usage"]["completion_tokens"] == 1


def test_a_stop_text_cuts_the_answer(client):
    (choice,) = complete(client, temperature=0, stop="Ukraine")["choices"]
    check(choice, {"finish_reason": "stop", "confidence": {"reason_code": "cut_off"}})
    assert "Ukraine" not in choice["message"]["content"]


@pytest.mark.parametrize("with_usage", [False, True])
def test_a_stream(client, with_usage):
    body = {"messages": ASKED, "n": 2, "seed": 1, "max_tokens": 6, "stream": True}
    options = {"stream_options": {"include_usage": True}} if with_usage else {}
    response = client.post(CHAT, json=body | options)
    assert response.headers["content-type"].startswith("text/event-stream")
    *events, done = re.findall(r"^data: (.*)\n\n", response.text, re.MULTILINE)
    assert done == "[DONE]"
    chunks = [json.loads(event) for event in events]
    head = HEAD | {"id": chunks[0]["id"], "object": "chat.completion.chunk", "choices": list}
    check(chunks, Each(head))

    for index in (1, 0):
        choices = [c for chunk in chunks for c in chunk["choices"] if c["index"] == index]
        first, *middle, last = choices
        check(first, {"delta": {"role": "assistant", "content": ""}, "finish_reason": None})
        check(middle, Each({"delta": {"content": str}, "finish_reason": None}))
        check(last, ENDING | {"delta": dict})
    assert chunks[-1]["confidence"] == last["confidence"]
    if with_usage:
        check(chunks[-1], {"choices": [], "usage": USAGE})
    else:
        assert all(chunk["choices"] for chunk in chunks)


@pytest.mark.parametrize("more", [{}, {"system": "Be strict.", "model": "eagle"}])
def test_score(client, more):
    reply = client.post("score", json={"question": KNOWN, "answer": "Kyiv"} | more).json()
    check(reply, {"object": "score", "model": MODEL, "confidence": shapes.FOREIGN})


@pytest.mark.parametrize(
    ("body", "status", "code", "param"),
    [
        ({"temperature": "hot"}, 400, "invalid_value", "temperature"),
        ({"n": 0}, 400, "invalid_value", "n"),
        ({"messages": []}, 400, "invalid_value", "messages"),
        ({"no_such_parameter": 1}, 400, "unsupported_parameter", "no_such_parameter"),
        ({"model": "another"}, 404, "model_not_found", "model"),
    ],
)
def test_a_refused_parameter_is_named(client, body, status, code, param):
    check_error(client.post(CHAT, json={"messages": ASKED} | body), status, code, param)


@pytest.mark.parametrize("stream", [False, True])
def test_a_conversation_that_overflows_the_window(client, stream):
    earlier = [{"role": "user", "content": "word " * 600}, {"role": "assistant", "content": "Yes."}]
    response = client.post(CHAT, json={"messages": earlier + ASKED, "stream": stream})
    check_error(response, 400, "context_length_exceeded", "messages")


def test_requests_that_reach_no_model(client):
    check_error(client.post(CHAT, content=b"{"), 400, "invalid_json")
    check_error(client.post("score", json={"question": KNOWN}), 400, "invalid_value")
    check_error(client.get("models/another"), 404, "model_not_found")
    check_error(client.get("nothing"), 404, "unknown_url")
    check_error(client.get(CHAT), 405, "unknown_url")
    check_error(client.post(CHAT, content=b" " * 4_000_001), 413, "request_too_large")


@pytest.mark.parametrize(
    ("header", "status", "code", "kind"),
    [
        ({"Authorization": "Bearer another"}, 401, "invalid_api_key", "authentication_error"),
        ({"Host": "other.invalid"}, 403, "foreign_host", "permission_error"),
        ({"Origin": "http://other.invalid"}, 403, "foreign_origin", "permission_error"),
    ],
)
def test_who_is_kept_out(client, header, status, code, kind):
    check_error(client.get("models", headers=header), status, code, kind=kind)
