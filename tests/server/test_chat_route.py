import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from unittest import mock

import httpx2
import openai
import pydantic
import pytest

from tests.support.asking import LONG_STORY
from tests.support.serving import serving
from tests.support.shell import eagle
from tests.support.tiny_models import write_tiny_model

FRANCE = "What is the capital of France?"


def said(*texts):
    roles = ("user", "assistant")
    return [{"role": roles[index % 2], "content": text} for index, text in enumerate(texts)]


def schema(wanted):
    return {"type": "json_schema", "json_schema": {"name": "a", "strict": True, "schema": wanted}}


def text_of(chunks):
    return "".join(chunk.choices[0].delta.content or "" for chunk in chunks)


@pytest.fixture(scope="module")
def server(smollm, tmp_path_factory):
    variables = {"EAGLE_HOME": str(tmp_path_factory.mktemp("home")), "NO_PROXY": "127.0.0.1"}
    with mock.patch.dict(os.environ, variables), serving(smollm()) as served:
        yield served


@pytest.fixture
def create(server):
    def call(question=FRANCE, **options):
        options = {"model": "eagle", "messages": said(question), "max_tokens": 16} | options
        return server.client().chat.completions.create(**options)

    return call


def test_the_first_request_waits_for_the_model_and_gets_what_ask_gives(create, smollm):
    reply = create(seed=5)
    flags = ("-m", smollm(), "--json", "--seed", 5, "--max-tokens", 16)
    expected, (choice,) = json.loads(eagle("ask", FRANCE, *flags).stdout), reply.choices
    assert (choice.message.content, choice.finish_reason) == (expected["answer"], "stop")
    assert choice.confidence.keys() == expected["confidence"].keys()
    score = expected["confidence"]["eagle"]["score"]
    assert choice.confidence["eagle"]["score"] == pytest.approx(score, abs=0.3)
    usage, timing = reply.usage, expected["timing"]
    assert usage.prompt_tokens == timing["prompt_tokens"]
    assert usage.total_tokens - usage.prompt_tokens == usage.completion_tokens
    assert usage.completion_tokens == timing["answer_tokens"]


def test_a_stream_of_several_choices_adds_up_to_the_whole(create):
    options = {"n": 2, "seed": -7, "max_tokens": 10, "temperature": 1}
    create(LONG_STORY, **options)  # so that both find the same in the cache, and round alike
    whole = create(LONG_STORY, **options)
    *chunks, last = create(
        LONG_STORY, stream=True, stream_options={"include_usage": True}, **options
    )
    for choice in whole.choices:
        own = [chunk.choices[0] for chunk in chunks if chunk.choices[0].index == choice.index]
        assert "".join(part.delta.content or "" for part in own) == choice.message.content
        assert (own[0].delta.role, own[-1].finish_reason) == ("assistant", "length")
        assert own[-1].confidence == choice.confidence
    assert whole.choices[0].message.content != whole.choices[1].message.content
    assert (last.choices, last.usage.completion_tokens) == ([], 20)
    assert last.confidence == whole.choices[0].confidence


def test_a_stop_text_cuts_the_answer_before_it(create):
    (choice,) = create(temperature=0, stop=["Paris", "never"]).choices
    assert (choice.message.content, choice.finish_reason) == ("The capital of France is", "stop")
    assert choice.confidence["eagle"]


def test_history_parts_and_values_that_ask_for_nothing_are_taken(create):
    first = create("My name is Zoltan.", temperature=0).choices[0].message.model_dump()
    parts = [{"type": "text", "text": "What is my name?"}]
    messages = [{"role": "developer", "content": "Be brief."}, *said("My name is Zoltan."), first]
    neutral = {"presence_penalty": 0, "tools": [], "stop": None, "user": "u"}
    reply = create(messages=[*messages, *said(parts)], temperature=0, **neutral)
    assert "Zoltan" in reply.choices[0].message.content


def test_offered_tools_a_greeting_names_and_a_late_system_message_get_a_plain_answer(create):
    tool = {"type": "function", "function": {"name": "search", "parameters": {}}}
    messages = [
        {"role": "assistant", "content": "Hello! How can I help?"},
        {"role": "user", "content": FRANCE, "name": "user"},
        {"role": "system", "content": "Be brief."},
    ]
    options = {"tools": [tool], "tool_choice": "auto", "reasoning_effort": "low", "temperature": 0}
    assert "Paris" in create(messages=messages, **options).choices[0].message.content


def test_a_prefilled_answer_is_written_on(create):
    (choice,) = create(
        messages=said(FRANCE, "In Spain it is Madrid, in France"), temperature=0
    ).choices
    content, facts = choice.message.content, choice.confidence["facts"]
    assert ("Paris" in content, "Madrid" in content) == (True, False)
    assert content[facts[0]["start"] : facts[0]["end"]] == "Paris"


def test_penalties_and_top_k_are_applied(create):
    def story(**options):
        return create(LONG_STORY, max_tokens=40, **options).choices[0].message.content

    create(LONG_STORY, max_tokens=1)  # so that all find the same in the cache
    assert story(temperature=2, extra_body={"top_k": 1}) == (greedy := story(temperature=0))
    assert story(temperature=0, frequency_penalty=2) != greedy


def test_logprobs_spell_the_answer_in_a_stream_too(create):
    options = {"logprobs": True, "top_logprobs": 7, "temperature": 0}
    (choice,) = create(**options).choices
    chunks = [chunk.choices[0].logprobs for chunk in create(stream=True, **options)]
    for tokens in (choice.logprobs.content, [each.content[0] for each in chunks if each]):
        assert "".join(each.token for each in tokens) == choice.message.content
        for each in tokens:
            ranked = [top.logprob for top in each.top_logprobs]
            assert (len(ranked), ranked) == (7, sorted(ranked, reverse=True))
            assert (each.top_logprobs[0].token, ranked[0]) == (each.token, each.logprob)
            assert each.logprob <= 0


def test_a_schema_is_obeyed_whatever_its_fields_are_called(create):
    fields = {"name": {"enum": ["Paris", "Rome"]}, "store": {"type": "boolean"}}
    wanted = schema({"type": "object", "properties": fields, "required": list(fields)})
    answer = json.loads(create(response_format=wanted, max_tokens=40).choices[0].message.content)
    assert (answer["name"] in ("Paris", "Rome"), type(answer["store"])) == (True, bool)
    any_json = create(response_format={"type": "json_object"}, max_tokens=4)
    assert any_json.choices[0].message.content.startswith("{")


def test_a_parsed_message_can_be_sent_back(server):
    class Place(pydantic.BaseModel):
        is_city: bool

    parse = partial(server.client().chat.completions.parse, model="eagle", response_format=Place)
    first = parse(messages=said("Is Paris a city?")).choices[0].message
    for message in (first, first.model_dump()):
        messages = [*said("Is Paris a city?"), message, *said("And Rome?")]
        reply = parse(messages=messages, prompt_cache_retention="24h")
        assert isinstance(reply.choices[0].message.parsed, Place)


def test_langchain_chats_and_gets_structured_output(server):
    from langchain_openai import ChatOpenAI

    chat = ChatOpenAI(model="eagle", base_url=server.url, api_key="none", temperature=0)
    assert "Paris" in "".join(chunk.content for chunk in chat.stream(FRANCE))
    fields = {"is_city": {"type": "boolean"}}
    wanted = {"title": "Place", "type": "object", "properties": fields, "required": ["is_city"]}
    assert chat.with_structured_output(wanted).invoke("Is Paris a city?").keys() == {"is_city"}


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("options", "code", "param"),
    [
        ({"logit_bias": {"1": 1}}, "unsupported_parameter", "logit_bias"),
        ({"tool_choice": "required"}, "unsupported_parameter", "tool_choice"),
        ({"response_format": schema({"type": "nonsense"})}, "invalid_value", "response_format"),
        (
            {"messages": said([{"type": "image_url"}])},
            "invalid_value",
            "messages[0].content[0].type",
        ),
        ({"n": 17}, "invalid_value", "n"),
        ({"messages": []}, "invalid_value", "messages"),
        ({"messages": said(" ")}, "invalid_value", None),
        ({"messages": said("word " * 5000, "A", "Q")}, "context_length_exceeded", "messages"),
        ({"model": "gpt-4o"}, "model_not_found", "model"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(create, options, code, param, stream):
    with pytest.raises((openai.BadRequestError, openai.NotFoundError)) as caught:
        create(stream=stream, **options)
    assert (caught.value.code, caught.value.param) == (code, param)


@pytest.mark.parametrize(
    "content",
    [b"", b"{", b"[]", b'"\xff"', b"[" * 100_000, b'{"messages": [1]}', b'{"\\ud800": 1}'],
    ids=range(7),
)
def test_a_broken_body_is_a_400(server, content):
    response = server.post(content=content)
    assert response.status_code == 400
    assert response.json()["error"].keys() == {"message", "type", "param", "code"}


def test_a_huge_body_is_a_413_with_or_without_its_length(server):
    for content in (b" " * 4_000_001, iter([b" " * 2_100_000] * 2)):
        assert server.post(content=content).status_code == 413


def test_the_model_is_listed_and_other_routes_are_explained(server, create):
    (model,) = server.client().models.list()
    assert server.client().models.retrieve(model.id) == model
    assert create(model=model.id, max_tokens=1).model == model.id
    assert "POST /v1/score" in server.post("embeddings").json()["error"]["message"]


def test_a_given_answer_is_scored_without_a_probability(server):
    confidence = server.post("score", json={"question": FRANCE, "answer": "Lyon."}).json()[
        "confidence"
    ]
    assert (confidence["probability"], confidence["reason_code"]) == (None, "foreign_answer")
    assert 0 < confidence["eagle"]["score"] < 9


def test_twenty_clients_each_get_their_own_answer_or_a_429(server):
    def ask(number):
        messages = said(f"Count from {100 * number} upwards. " + "Go on. " * number)
        body = {"messages": messages, "max_tokens": 10 + number, "temperature": 0}
        return server.post(json=body)

    with ThreadPoolExecutor(20) as pool:
        responses = list(pool.map(ask, range(20)))
    statuses = [response.status_code for response in responses]
    assert set(statuses) == {200, 429}
    assert statuses.count(200) >= 16
    shortest = set()
    for number, response in enumerate(responses):
        if response.status_code == 429:
            assert response.headers["retry-after"]
            continue
        (choice,), usage = response.json()["choices"], response.json()["usage"]
        assert choice["confidence"]["eagle"]
        assert choice["finish_reason"] == "stop" or usage["completion_tokens"] == 10 + number
        shortest.add(usage["prompt_tokens"] - 3 * number - len(str(100 * number)))
    assert len(shortest) == 1  # each was given its own question


def test_four_clients_stream_at_once_and_one_that_leaves_or_overflows_disturbs_none(tiny_model):
    with serving(tiny_model, "--window", "2048") as server:
        options = {"model": "eagle", "stream": True, "temperature": 1, "max_tokens": 300}
        create = partial(server.client().chat.completions.create, **options)
        alone = [text_of(create(messages=said(f"Q{n}"), seed=n)) for n in range(3)]
        *streams, leaving = (create(messages=said(f"Q{n}"), seed=n) for n in range(4))
        next(leaving)
        leaving.close()
        with pytest.raises(openai.BadRequestError, match="too long"):
            create(messages=said("word " * 999))
        together = list(map(text_of, streams))
    assert [len(text) for text in together] == [300] * 3
    assert [text[:20] for text in together] == [text[:20] for text in alone]


def test_a_request_is_answered_while_an_endless_one_streams(tiny_model):
    path = write_tiny_model(tiny_model, keys={"context_length": 1 << 16})
    with serving(path, "--window", str(1 << 16)) as server:
        create = partial(server.client().chat.completions.create, model="eagle", messages=said("Q"))
        with create(max_tokens=1 << 20, temperature=2, stream=True) as endless:
            next(endless)
            assert create(max_tokens=5, timeout=20).usage.completion_tokens == 5


@pytest.mark.parametrize("stream", [False, True])
def test_a_client_that_hangs_up_frees_the_model(tiny_model, stream):
    """This model never stops by itself, and 16 answers leave no room for the next request."""
    endless = {"messages": said("Hi"), "max_tokens": 1 << 20, "n": 16, "stream": stream}
    path = write_tiny_model(tiny_model, keys={"context_length": 1 << 16})
    with serving(path, "--window", str(1 << 16)) as server:
        short = {"messages": said("Hi"), "max_tokens": 1}
        server.post(json=short)
        if stream:
            with httpx2.stream("POST", f"{server.url}/chat/completions", json=endless) as response:
                next(response.iter_lines())
        else:
            with pytest.raises(httpx2.ReadTimeout):
                server.post(json=endless, timeout=1)
        assert server.post(json=short, timeout=60).status_code == 200


def test_a_killed_engine_fails_its_request_and_no_other(server, create):
    chunks = create(LONG_STORY, max_tokens=900, seed=1, stream=True)
    next(chunks)
    server.process.children()[0].kill()
    with pytest.raises(openai.APIError, match="The engine stopped"):
        list(chunks)
    assert "Paris" in create(temperature=0).choices[0].message.content


@pytest.mark.parametrize("flags", [[], ["--no-stream"]])
def test_the_llm_program_chats_through_it(server, tmp_path, flags):
    entry = {"model_id": "eagle", "model_name": "eagle", "api_base": server.url}
    (tmp_path / "extra-openai-models.yaml").write_text(json.dumps([entry]))
    command = [sys.executable, "-m", "llm", "-m", "eagle", FRANCE, "-o", "temperature", "0", *flags]
    variables = os.environ | {"LLM_USER_PATH": str(tmp_path)}
    done = subprocess.run(command, env=variables, input="", capture_output=True, text=True)
    assert "Paris" in done.stdout, done.stderr


def test_a_new_profile_is_used_without_a_restart(calibrated, smollm, home, tmp_path):
    def status():
        reply = server.client().chat.completions.create(
            model="eagle", messages=said(FRANCE), seed=1
        )
        return reply.choices[0].confidence["status"]

    (home / "profiles").rename(aside := tmp_path / "aside")
    with serving(smollm()) as server:
        assert status() == "uncalibrated"
        aside.rename(home / "profiles")
        assert status() == "calibrated"
