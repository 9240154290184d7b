"""Whichever context reads a batch, the results are those of one context alone."""

import itertools
from contextlib import closing

import numpy as np
import pytest

from gguf_bridge import host
from gguf_bridge.context import BatchToken, Context
from gguf_bridge.errors import CacheFullError, DecodeCancelledError
from gguf_bridge.gguf_file import GGUFFile
from gguf_bridge.model import Weights
from gguf_bridge.options import Tuning
from gguf_bridge.paired import PairedContext
from gguf_bridge.placement import Placement
from gguf_bridge.snapshot import restore_snapshot, save_snapshot
from tests.support.asking import read

TOKENS = np.random.default_rng(0).integers(270, 330, 1024).tolist()


@pytest.fixture(params=[False, True], ids=["plain attention", "flash attention"])
def contexts(request, tiny_model):
    model = Weights(GGUFFile(tiny_model), Placement(1024))
    both = (
        PairedContext(model, model, 4, Tuning(1, 1, 256, request.param)),
        Context(model, 4, Tuning(1, 1)),
    )
    yield both
    for context in both:
        context.close()
    model.close()


def read_apart(context):
    return context.last_decoder != context.pointer


def test_long_batches_are_read_apart_and_short_ones_go_on_from_them(contexts):
    paired, alone = contexts
    sequences, start, places = [each.fork() for each in contexts], 0, []
    for count in (5, 100, 1, 30, 256, 2, 256, 30, 80, 1):
        outputs = [
            read(context, sequence, TOKENS[start : start + count], wanted=True, tapped=True)[0]
            for context, sequence in zip(contexts, sequences, strict=True)
        ]
        assert paired.logits(-1) == pytest.approx(alone.logits(-1), abs=0.02)
        assert outputs[0].states == pytest.approx(outputs[1].states, abs=0.02)
        places += [count] * read_apart(paired)
        start += count
        paired.rest()
    assert places == [100, 30, 256, 256, 80]


def test_the_cache_grows_as_answers_are_written_or_a_stored_one_is_opened(contexts, tmp_path):
    for context in contexts:
        read(context, first := context.fork(), TOKENS[:250])
        read(context, first, TOKENS[250:500])
        second = context.fork(first)
        for one, other in zip(TOKENS[500:520], TOKENS[300:320], strict=True):
            context.decode([BatchToken(first, one), BatchToken(second, other, wanted=True)])
    paired, alone = contexts
    assert (paired.window, paired.flash_attention) == (1024, paired.tuning.flash_attention)
    assert paired.logits(-1) == pytest.approx(alone.logits(-1), abs=0.02)
    assert save_snapshot(paired, paired.sequences[0], path := tmp_path / "stored")
    with closing(PairedContext(paired.model, paired.model, 4, paired.tuning)) as fresh:
        assert restore_snapshot(fresh, path).tokens == TOKENS[:520]

    for context in contexts:  # and it shrinks again
        short = context.branch(TOKENS[:90])
        for other in context.sequences[:2]:
            context.drop(other)
        context.rest()
        read(context, short, [300], wanted=True)
    assert (paired.window, paired.flash_attention) == (512, True)
    assert paired.logits(-1) == pytest.approx(alone.logits(-1), abs=0.02)


def test_flash_attention_writes_only_the_start_of_a_chat(contexts):
    paired, alone = contexts
    sequences, kinds = [each.fork() for each in contexts], []
    for start, end in itertools.pairwise((0, 100, 101, 200, 201)):
        for context, sequence in zip(contexts, sequences, strict=True):
            read(context, sequence, TOKENS[start:end], wanted=True)
        assert paired.logits(-1) == pytest.approx(alone.logits(-1), abs=0.02)
        paired.rest()
        kinds.append((paired.window, paired.flash_attention))
    assert (kinds[1], kinds[3]) == ((512, True), (512, paired.tuning.flash_attention))
    paired.drop(sequences[0])
    paired.rest()
    assert paired.flash_attention


def test_a_large_second_cache_is_given_back_when_the_answer_begins(contexts):
    paired = contexts[0]
    sequence = paired.fork()
    for start in range(0, 750, 250):
        read(paired, sequence, TOKENS[start : start + 250])
    assert paired._reader.window == 768
    read(paired, sequence, [300], wanted=True)
    assert paired._reader is None


def test_sequences_that_share_a_beginning_are_read_in_one_batch(contexts):
    results = []
    for context in contexts:
        read(context, context.fork(), TOKENS[:200])
        forks = [context.branch(TOKENS[:length]) for length in (200, 150, 3)]
        entries = [
            BatchToken(fork, token, wanted=index == 19)
            for number, fork in enumerate(forks)
            for index, token in enumerate(TOKENS[300 + 20 * number :][:20])
        ]
        logits = [context.logits(output.row).copy() for output in context.decode(entries)]
        assert read_apart(context) == (context is contexts[0])
        outputs = context.decode([BatchToken(fork, 300, wanted=True) for fork in forks])
        results.append(np.array([*logits, *(context.logits(each.row) for each in outputs)]))
    assert results[0] == pytest.approx(results[1], abs=0.02)


def test_a_batch_that_is_stopped_or_has_no_room_changes_nothing(contexts):
    paired, alone = contexts
    sequence = paired.fork()
    read(paired, sequence, TOKENS[:100])
    polls = itertools.count()
    paired.cancelled = lambda: next(polls) >= 10
    with pytest.raises(DecodeCancelledError):
        read(paired, sequence, TOKENS[500:600])
    paired.cancelled = lambda: False
    copies = [paired.fork() for _ in range(3)]  # equal, but in cells of their own
    for copy in copies:
        read(paired, copy, TOKENS[700:950])
    with pytest.raises(CacheFullError):
        read(paired, sequence, TOKENS[500:750])
    assert sequence.tokens == TOKENS[:100]
    read(paired, sequence, TOKENS[100:200], wanted=True)
    read(alone, alone.fork(), TOKENS[:200], wanted=True)
    assert paired.logits(-1) == pytest.approx(alone.logits(-1), abs=0.02)


def test_with_little_memory_one_context_does_it_all(contexts, monkeypatch):
    monkeypatch.setattr(host, "idle_memory", lambda: 100e6)
    paired = contexts[0]
    read(paired, sequence := paired.fork(), TOKENS[:100])
    assert sequence.tokens == TOKENS[:100]
    assert not read_apart(paired)
