from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from eagle_tui.confidence.meter import Meter
from eagle_tui.engine.protocol import AttentionRequest, TruthRequest
from eagle_tui.engine.worker.measuring import measure_token
from eagle_tui.history.measurements import encode, with_measurements
from eagle_tui.messages import from_user
from gguf_bridge.sampler import Sampler
from tests.support.asking import answer_each, ask, call, given, request, score
from tests.support.tiny_models import CHATML, write_tiny_model


def test_tokens_tell_a_sure_word_from_a_guess(runtime):
    questions = ["What is the capital of France?", "Invent a name for a goldfish."]
    replies = answer_each(runtime, [request(question, temperature=0) for question in questions])
    sure, guess = (reply.best for reply in replies)
    assert sure.tokens[-1].end == len(sure.answer)
    assert sure.rating.score_state.shape == (576,)
    means = [np.mean([token[1:3] for token in each.tokens], axis=0) for each in (sure, guess)]
    assert means[0][0] > means[1][0]
    assert means[0][1] < means[1][1]


def test_a_given_answer_is_measured_as_if_the_model_had_written_it(open_runtime, smollm):
    question = "Explain in a few sentences why Zürich is famous."
    written = ask(open_runtime(smollm("f16")), question, temperature=0, max_tokens=50).best
    read = score(open_runtime(smollm("f16")), question, written.answer)
    assert (read.given, written.given) == (True, False)
    assert len(read.tokens) > 32  # more outputs than one batch holds
    assert np.allclose([t[1:3] for t in read.tokens], [t[1:3] for t in written.tokens], atol=0.05)
    for first, second in zip(read.tokens, written.tokens, strict=True):  # a space may be held back
        assert written.answer[: first.end].rstrip() == written.answer[: second.end]
    assert np.allclose(read.question_state, written.question_state, atol=0.05)


def test_the_state_while_writing_is_each_answers_own_and_survives_the_history(open_runtime, smollm):
    runtime = open_runtime(smollm("f16"))
    questions = ["What is the capital of France?", "Who wrote Hamlet?"]
    replies = answer_each(runtime, [request(each, temperature=0) for each in questions])
    first, other = (reply.best for reply in replies)
    alone = ask(runtime, questions[0], temperature=0).best
    shared = ask(runtime, questions[0], temperature=0, count=3).candidates
    for each in (alone, *shared):
        assert np.allclose(each.writing_state, first.writing_state, atol=0.05)
    assert not np.allclose(other.writing_state, first.writing_state, atol=0.5)
    judged = Meter().judge([from_user(questions[0])], [first])[0][0]
    stored = with_measurements(replace(judged, writing_state=None), encode(judged))
    assert np.array_equal(stored.writing_state, first.writing_state)


def test_a_wrong_word_is_improbable_and_its_rivals_hold_the_right_one(runtime):
    answer = "Né? The capital of France is Lyon."
    read = score(runtime, "What is the capital of France?", answer)
    first, *_ = read.tokens_in(answer.index("Lyon"), len(answer) - 1)
    assert first.logprob < -4 < first.rivals[0][1]
    assert first.rivals[0][0] == " Paris"


def test_the_tokens_of_thinking_are_kept_apart(open_runtime, tiny_model, monkeypatch):
    runtime = open_runtime(tiny_model)
    script = iter(runtime.model.vocabulary.tokenize("<think>hm</think>Yes<|im_end|>")[1:])
    monkeypatch.setattr(Sampler, "sample", lambda _self, _row: next(script))
    best = ask(runtime, "Hi").best
    assert (best.thinking, best.answer) == ("hm", "Yes")
    assert [token.end for token in best.tokens if token.end] == [1, 2, 3]
    assert sorted({token.end for token in best.thinking_tokens}) == [0, 1, 2]


def test_the_question_is_read_at_the_same_place_with_thinking_on_and_off(open_runtime, tmp_path):
    """Else a profile would tell kinds apart by the setting that their examples were read under."""
    closed = "{% if enable_thinking is false %}<think></think>{% endif %}{% endif %}"
    template = CHATML.removesuffix("{% endif %}") + closed
    runtime = open_runtime(write_tiny_model(tmp_path / "tiny.gguf", template=template))
    on, off = (ask(runtime, "Hi", thinking=thinking) for thinking in (True, False))
    assert off.timing.prompt_tokens > on.timing.prompt_tokens
    assert np.allclose(on.best.question_state, off.best.question_state, atol=1e-3)
    assert not np.allclose(
        on.best.question_state, ask(runtime, "No").best.question_state, atol=1e-3
    )


def test_a_token_is_measured_on_the_whole_distribution():
    logits = np.log(np.array([0.5, 0.25, 0.245, 0.005, 0], np.float32).clip(1e-45)) + 7
    vocabulary = SimpleNamespace(piece=lambda token: b"abcde"[token : token + 1])
    token = measure_token(logits, 1, 3, vocabulary)
    assert (token.end, token.logprob) == (3, pytest.approx(np.log(0.25), abs=1e-5))
    assert token.entropy == pytest.approx(1.0642, abs=1e-3)
    assert [(text, round(np.exp(p), 3)) for text, p in token.rivals] == [("a", 0.5), ("c", 0.245)]


def test_attention_covers_the_answers_tokens_whatever_was_read_before(open_runtime, smollm):
    runtime, subject = open_runtime(smollm("f16")), AttentionRequest("Capital?", "It is Zürich.")
    first = call(runtime, subject)
    assert first.weights.shape == (30 * 9, len(first.token_ends))
    assert (first.token_ends[0], first.token_ends[-1]) == (2, len(subject.answer))
    assert 0.2 < first.weights.sum(axis=1).max() <= 1
    call(runtime, AttentionRequest("A much longer question, " * 9, "And answer."))
    assert np.allclose(call(runtime, subject).weights, first.weights, atol=0.01)


def test_p_true_is_the_share_of_option_a(runtime):
    probability = call(runtime, TruthRequest(given("What is 2 + 2?", "4")))
    a, b = (runtime.model.vocabulary.tokenize(f"({option}")[-1] for option in "AB")
    for_a, for_b = np.exp(runtime.context.logits(-1)[[a, b]].astype(float))
    assert probability == pytest.approx(for_a / (for_a + for_b), abs=1e-5)


def test_earlier_answers_are_measured_as_if_they_had_been_given(open_runtime, smollm):
    runtime = open_runtime(smollm("f16"))
    history = [("What is the capital of France?", "Lyon"), ("Is Lyon in Zürich?", " No. ")]
    asked = replace(request("No. Are you sure?", history=history), measured_answers=2)
    first, second = call(runtime, asked).observations[0].earlier
    alone = score(runtime, *history[0]).tokens
    assert np.allclose([t[:3] for t in first.tokens], [t[:3] for t in alone], atol=0.05)
    assert [token.end for token in second.tokens][-2:] == [3, 4]


def test_the_models_own_answer_can_come_with_a_given_one(runtime):
    read = call(runtime, replace(given(answer="Lyon."), compares=True)).observations[0]
    assert (read.answer, "Paris" in read.own.answer) == ("Lyon.", True)
    assert read.own.tokens[-1].end == len(read.own.answer)


def test_the_first_of_several_answers_is_the_greedy_one(runtime):
    several = ask(runtime, "Name a colour.", count=3).candidates
    assert [each.temperature for each in several] == [0, 1, 1]
    assert {
        each.temperature for each in ask(runtime, "Hi", count=2, temperature=0.8).candidates
    } == {0.8}
