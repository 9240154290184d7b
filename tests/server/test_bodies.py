import json

import pytest

from eagle_tui.errors import TooLongError
from eagle_tui.server.bodies import MAX_MESSAGES, ChatBody, ScoreBody, parse
from eagle_tui.server.errors import ApiError

HI = {"role": "user", "content": "Hi"}


def chat(**fields):
    return parse(json.dumps({"messages": [HI]} | fields).encode(), ChatBody)


def test_null_is_left_out_at_any_depth():
    part = {"type": "text", "text": "Hi"}
    with_nulls = chat(
        messages=[{"role": "user", "name": None, "content": [part | {"cache_control": None}]}],
        stream_options={"include_usage": None},
        response_format={"type": "text", "json_schema": None},
    )
    assert with_nulls == chat(messages=[{"role": "user", "content": [part]}])


@pytest.mark.parametrize("half", [chr(0xD83D), chr(0xDE00)], ids=["high", "low"])
@pytest.mark.parametrize("text", ["{}", "{} and more text", "😀{}😀", "\\{}", "{0}{0}", "{}é"])
def test_a_lone_surrogate_is_named(text, half):
    body = json.dumps({"question": "Q", "answer": text.format(half)}).encode()
    with pytest.raises(ApiError, match=rf"lone surrogate, \\u{ord(half):x} at byte"):
        parse(body, ScoreBody)


@pytest.mark.parametrize("body", [rb'{"question": "\ud83d\ude00"', rb'{"question": "\\ud83d"'])
def test_a_cut_body_is_not_blamed_on_a_surrogate(body):
    with pytest.raises(ApiError, match="truncated"):
        parse(body, ScoreBody)


def test_the_number_of_messages_is_limited():
    assert len(chat(messages=[HI] * MAX_MESSAGES).messages) == MAX_MESSAGES
    with pytest.raises(TooLongError, match="the limit is 4,096"):
        chat(messages=[HI] * (MAX_MESSAGES + 1))


def test_fields_that_cannot_change_the_answer_are_left_out():
    part, answer = {"type": "text", "text": "Hi"}, {"role": "assistant", "content": "{}"}
    added = {"parsed": {"a": 1}, "id": "m", "reasoning": "So.", "tool_calls": [], "refusal": None}
    assert chat(
        messages=[HI | {"content": [part | {"citations": []}]}, answer | added, HI | {"time": 1}],
        stream_options={"include_obfuscation": False, "continuous_usage_stats": False},
        prompt_cache_retention="24h",
        prompt_cache_options={"mode": "implicit"},
        verbosity="medium",
    ) == chat(messages=[HI | {"content": [part]}, answer, HI])


@pytest.mark.parametrize(
    ("fields", "param"),
    [
        ({"verbosity": "low"}, "verbosity"),
        ({"web_search_options": {}}, "web_search_options"),
        ({"temprature": 0}, "temprature"),
        ({"chat_template_kwargs": {"style": "terse"}}, "chat_template_kwargs.style"),
        ({"messages": [HI | {"images": ["AAAA"]}]}, "messages[0].images"),
        ({"messages": [HI, {"role": "assistant", "tool_calls": [{}]}]}, "messages[1].tool_calls"),
    ],
)
def test_a_field_that_might_change_the_answer_is_refused(fields, param):
    with pytest.raises(ApiError) as caught:
        chat(**fields)
    error = caught.value.body["error"]
    assert (error["code"], error["param"]) == ("unsupported_parameter", param)
