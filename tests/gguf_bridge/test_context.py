import itertools
from contextlib import closing

import numpy as np
import pytest

from gguf_bridge.context import BatchToken, Context
from gguf_bridge.errors import DecodeCancelledError
from gguf_bridge.native import ggml_base, llama
from tests.support.asking import read
from tests.support.tiny_models import write_tiny_model

TOKENS = list(range(270, 330))
WATCHED = list(range(300, 310))


@pytest.fixture(params=["llama", "gemma2", "lfm2"])
def context(request, open_runtime, tmp_path):
    path = write_tiny_model(tmp_path / "m.gguf", request.param)
    return open_runtime(path, window=256).context


def logits_after(context, tokens):
    sequence = context.branch(tokens[:-1])
    read(context, sequence, tokens[len(sequence.tokens) :], wanted=True)
    return context.logits(-1)[WATCHED]


def fresh_logits(context, tokens):
    for sequence in list(context.sequences):
        context.drop(sequence)
    return logits_after(context, tokens)


def test_work_on_a_fork_leaves_its_source_alone(context):
    history = context.fork()
    read(context, history, TOKENS[:40])
    fork = context.fork(history)
    read(context, fork, TOKENS[:20])
    context.drop(fork)
    continued = logits_after(context, TOKENS)
    assert continued == pytest.approx(fresh_logits(context, TOKENS), abs=0.02)


def test_a_branch_rewinds_only_where_the_model_can(context):
    read(context, context.fork(), TOKENS)
    diverging = [*TOKENS[:50], 280, 281]
    assert len(context.branch(diverging).tokens) == (50 if context.model.can_rewind else 0)
    rewound = logits_after(context, diverging)
    assert rewound == pytest.approx(fresh_logits(context, diverging), abs=0.02)


def test_a_decode_stops_between_nodes_and_leaves_the_cache_true(context):
    history = context.fork()
    read(context, history, TOKENS[:20])
    polls = itertools.count()
    context.cancelled = lambda: next(polls) >= 30
    with pytest.raises(DecodeCancelledError):
        read(context, context.fork(history), TOKENS[20:])
    assert next(polls) == 31
    context.cancelled = lambda: False
    resumed = logits_after(context, TOKENS)
    assert resumed == pytest.approx(fresh_logits(context, TOKENS), abs=0.02)


def test_a_batch_that_would_abort_llama_cpp_is_refused(context):
    with pytest.raises(ValueError, match="a batch holds"):
        read(context, context.fork(), [300] * (context.batch_size + 1))
    with pytest.raises(ValueError, match="outputs"):
        context.decode([BatchToken(context.fork(), 300, wanted=True)] * 100)


def test_a_tap_gives_its_own_tokens_states_among_other_outputs(context):
    def states(*wanted):
        sequence = context.fork()
        entries = [BatchToken(sequence, t, n in wanted, n == 4) for n, t in enumerate(TOKENS[:9])]
        return {output.row: output.states for output in context.decode(entries)}

    alone, among = states(4), states(1, 4, 8)
    assert np.isfinite(alone[4]).all()
    assert np.allclose(among[4], alone[4], atol=1e-3)
    assert among[1].size == among[8].size == 0


def test_the_tap_gives_what_each_layer_held_at_the_moment_it_was_computed(context):
    seen = {}

    @llama.ggml_backend_sched_eval_callback
    def watch(tensor, asking, _data):
        layer = ggml_base.ggml_get_name(tensor).removeprefix(b"l_out-")
        if not asking:
            rows = seen[int(layer)] = np.empty(ggml_base.ggml_nbytes(tensor) // 4, np.float32)
            ggml_base.ggml_backend_tensor_get(tensor, rows.ctypes.data, 0, rows.nbytes)
        return layer.isdigit()

    with closing(Context(context.model, 1, context.tuning, watch)) as watched:
        sequence = watched.fork()
        for count in (40, 1, 1, 7, 1):
            read(watched, sequence, TOKENS[:count])
            (output,) = read(watched, sequence, TOKENS[-count:], wanted=True, tapped=True)
            last_rows = [seen[layer][-context.model.width :] for layer in sorted(seen)]
            assert np.array_equal(output.states, last_rows)


def test_writing_does_not_go_through_the_graph_at_each_token(context, monkeypatch):
    sequence, marked, mark = context.fork(), [], ggml_base.ggml_set_output
    read(context, sequence, TOKENS[:9])
    monkeypatch.setattr(ggml_base, "ggml_set_output", lambda each: marked.append(mark(each)))
    outputs = [read(context, sequence, [t], wanted=True, tapped=True)[0] for t in TOKENS[9:29]]
    assert context.model.layer_count <= len(marked) <= 2 * context.model.layer_count
    (fresh,) = read(context, context.fork(), TOKENS[:29], wanted=True, tapped=True)
    assert np.allclose(outputs[-1].states, fresh.states, atol=0.02)


def test_a_batch_that_llama_cpp_splits_gives_no_states_rather_than_another_tokens(
    open_runtime, tmp_path
):
    context = open_runtime(write_tiny_model(tmp_path / "m.gguf", "lfm2")).context
    short, long = context.fork(), context.fork()
    entries = [BatchToken(short, 300, wanted=True, tapped=True)]
    entries += [BatchToken(long, token, wanted=token == 303) for token in (301, 302, 303)]
    assert np.isnan(context.decode(entries)[0].states).all()
