"""A short contest on this machine between the usual way to run a model and some others."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from statistics import median

from gguf_bridge import host
from gguf_bridge.context import BatchToken, Context
from gguf_bridge.model import Weights
from gguf_bridge.options import Tuning
from gguf_bridge.paired import PairedContext, can_pair
from gguf_bridge.transfer import catch_up

# A rival must win every round by a clear margin, so chance seldom displaces the usual way.
_ROUNDS, _MOST_OF_THE_TIME = 3, 0.9
_BUSY_CORES = 0.3  # of other programs' work
_SHORT_BATCH, _SMALLER_BATCH = 64, 128
_DEPTH, _PIECE, _WRITTEN = 704, 16, 5

Timer = Callable[[Tuning], float]


class MachineBusyError(Exception):
    """Other programs were at work, so the timings say nothing."""


def measure(context: Context, cancelled: Callable[[], bool]) -> Tuning:
    """Takes some seconds, in contexts of its own. A cancel raises DecodeCancelledError."""
    best, threads = context.tuning, context.tuning.writing_threads
    reading_model = context.reading_model if isinstance(context, PairedContext) else context.model
    trial = _Trial(context.model, reading_model, cancelled)
    short, full = (partial(trial.reading, count) for count in (_SHORT_BATCH, best.batch_size))
    best = faster(best, replace(best, reads_unrepacked=False), short)
    best = faster(best, replace(best, reading_threads=host.logical_cores()), short)
    best = faster(best, replace(best, batch_size=_SMALLER_BATCH), full)
    if can_pair(context.model):
        best = faster(best, replace(best, flash_attention=not best.flash_attention), trial.writing)
    return faster(best, replace(best, writing_threads=(threads + 1) // 2), trial.writing)


def faster(usual: Tuning, rival: Tuning, seconds: Timer) -> Tuning:
    if rival == usual:
        return usual
    for number in range(_ROUNDS):
        started, others = time.perf_counter(), host.others_cpu_seconds()
        times = {each: seconds(each) for each in ((rival, usual) if number % 2 else (usual, rival))}
        if host.others_cpu_seconds() - others > _BUSY_CORES * (time.perf_counter() - started):
            raise MachineBusyError
        if times[rival] > _MOST_OF_THE_TIME * times[usual]:
            return usual
    return rival


@dataclass(frozen=True)
class _Trial:
    model: Weights
    reading_model: Weights
    cancelled: Callable[[], bool]

    def reading(self, count: int, tuning: Tuning) -> float:
        model = self.reading_model if tuning.reads_unrepacked else self.model
        with self._opened(model, replace(tuning, flash_attention=True), count) as context:
            entries, started = [BatchToken(context.fork(), 0)] * count, time.perf_counter()
            for start in range(0, count, context.batch_size):
                context.decode(entries[start : start + context.batch_size])
            return time.perf_counter() - started

    def writing(self, tuning: Tuning) -> float:
        """Some way into a conversation, for which copies of a few tokens stand in."""
        with self._opened(self.model, tuning, _DEPTH + _PIECE + _WRITTEN) as context:
            piece, sequence, times = context.fork(), context.fork(), []
            context.decode([BatchToken(piece, 0)] * _PIECE)
            for _ in range(_DEPTH // _PIECE if self.model.rewinds_anywhere else 0):
                sequence.tokens.clear()
                catch_up(context, sequence, context, piece)
            for _ in range(_WRITTEN):
                started = time.perf_counter()
                context.decode([BatchToken(sequence, 0, wanted=True)])
                times.append(time.perf_counter() - started)
            return median(times)

    @contextmanager
    def _opened(self, model: Weights, tuning: Tuning, window: int) -> Iterator[Context]:
        with closing(Context(model, 2, tuning, window=window)) as context:
            context.cancelled = self.cancelled
            yield context
