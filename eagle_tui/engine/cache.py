"""Which sequences stay in the attention cache from one request to the next."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from eagle_tui.engine.messages import Reading
from gguf_bridge.context import Context, Sequence, shared_length
from gguf_bridge.errors import CacheFullError, DecodeCancelledError
from gguf_bridge.model import Weights

_T = TypeVar("_T")

_SCORED_AT_ONCE = 9


def sequences_needed(candidates: int, model: Weights) -> int:
    """The history, the answers, and scoring turns with the reasoning that may come before one."""
    return 2 + candidates + (min(candidates, _SCORED_AT_ONCE) if model.can_rewind else 1)


class Cache:
    """The committed history, and finished answers that the next prompt may continue.

    All other work happens on forks that are dropped whole, so nothing relies on rewinding.
    """

    def __init__(self, context: Context) -> None:
        self.context = context
        self._kept: list[Sequence] = []

    def commit(self, tokens: list[int]) -> Sequence:
        """Start a new history from the longest cached prefix of `tokens`, and drop the rest."""
        history = self.context.branch(tokens)
        self._kept.clear()
        for sequence in [s for s in self.context.sequences if s is not history]:
            self.context.drop(sequence)
        return history

    def commit_shared(
        self,
        prompts: list[list[int]],
        on_progress: Callable[[Reading], None] = lambda _progress: None,
    ) -> int:
        """Read what the prompts all begin with, until a cancel. Returns how much was cached."""
        shared = prompts[0][: min(shared_length(prompts[0], prompt) for prompt in prompts)]
        history = self.commit(shared)
        cached = len(history.tokens)
        with suppress(DecodeCancelledError):
            self.read(history, shared, on_progress)
        return cached

    def keep(self, sequence: Sequence) -> None:
        """Hold on to an answer until the next commit, or until its room is needed."""
        self._kept.append(sequence)

    def forget(self, sequence: Sequence | None) -> None:
        """Give up a kept answer, unless its room was needed already."""
        if sequence in self._kept:
            self._kept.remove(sequence)
            self.context.drop(sequence)

    def read(
        self,
        sequence: Sequence,
        tokens: list[int],
        on_progress: Callable[[Reading], None] = lambda _progress: None,
    ) -> None:
        """Decode whatever of `tokens` the sequence does not hold yet."""
        start = len(sequence.tokens)
        size = self.context.batch_size
        for offset in range(start, len(tokens), size):
            on_progress(Reading(offset - start, len(tokens) - start))
            self.with_room(partial(self.context.extend, sequence, tokens[offset : offset + size]))

    def with_room(self, decode: Callable[[], _T]) -> _T:
        """Run `decode`, giving up kept answers for as long as it does not fit."""
        while True:
            try:
                return decode()
            except CacheFullError:
                if not self._kept:
                    raise
                self.context.drop(self._kept.pop(0))
