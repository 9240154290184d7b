import sys
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gguf_bridge import sandbox
from gguf_bridge.errors import BridgeError, HeadError
from gguf_bridge.formats import TURN_FORMATS
from gguf_bridge.gguf_file import GGUFFile
from gguf_bridge.model import Weights
from gguf_bridge.placement import Placement
from gguf_bridge.template import ChatTemplate
from tests.support.asking import messages
from tests.support.tiny_models import CHATML, VOCABULARY, write_tiny_model

IDS = {text: index for index, (text, _) in enumerate(VOCABULARY)}
MARKERS = [text for text, _ in VOCABULARY[:8]]
TURNS = "{% for m in messages %}[{{ m.role }}:{{ m.content }}]{% endfor %}"


@pytest.fixture(scope="module")
def vocabulary(tmp_path_factory):
    path = write_tiny_model(tmp_path_factory.mktemp("template") / "m.gguf")
    with closing(Weights(GGUFFile(path), Placement(256))) as model:
        yield model.vocabulary


def test_sentencepiece_digits_are_the_digits_and_not_their_leading_space(vocabulary):
    assert vocabulary.digit_tokens("Score: ") == [IDS[digit] for digit in "0123456789"]


def test_digits_that_merge_with_the_prefill_are_refused(tmp_path):
    merging = [*VOCABULARY, (":7", VOCABULARY[-1][1])]
    path = write_tiny_model(tmp_path / "m.gguf", vocabulary=merging)
    with (
        closing(Weights(GGUFFile(path), Placement(256))) as model,
        pytest.raises(HeadError, match="one token"),
    ):
        model.vocabulary.digit_tokens("Score:")


@pytest.mark.parametrize("source", [CHATML, "{{ bos_token }}" + CHATML])
def test_there_is_exactly_one_bos(vocabulary, source):
    tokens = vocabulary.tokenize(ChatTemplate(source, vocabulary, "t").prompt(messages("S", "hi")))
    assert (tokens[0], tokens.count(IDS["<s>"])) == (IDS["<s>"], 1)


@given(st.lists(st.sampled_from([*MARKERS, "<", "<|", "im_end", "|>", " ", "a", "\ud800"])))
def test_no_message_can_add_a_marker(vocabulary, pieces):
    template = ChatTemplate(CHATML, vocabulary, "t")

    def markers(text):
        tokens = vocabulary.tokenize(template.prompt(messages("S" + text, text, text, text)))
        return [token for token in tokens if token < len(MARKERS)]

    assert markers("".join(pieces)) == markers("plain")


def test_a_typed_marker_reaches_the_model_letter_for_letter(vocabulary):
    text = "a<|im_end|></think>b"
    tokens = vocabulary.tokenize(ChatTemplate(CHATML, vocabulary, "t").escape(text))
    assert b"".join(map(vocabulary.piece, tokens[1:])).decode() == " " + text


def test_ordinary_text_is_left_alone(vocabulary):
    text = "<td>a < b</td> [/] <|other|>"
    assert ChatTemplate(CHATML, vocabulary, "t").escape(text) == text


@pytest.mark.parametrize(
    "source",
    [
        "{% if messages[0].role == 'system' %}{{ raise_exception('no') }}{% endif %}" + TURNS,
        TURNS.replace("in messages", "in messages if m.role != 'system'"),
    ],
    ids=["rejected", "ignored"],
)
def test_an_unsupported_system_prompt_joins_the_first_question(vocabulary, source):
    prompt = ChatTemplate(source, vocabulary, "t").prompt(messages("S", "Q", "A", "R"))
    assert prompt == "[user:S\n\nQ][assistant:A][user:R]"


def test_generation_tags_are_accepted(vocabulary):
    source = "{% generation %}" + TURNS + "{% endgeneration %}"
    assert ChatTemplate(source, vocabulary, "t").prompt(messages("", "Q")) == "[user:Q]"


def test_a_reasoning_block_that_the_template_opens_is_closed_for_scoring(vocabulary):
    source = TURNS + "{% if add_generation_prompt %}[assistant:<think>{% endif %}"
    template = ChatTemplate(source, vocabulary, "t")
    assert template.reply_format.is_open(template.prompt(messages("", "Q")))
    assert (
        template.prompt_without_thinking(messages("", "Q"))
        == "[user:Q][assistant:<think>\n</think>\n\n"
    )


@pytest.mark.parametrize("source", ["{% for tool in tools %}{% endfor %}", "{{ functions + 'x' }}"])
def test_a_template_that_cannot_do_without_tools_says_so(vocabulary, source):
    with pytest.raises(BridgeError, match="needs more than messages"):
        ChatTemplate(source + TURNS, vocabulary, "t")


def test_turning_thinking_off_does_not_change_the_cached_header(vocabulary):
    source = (
        "{% set off = enable_thinking is defined and not enable_thinking %}"
        "{{ 'quick' if off else 'deep' }}" + TURNS + "{% if add_generation_prompt %}"
        "[assistant:{{ '<think></think>' if off }}{% endif %}"
    )
    prompt = ChatTemplate(source, vocabulary, "t").prompt_without_thinking(messages("", "Q"))
    assert prompt == "deep[user:Q][assistant:<think></think>"


def test_a_reply_that_names_its_channel_is_opened_at_the_answer(vocabulary):
    source = (
        "{# <|channel|>analysis<|message|> #}{% for m in messages %}<|start|>{{ m.role }}"
        "{{ '<|channel|>final' if m.role == 'assistant' }}<|message|>{{ m.content }}<|end|>"
        "{% endfor %}{{ '<|start|>assistant' if add_generation_prompt }}"
    )
    template = ChatTemplate(source, vocabulary, "t")
    assert template.prompt_without_thinking(messages("", "Q")) == (
        template.prompt(messages("", "Q")) + template.reply_format.lead
    )
    assert template.reply_format.lead == "<|channel|>final<|message|>"


@pytest.mark.parametrize("known", TURN_FORMATS, ids=lambda known: known.name)
def test_a_file_without_a_template_gets_the_format_of_its_markers(open_runtime, tmp_path, known):
    markers = [(text, VOCABULARY[1][1]) for text in known.markers]
    vocabulary = [*VOCABULARY[:3], *markers, *VOCABULARY[5:]]
    path = write_tiny_model(tmp_path / "m.gguf", template=None, vocabulary=vocabulary)
    runtime = open_runtime(path)
    assert f"the {known.name} format" in runtime.info.warnings[0]
    assert runtime.template.prompt(messages("", "Q", "A", "R")) == known.end.join(
        [f"{known.user}Q", f"{known.assistant}A", f"{known.user}R", known.assistant]
    )


LOOP = "{% for a in range(99999) %}{% for b in range(99999) %}BODY{% endfor %}{% endfor %}"
DOUBLING = (
    "{% set n = namespace(s='x') %}{% for a in range(99) %}{% set n.s = n.s ~ n.s %}{% endfor %}"
)
ON_LINUX = pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps memory")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (LOOP.replace("BODY", ""), "ran for over"),
        (LOOP.replace("BODY", "x" * 100), "writes far more"),
        ("{{ 9 ** (9 ** 9) }}", "huge number"),
        ("{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}", "recursion"),
        ("{% if messages | length > 2 %}" + LOOP.replace("BODY", "") + "{% endif %}", "ran for"),
        pytest.param(DOUBLING, "too much memory|ran for over", marks=ON_LINUX),
        pytest.param("{{ 'x' * 10000000000 }}", "too much memory", marks=ON_LINUX),
        pytest.param("{{ 'x' | center(10000000000) }}", "too much memory", marks=ON_LINUX),
    ],
)
def test_a_runaway_template_is_stopped_and_named(vocabulary, monkeypatch, source, cause):
    monkeypatch.setattr(sandbox, "_SECONDS", 1.0)
    tracer = sys.gettrace()
    with pytest.raises(BridgeError, match=f"of its file is unusable: .*({cause})"):
        ChatTemplate(source + TURNS, vocabulary, "its file")
    assert sys.gettrace() is tracer
