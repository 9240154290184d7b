"""A client written against the routes and parameters that the second release added."""

import json
import os
import re
import subprocess

import httpx2
import pytest

from tests.release.matching import Each, OneOf, check
from tests.release.second import shapes
from tests.release.second.stored import NOTED, furnish, furnish_library
from tests.release.shapes import NUMBER
from tests.release.stored import KNOWN, MODEL
from tests.support.shell import COMMAND

CHAT, ORIGIN, HOST = "v1/chat/completions", "http://page.invalid", "eagle.invalid"
ASKED = [{"role": "user", "content": KNOWN}]
TOKEN = {"token": str, "logprob": NUMBER, "bytes": list}
TOOL = {"name": "clock", "parameters": {"type": "object"}}


@pytest.fixture(scope="module")
def client(smollm, tmp_path_factory):
    home = furnish(tmp_path_factory.mktemp("server") / "home", weights=smollm())
    furnish_library(home)
    flags = (
        f"-m {MODEL} --port 0 --api-key a-key --window 512 --max-tokens 20 --temperature 0 "
        f"--look-up always --allow-origin {ORIGIN} --allow-host {HOST}"
    )
    command, environment = [*COMMAND, "serve", *flags.split()], {"EAGLE_HOME": str(home)}
    with subprocess.Popen(
        command, env=os.environ | environment, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", said := process.stderr.readline())
            assert url, said
            headers = {"Authorization": "Bearer a-key"}
            with httpx2.Client(
                base_url=url[0], headers=headers, timeout=300, trust_env=False
            ) as opened:
                yield opened
        finally:
            process.terminate()
        assert "Traceback" not in (said := process.stderr.read()), said


def choice_for(client, **body):
    response = client.post(CHAT, json={"messages": ASKED} | body)
    assert response.status_code == 200, response.text
    (choice,) = response.json()["choices"]
    check(choice, {"confidence": shapes.CONFIDENCE, "sources": list})
    return choice


def test_health_needs_no_key(client):
    choice_for(client, max_tokens=1)  # which waits for the model
    response = client.get("health", headers={"Authorization": ""})
    assert response.status_code == 200
    check(response.json(), {"status": "ok"})


def test_a_looked_up_answer_has_its_sources(client):
    sources = choice_for(client, messages=[{"role": "user", "content": NOTED}])["sources"]
    check(sources, Each(shapes.SOURCE))
    assert sources[0]["path"].endswith("boiler.md")


@pytest.mark.parametrize(
    "body",
    [
        {"top_k": 20, "min_p": 0.1, "frequency_penalty": 0.5, "presence_penalty": 0.5},
        {"repeat_penalty": 1.1, "reasoning_effort": "none", "stop": [f"#{n}" for n in range(16)]},
        {"repetition_penalty": 1.1, "chat_template_kwargs": {"enable_thinking": False}},
        {"tools": [{"type": "function", "function": TOOL}], "tool_choice": "auto"},
        {"functions": [TOOL], "metadata": {"a": "b"}, "store": True, "prompt_cache_key": "a"},
        {
            "messages": [
                {"role": "assistant", "content": "Hello."},
                {"role": "user", "content": KNOWN, "name": "ada"},
                {"role": "system", "content": "Be brief."},
            ]
        },
    ],
)
def test_new_parameters_and_messages(client, body):
    assert choice_for(client, max_tokens=1, **body)["message"]["content"]


def test_logprobs(client):
    choice = choice_for(client, max_tokens=2, logprobs=True, top_logprobs=3)
    tokens = choice["logprobs"]["content"]
    check(tokens, [TOKEN | {"top_logprobs": [TOKEN] * 3}] * 2)
    assert "".join(token["token"] for token in tokens) == choice["message"]["content"]


def test_the_assistants_last_message_is_written_on(client):
    opening = {"role": "assistant", "content": "The capital of Ukraine is"}
    choice = choice_for(client, messages=[*ASKED, opening], max_tokens=3)
    assert not choice["message"]["content"].startswith("The capital")
    assert choice["confidence"]["probability"] is None


def test_an_answer_is_held_to_json(client):
    city = {"type": "string", "enum": ["Kyiv", "Lviv"]}
    schema = {"type": "object", "properties": {"city": city}, "required": ["city"]}
    wanted = {"name": "place", "schema": schema | {"additionalProperties": False}}
    choice = choice_for(client, response_format={"type": "json_schema", "json_schema": wanted})
    check(json.loads(choice["message"]["content"]), {"city": OneOf(*city["enum"])})
    assert choice["confidence"]["probability"] is None
    choice = choice_for(client, response_format={"type": "json_object"}, max_tokens=2)
    assert choice["message"]["content"].lstrip().startswith("{")


def test_a_named_origin_and_host_are_let_in(client):
    response = client.get("v1/models", headers={"Origin": ORIGIN, "Host": HOST})
    assert (response.status_code, response.headers["access-control-allow-origin"]) == (200, ORIGIN)
