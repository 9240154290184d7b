"""Sampling several replies, to one prompt or to many, in one batch."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from itertools import count, groupby, repeat

import numpy as np
from numpy.typing import NDArray

from eagle_tui.confidence.signals import token_certainty
from eagle_tui.engine.cache import Cache
from eagle_tui.engine.messages import Delta, Finish
from eagle_tui.engine.passages import Passage, read_passages
from eagle_tui.engine.reply_text import ReplyText
from gguf_bridge.context import Sequence
from gguf_bridge.errors import CacheFullError
from gguf_bridge.options import Sampling
from gguf_bridge.sampler import Sampler

# llama.cpp's CPU kernels multiply four rows at a time, and read the weights again for each odd one.
_ROWS_AT_A_TIME = 4


@dataclass(eq=False)
class Draft:
    """A reply being written. It counts as cancelled until it ends by itself."""

    index: int
    prompt: list[int]
    sampling: Sampling
    seed: int
    max_tokens: int
    text: ReplyText
    tokens: list[int] = field(default_factory=list)
    certainties: list[tuple[float, float]] = field(default_factory=list)
    answer_pieces: list[str] = field(default_factory=list)
    prompt_states: NDArray[np.float32] | None = None
    sequence: Sequence | None = None
    finish: Finish = "cancelled"


class Generation:
    """Writes drafts. The cache keeps the sequence of each that has ended. Close it after use."""

    def __init__(self, cache: Cache, emit: Callable[[Delta], None] = lambda _delta: None) -> None:
        self._cache = cache
        self._emit = emit
        self._samplers: dict[Draft, Sampler] = {}
        self._waiting: list[Draft] = []
        self._active: dict[Draft, Sequence] = {}
        self.prompt_read_at: float | None = None

    def run(self, drafts: list[Draft], pause: Callable[[], bool] = lambda: False) -> None:
        """Write these, and any left from the last call, until all have ended or `pause()`."""
        self._samplers |= {d: Sampler(self._cache.context, d.sampling, d.seed) for d in drafts}
        self._waiting += drafts
        self._start_waiting()
        while (self._active or self._waiting) and not pause():
            if self._active:
                self._sample(self._step(), count())
            else:  # those that were set aside because the cache could not hold them all
                self._start_waiting()

    def close(self) -> None:
        """Unfinished drafts keep the text that they have."""
        for draft in list(self._samplers):
            self._end(draft)

    def _start_waiting(self) -> None:
        groups = [list(same) for _, same in groupby(self._waiting, lambda d: d.prompt + d.tokens)]
        passages = [Passage(group[0].prompt + group[0].tokens) for group in groups]
        try:
            for (stem, (last,)), group in zip(
                read_passages(self._cache, passages), groups, strict=True
            ):
                self.prompt_read_at = self.prompt_read_at or time.perf_counter()
                del self._waiting[: len(group)]
                for draft in group:
                    first = draft is group[0]
                    self._active[draft] = stem if first else self._cache.context.fork(stem)
                    if not draft.tokens:
                        draft.prompt_states = last.states
                self._sample(group, repeat(last.row))
        except CacheFullError:
            if not self._active and len(self._waiting) == sum(map(len, groups)):
                raise

    def _step(self) -> list[Draft]:
        """Decode the newest token of the drafts that this returns."""
        context = self._cache.context
        while True:
            drafts = list(self._active)
            if len(drafts) > 4 * _ROWS_AT_A_TIME:  # among so many, the odd ones can wait a step
                del drafts[len(drafts) - len(drafts) % _ROWS_AT_A_TIME :]
            tokens = [(self._active[draft], draft.tokens[-1]) for draft in drafts]
            try:
                self._cache.with_room(partial(context.step, tokens))
                return drafts
            except CacheFullError:
                if len(self._active) == 1:
                    raise
                draft, sequence = self._active.popitem()
                context.drop(sequence)
                self._waiting.append(draft)

    def _sample(self, drafts: list[Draft], rows: Iterable[int]) -> None:
        for draft, row in zip(drafts, rows, strict=False):
            if not self._accept(draft, self._samplers[draft].sample(row), row):
                self._end(draft)

    def _accept(self, draft: Draft, token: int, row: int) -> bool:
        """Add a sampled token to the draft. Returns whether the draft goes on."""
        vocabulary = self._cache.context.model.vocabulary
        if vocabulary.ends_answer(token):
            draft.finish = "stop"
            return False
        draft.tokens.append(token)
        draft.certainties.append(token_certainty(self._cache.context.logits(row), token))
        thinking, answer = draft.text.add(vocabulary.piece(token))
        draft.answer_pieces.append(answer)
        self._emit(Delta(draft.index, thinking, answer))
        if (end := draft.text.ended_by) is not None:
            draft.finish = "stop" if end == draft.text.tags.tail else "stop_text"
            return False
        if len(draft.tokens) >= draft.max_tokens:
            draft.finish = "length"
            return False
        return True

    def _end(self, draft: Draft) -> None:
        self._samplers.pop(draft).close()
        draft.sequence = self._active.pop(draft, None)
        if draft.sequence is not None:
            self._cache.keep(draft.sequence)
        thinking, answer = draft.text.add(b"", last=True)
        if thinking or answer:
            draft.answer_pieces[-1] += answer
            self._emit(Delta(draft.index, thinking, answer))
