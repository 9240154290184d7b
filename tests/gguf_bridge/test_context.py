import itertools

import numpy as np
import pytest

from gguf_bridge.errors import DecodeCancelledError
from gguf_bridge.tap import LayerTap
from tests.support.tiny_models import write_tiny_model

TOKENS = list(range(270, 330))
WATCHED = list(range(300, 310))


@pytest.fixture(params=["llama", "gemma2", "lfm2"])
def context(request, open_session, tmp_path):
    path = write_tiny_model(tmp_path / "m.gguf", request.param)
    return open_session(path, window=256)._context


def logits_after(context, tokens):
    sequence = context.branch(tokens[:-1])
    context.tap([(sequence, tokens[len(sequence.tokens) :])])
    return context.logits(-1)[WATCHED]


def fresh_logits(context, tokens):
    for sequence in list(context.sequences):
        context.drop(sequence)
    return logits_after(context, tokens)


def test_work_on_a_fork_leaves_its_source_alone(context):
    history = context.fork()
    context.extend(history, TOKENS[:40])
    fork = context.fork(history)
    context.extend(fork, TOKENS[:20])
    context.drop(fork)
    continued = logits_after(context, TOKENS)
    assert continued == pytest.approx(fresh_logits(context, TOKENS), abs=0.02)


def test_a_branch_rewinds_only_where_the_model_can(context):
    context.extend(context.fork(), TOKENS)
    diverging = [*TOKENS[:50], 280, 281]
    assert len(context.branch(diverging).tokens) == (50 if context.model.can_rewind else 0)
    rewound = logits_after(context, diverging)
    assert rewound == pytest.approx(fresh_logits(context, diverging), abs=0.02)


def test_a_decode_stops_between_nodes_and_leaves_the_cache_true(context):
    history = context.fork()
    context.extend(history, TOKENS[:20])
    polls = itertools.count()
    context.cancelled = lambda: next(polls) >= 30
    with pytest.raises(DecodeCancelledError):
        context.extend(context.fork(history), TOKENS[20:])
    assert next(polls) == 31
    context.cancelled = lambda: False
    resumed = logits_after(context, TOKENS)
    assert resumed == pytest.approx(fresh_logits(context, TOKENS), abs=0.02)


def test_a_batch_that_would_abort_llama_cpp_is_refused(context):
    with pytest.raises(ValueError, match="a batch holds"):
        context.extend(context.fork(), [300] * (context.batch_size + 1))
    with pytest.raises(ValueError, match="outputs"):
        context.step([(context.fork(), 300)] * 100)


@pytest.mark.parametrize("architecture", ["llama", "lfm2"])
def test_the_hook_is_called_for_taps_alone_whatever_came_before(
    open_session, tmp_path, monkeypatch, architecture
):
    calls, on_node = [], LayerTap._on_node
    monkeypatch.setattr(LayerTap, "_on_node", lambda *a: (calls.append(1), on_node(*a))[1])
    context = open_session(write_tiny_model(tmp_path / "m.gguf", architecture))._context
    sequence = context.fork()
    decodes = {
        "step": lambda tokens: context.step([(sequence, token) for token in tokens]),
        "extend": lambda tokens: context.extend(sequence, tokens),
        "tap": lambda tokens: context.tap([(sequence, tokens)]),
        "tap each": lambda tokens: context.tap([(sequence, [token]) for token in tokens]),
    }
    for length, *pair in itertools.product((1, 4), decodes, decodes):
        for kind in pair:
            calls.clear()
            taps = decodes[kind](TOKENS[:length])
            assert bool(calls) == kind.startswith("tap"), pair
            assert all(np.isfinite(tap.states).all() for tap in taps or ())
