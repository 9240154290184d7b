import pytest
from hypothesis import given
from hypothesis import strategies as st

from eagle_tui.engine.lookup import Lookup
from tests.support.asking import ask
from tests.support.tiny_models import write_tiny_model


def test_a_longer_match_gets_more_guesses_and_the_best_place():
    text = list(range(100))
    assert Lookup(text).guess([12]) == []
    assert Lookup([*text, 11, 12, 13, 99]).guess([10, 11, 12, 13]) == [14]
    assert Lookup(text).guess(text[10:40]) == text[40:43]


@given(st.lists(st.integers(0, 2), max_size=40), st.lists(st.integers(0, 2), max_size=40))
def test_guessing_as_a_reply_grows_is_like_guessing_afresh(prompt, reply):
    lookup = Lookup(prompt)
    for length in range(len(reply) + 1):
        assert lookup.guess(reply[:length]) == Lookup(prompt).guess(reply[:length])


@pytest.mark.parametrize("architecture", ["llama", "gemma2", "lfm2"])
def test_right_and_wrong_guesses_leave_the_draws_as_they_were(
    open_session, tmp_path, monkeypatch, architecture
):
    path = write_tiny_model(tmp_path / "m.gguf", architecture)
    plain, drafting = open_session(path, drafting=False), open_session(path)
    for seed in range(8):
        options = {"seed": seed, "temperature": 1, "top_k": 5, "max_tokens": 30 + seed}
        expected = ask(plain, "Hi", **options)
        start = expected.timing.prompt_tokens
        truth = expected.best.trace.tokens[start : start + len(expected.best.answer)]

        def guess(_lookup, reply, truth=truth):
            right = truth[len(reply) :][: len(reply) % 5]
            return [*right, 300, 301]

        monkeypatch.setattr(Lookup, "guess", guess)
        found = ask(drafting, "Hi", **options).best
        assert found.answer == expected.best.answer
        logprobs = expected.best.signals.token_logprobs
        assert found.signals.token_logprobs == pytest.approx(logprobs, abs=0.02)
        assert found.confidence.eagle.score == pytest.approx(
            expected.best.confidence.eagle.score, abs=0.02
        )


def test_copying_takes_far_fewer_decodes_and_the_follow_up_is_cached(session, monkeypatch):
    step, steps = session._context.step, []
    monkeypatch.setattr(session._context, "step", lambda batch: (steps.append(1), step(batch)))
    question = (
        "Repeat this text exactly: The library opened a second reading room in March. Visitors "
        "use it mostly in the evening, when the main hall is closed."
    )
    reply = ask(session, question, temperature=0, max_tokens=60)
    assert len(steps) < 0.6 * reply.timing.answer_tokens
    follow_up = ask(session, "Thanks.", history=[(question, reply.best.answer)])
    assert follow_up.timing.cached_tokens >= reply.window_used - 1
