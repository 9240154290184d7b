import numpy as np
import pytest

from eagle_tui.child import Job
from eagle_tui.engine.messages import Answered, AttentionRequest, ScoreRequest, TruthRequest
from eagle_tui.settings.schema import ScoreSettings
from tests.support.asking import cancelling_at, request
from tests.support.tiny_models import write_tiny_model

QUESTIONS = ["One?", "A longer second question, " * 4, "Three:", "Four, " * 15, "Five.", "Six?"]


def answer_each(session, requests):
    events = []
    session.answer_each(requests, Job(events.append))
    return sorted(events, key=lambda answered: answered.index)


@pytest.mark.parametrize("architecture", ["llama", "gemma2", "lfm2"])
@pytest.mark.parametrize("window", [2048, 384], ids=["roomy", "crowded"])
def test_a_batch_gives_what_each_question_gives_alone(open_session, tmp_path, architecture, window):
    path = write_tiny_model(tmp_path / "m.gguf", architecture)
    requests = [
        request(question, system="S", temperature=0, max_tokens=40 - 5 * index, count=2)
        for index, question in enumerate(QUESTIONS)
    ]
    session = open_session(path, window=window, max_candidates=8)
    for each, answered in zip(requests, answer_each(session, requests), strict=True):
        alone = open_session(path).answer(each, Job()).best
        for candidate in answered.candidates:
            assert candidate.trace.tokens == alone.trace.tokens
            for name, array in vars(candidate.signals).items():
                if name != "token_texts":
                    assert np.allclose(array, getattr(alone.signals, name), atol=0.05)
    assert len(session._context.sequences) == 1


def test_one_long_answer_does_not_hold_up_the_others(open_session, tiny_model):
    requests = [request(f"Q{n}", max_tokens=3 if n else 200) for n in range(30)]
    events = []
    open_session(tiny_model).answer_each(requests, Job(events.append))
    assert [event.index for event in events] == [*range(1, 30), 0]


def test_a_stopped_batch_reports_only_whole_results(open_session, tiny_model):
    job, events = cancelling_at(Answered)
    session = open_session(tiny_model)
    session.answer_each([request(f"Q{n}", max_tokens=3 + n) for n in range(30)], job)
    assert 0 < len(events) < 30
    assert all(event.candidates[0].signals for event in events)
    assert session.answer(request("Still there?"), Job()).best.signals


def test_signals_tell_a_sure_token_from_a_guess(session):
    questions = ["What is the capital of France?", "Invent a name for a goldfish."]
    batch = answer_each(session, [request(question, temperature=0) for question in questions])
    sure, guess = (answered.candidates[0] for answered in batch)
    assert "".join(sure.signals.token_texts) == sure.answer
    assert sure.signals.score_states.shape == (576,)
    assert sure.signals.token_logprobs.mean() > guess.signals.token_logprobs.mean()
    assert sure.signals.token_entropies.mean() < guess.signals.token_entropies.mean()


def test_attention_covers_the_answers_tokens_whatever_was_read_before(open_session, smollm):
    session, subject = open_session(smollm("f16")), AttentionRequest("Capital?", "It is Zürich.")
    first = session.attention(subject, Job())
    assert first.weights.shape == (30 * 9, len(first.token_ends))
    assert (first.token_ends[0], first.token_ends[-1]) == (2, len(subject.answer.encode()))
    assert 0.2 < first.weights.sum(axis=1).max() <= 1
    session.attention(AttentionRequest("A much longer question, " * 9, "And answer."), Job())
    assert np.allclose(session.attention(subject, Job()).weights, first.weights, atol=0.01)


def test_p_true_is_the_share_of_option_a(session):
    subject = ScoreRequest("What is 2 + 2?", "4", "S", ScoreSettings())
    probability = session.given.probability_true(TruthRequest(subject), Job())
    a, b = (session.model.vocabulary.tokenize(f"({option}")[-1] for option in "AB")
    for_a, for_b = np.exp(session._context.logits(-1)[[a, b]].astype(float))
    assert probability == pytest.approx(for_a / (for_a + for_b), abs=1e-5)
