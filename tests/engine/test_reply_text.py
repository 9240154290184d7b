import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eagle_tui.engine.worker.reply_text import ReplyText
from gguf_bridge.formats import reply_format

CASES = [
    (" 거북이 𠮷 👩‍👩‍👧\n", False, "", "거북이 𠮷 👩‍👩‍👧"),
    ("\n<think>\na < b </t\n</think>\n\nYes.\n\nSo.", False, "a < b </t", "Yes.\n\nSo."),
    ("hmm</think>4", True, "hmm", "4"),
    ("never closed </thi", True, "never closed </thi", ""),
    ("<think>\n\n</think>\n\n4", False, "", "4"),
    ("Write <think> and </think>.", False, "", "Write <think> and </think>."),
    ("<th", False, "", "<th"),
]


def read(text, reply, cuts):
    data, edges = reply.encode(), [0, *sorted(cuts), 999]
    deltas = [text.add(data[start:end]) for start, end in itertools.pairwise(edges)]
    deltas.append(text.add(b"", last=True))
    assert ["".join(parts) for parts in zip(*deltas, strict=True)] == [text.thinking, text.answer]
    return text.thinking, text.answer


@pytest.mark.parametrize(("reply", "starts_thinking", "thinking", "answer"), CASES)
@given(cuts=st.sets(st.integers(0, 50)))
def test_any_split_into_tokens_gives_the_same_text(reply, starts_thinking, thinking, answer, cuts):
    assert read(ReplyText(starts_thinking=starts_thinking), reply, cuts) == (thinking, answer)


@pytest.mark.parametrize(
    "reply",
    [
        "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>4",
        "<|channel>thought\nHm.\n<channel|>4",
        "[THINK]Hm.[/THINK]4",
        "<|START_THINKING|>Hm.<|END_THINKING|><|START_RESPONSE|>4<|END_RESPONSE|>",
    ],
)
@given(cuts=st.sets(st.integers(0, 90)))
def test_each_familys_thinking_is_split_off(reply, cuts):
    assert read(ReplyText(reply_format(reply)), reply, cuts) == ("Hm.", "4")


@pytest.mark.parametrize(
    ("reply", "answer", "ended_by"),
    [
        ("<think>END</think>\n\nA EN, ENEND b", "A EN, EN", "END"),
        ("one\n\ntwo END", "one", "\n\n"),
        ("only EN", "only EN", None),
    ],
)
@given(cuts=st.sets(st.integers(0, 40)))
def test_a_stop_text_ends_the_answer_and_is_never_streamed(reply, answer, ended_by, cuts):
    text = ReplyText(stop=["END", "\n\n"])
    assert (read(text, reply, cuts)[1], text.ended_by) == (answer, ended_by)
