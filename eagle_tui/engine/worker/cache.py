"""Which passages hold a sequence in the attention cache, and which gives way when it is full.

A finished passage stays, so that the next prompt can go on from it. One that has given way is
simply read again when it is needed, so nothing relies on rewinding.
"""

from collections.abc import Callable
from dataclasses import dataclass

from eagle_tui.engine.worker.passages import Passage
from gguf_bridge.context import Context, Sequence
from gguf_bridge.model import Weights

_SCORED_AT_ONCE = 9


def sequences_needed(candidates: int, model: Weights) -> int:
    """The history, the answers, and scoring turns with the reasoning that may come before one."""
    return 2 + candidates + (min(candidates, _SCORED_AT_ONCE) if model.can_rewind else 1)


@dataclass(eq=False, kw_only=True)
class Owner:
    background: bool = False
    ended: bool = False


class Cache:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.before_drop: Callable[[Sequence], None] = lambda _sequence: None
        self._owners: dict[Passage, Owner] = {}  # oldest first

    def passages(self, *, background: bool) -> list[Passage]:
        return [p for p, owner in self._owners.items() if owner.background == background]

    def unfinished(self, *, background: bool) -> list[Passage]:
        return [passage for passage in self.passages(background=background) if not passage.done]

    def attach(self, passage: Passage, owner: Owner) -> bool:
        """Give it the longest beginning that the cache holds. False if it must wait for room."""
        if not self.context.free_sequences:
            source = self.context.source_for(passage.reusable)
            victim = self._least_needed(lambda other: other.sequence is not source)
            assert victim is not None
            unneeded = self._worth(victim) < (not owner.background, False, True)
            if not unneeded and self.unfinished(background=owner.background):
                return False
            self.drop(victim)
        passage.sequence = self.context.branch(passage.reusable)
        self._owners[passage] = owner
        if passage.cached is None:
            passage.cached = passage.tokens_held
        return True

    def finish(self, passage: Passage) -> None:
        passage.done = True
        if not passage.keep:
            self.drop(passage)
        elif passage.sequence and not passage.writing and self._owners[passage].background:
            for other in self.passages(background=True):  # a batch's prompts all begin alike
                if other is not passage and other.done and other.tokens == passage.tokens:
                    self.drop(other)

    def drop_leftovers(self, *, also_foreground: bool) -> None:
        """Every token pays for the cells in use, even for those that it cannot see."""
        for passage, owner in list(self._owners.items()):
            if owner.ended and (owner.background or also_foreground):
                self.drop(passage)

    def make_room(self, *, background: bool) -> Passage:
        """Drop one sequence, and return its passage. The oldest at work is the last to go."""
        oldest = self.unfinished(background=background)[0]
        victim = self._least_needed(lambda other: other is not oldest)
        self.drop(victim or oldest)
        if victim is None:
            oldest.overflowed = oldest.done = True
        return victim or oldest

    def replace_all(self, load: Callable[[], Sequence]) -> None:
        """Empty the cache, and keep the sequence that `load` puts into it."""
        for passage in list(self._owners):
            self.drop(passage)
        sequence = load()
        loaded = Passage(sequence.tokens)
        loaded.sequence, loaded.done = sequence, True
        self._owners[loaded] = Owner(ended=True)

    def drop(self, passage: Passage) -> None:
        if passage.sequence:
            self.before_drop(passage.sequence)
            self.context.drop(passage.sequence)
            passage.sequence = None
            del self._owners[passage]

    def _worth(self, passage: Passage) -> tuple[bool, bool, bool]:
        owner = self._owners[passage]
        return not owner.background, not passage.done, not owner.ended

    def _least_needed(self, may_go: Callable[[Passage], bool]) -> Passage | None:
        """Among equals: the oldest that is finished, or the newest that is at work."""
        finished = [passage for passage in self._owners if passage.done]
        at_work = [passage for passage in reversed(self._owners) if not passage.done]
        return min(filter(may_go, finished + at_work), key=self._worth, default=None)
