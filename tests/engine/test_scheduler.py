"""Several requests at once, on tiny random weights in real llama.cpp."""

from functools import partial

import numpy as np
import pytest

from eagle_tui.engine.protocol import Batch, Delta, Written
from eagle_tui.errors import CancelledError, TooLongError
from eagle_tui.messages import RATING_PENDING, SelfRating
from eagle_tui.system.jobs import Job
from tests.support.asking import (
    answer_each,
    ask,
    begin,
    call,
    cancelling_at,
    judged,
    request,
    step_until,
)
from tests.support.tiny_models import write_tiny_model

QUESTIONS = ["One?", "A longer second question, " * 4, "Three:", "Four, " * 15, "Five.", "Six?"]
GREEDY = {"system": "S", "temperature": 0}


@pytest.fixture(params=["llama", "gemma2", "lfm2"])
def path(request, tmp_path):
    return write_tiny_model(tmp_path / "m.gguf", request.param)


def assert_measured_alike(first, second):
    assert first.trace.tokens == second.trace.tokens
    figures = ([token[:3] for token in each.tokens] for each in (first, second))
    assert np.allclose(*figures, atol=0.05)
    assert np.allclose(first.question_state, second.question_state, atol=0.05)
    for name in ("layer_logits", "answer_state", "score_state"):
        assert np.allclose(getattr(first.rating, name), getattr(second.rating, name), atol=0.05)


def decodes_of(runtime, monkeypatch):
    batches, decode = [], runtime.context.decode
    monkeypatch.setattr(runtime.context, "decode", lambda b, _: batches.append(b) or decode(b))
    return batches


@pytest.mark.parametrize("background", [False, True])
@pytest.mark.parametrize("window", [2048, 384], ids=["roomy", "crowded"])
def test_requests_together_get_what_each_gets_alone(open_runtime, path, window, background):
    requests = [
        request(question, max_tokens=80 - 5 * index, count=2, **GREEDY)
        for index, question in enumerate(QUESTIONS)
    ]
    runtime, alone = open_runtime(path, window=window, max_candidates=8), open_runtime(path)
    if background:
        replies = answer_each(runtime, requests)
    else:
        outcomes = [begin(runtime, each) for each in requests]
        step_until(runtime, lambda: all(outcomes))
        replies = [judged(outcome[0]) for outcome in outcomes]
    for each, reply in zip(requests, replies, strict=True):
        expected = judged(call(alone, each)).best
        for candidate in reply.candidates:
            assert_measured_alike(candidate, expected)


def test_four_requests_stream_together_in_shared_batches(open_runtime, path, monkeypatch):
    runtime, order = open_runtime(path, max_candidates=16), []
    batches = decodes_of(runtime, monkeypatch)
    jobs = [Job(lambda e, n=n: isinstance(e, Delta) and order.append(n)) for n in range(4)]
    outcomes = [begin(runtime, request(f"Q{n}", max_tokens=40), jobs[n]) for n in range(4)]
    step_until(runtime, lambda: all(outcomes))
    assert set(order[:40]) == set(order[-40:]) == {0, 1, 2, 3}
    assert len(batches) < 100 < len(order)


def test_one_that_is_cancelled_or_too_long_disturbs_no_other(open_runtime, path):
    runtime, asked = open_runtime(path), request("Stay", max_tokens=60, **GREEDY)
    stays = begin(runtime, asked)
    leaves = begin(runtime, request("Leave", max_tokens=60), cancelling_at(Delta, 5)[0])
    (refused,) = begin(runtime, request("word " * 999))
    assert isinstance(refused, TooLongError)
    step_until(runtime, lambda: leaves)
    assert (len(judged(leaves[0]).best.answer), stays) == (5, [])
    step_until(runtime, lambda: stays)
    assert_measured_alike(judged(stays[0]).best, judged(call(open_runtime(path), asked)).best)


def test_a_long_prompt_is_read_in_brief_batches_while_another_streams(
    open_runtime, tiny_model, monkeypatch
):
    runtime, events = open_runtime(tiny_model, window=2048), []
    begin(runtime, request("Hi", max_tokens=200), Job(events.append))
    step_until(runtime, lambda: any(isinstance(event, Delta) for event in events))
    batches = decodes_of(runtime, monkeypatch)
    ask(runtime, "word " * 100, max_tokens=1)
    assert max(map(len, batches)) == 1 + runtime.context.batch_size // 8


def test_a_question_goes_ahead_of_background_work_and_neither_is_read_again(
    open_runtime, path, monkeypatch
):
    runtime, items = open_runtime(path, window=2048, max_candidates=8), []
    history = [("Hello", (first := ask(runtime, "Hello", **GREEDY)).best.answer)]
    requests = tuple(request(f"Question {n}", **GREEDY) for n in range(40))
    ended = begin(runtime, Batch(requests), Job(items.append))
    unfinished = partial(runtime.scheduler._cache.unfinished, background=True)
    step_until(runtime, lambda: len(items) > 10 and unfinished())
    done, held = len(items), {s: list(s.tokens) for s in runtime.context.sequences}
    at_work = {p.sequence for p in unfinished()}

    follow_up = ask(runtime, "More", history=history, **GREEDY)
    assert follow_up.timing.cached_tokens >= first.window_used - 1
    assert len(items) == done
    assert all(s in runtime.context.sequences and s.tokens == held[s] for s in at_work)
    step_until(runtime, lambda: ended)
    assert sorted(item.index for item in items) == list(range(40))


def test_background_work_gives_its_room_to_a_question_and_still_ends(open_runtime, path):
    runtime, items = open_runtime(path, window=512), []
    requests = tuple(request(f"Question {n}", max_tokens=60, **GREEDY) for n in range(8))
    ended = begin(runtime, Batch(requests), Job(items.append))
    for _ in range(40):
        runtime.scheduler.step()
    assert ask(runtime, "word " * 70, **GREEDY).best.confidence.eagle
    step_until(runtime, lambda: ended)
    for item in items:
        alone = judged(call(runtime, requests[item.index])).best
        assert_measured_alike(judged(item.outcome).best, alone)
    assert len(items) == 8


def test_a_batch_reads_its_system_prompt_once(open_runtime, path, monkeypatch):
    runtime = open_runtime(path, window=2048)
    batches = decodes_of(runtime, monkeypatch)
    answer_each(runtime, [request(f"Q{n}", system="Z" * 100, max_tokens=1) for n in range(12)])
    z = runtime.model.vocabulary.tokenize("Z")[-1]
    assert sum(entry.token == z for batch in batches for entry in batch) < 150


def test_one_long_answer_does_not_hold_up_the_others(open_runtime, tiny_model):
    requests, items = [request(f"Q{n}", max_tokens=3 if n else 200) for n in range(30)], []
    call(open_runtime(tiny_model), Batch(tuple(requests)), Job(items.append))
    assert [item.index for item in items] == [*range(1, 30), 0]


def test_a_stopped_batch_reports_only_whole_results(open_runtime, tiny_model):
    runtime, (job, items) = open_runtime(tiny_model), cancelling_at(object)
    with pytest.raises(CancelledError):
        call(runtime, Batch(tuple(request(f"Q{n}", max_tokens=3 + n) for n in range(30))), job)
    assert 0 < len(items) < 30
    assert all(judged(item.outcome).best.confidence.eagle for item in items)
    assert ask(runtime, "Still there?").best.confidence.eagle
    assert len(runtime.context.sequences) == 1


def test_token_evidence_streams_and_the_self_rating_follows(open_runtime, tiny_model):
    events = []
    (rated,) = call(open_runtime(tiny_model), request("Hi"), Job(events.append)).observations
    (written,) = events[-1].observations
    assert isinstance(events[-1], Written)
    assert tuple(e.token for e in events if isinstance(e, Delta)) == written.tokens == rated.tokens
    assert written.rating == RATING_PENDING
    assert isinstance(rated.rating, SelfRating)
