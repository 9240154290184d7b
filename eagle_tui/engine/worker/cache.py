"""Which stretches hold a sequence in the attention cache, and which gives way when it is full.

A finished stretch stays, so that the next prompt can go on from it. One that has given way is
simply read again when it is needed, so nothing relies on rewinding.
"""

from collections.abc import Callable
from dataclasses import dataclass

from eagle_tui.engine.worker.stretches import Stretch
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
        self._owners: dict[Stretch, Owner] = {}  # oldest first

    def stretches(self, *, background: bool) -> list[Stretch]:
        return [p for p, owner in self._owners.items() if owner.background == background]

    def unfinished(self, *, background: bool) -> list[Stretch]:
        return [stretch for stretch in self.stretches(background=background) if not stretch.done]

    def attach(self, stretch: Stretch, owner: Owner) -> bool:
        """Give it the longest beginning that the cache holds. False if it must wait for room."""
        if not self.context.free_sequences:
            source = self.context.source_for(stretch.reusable)
            victim = self._least_needed(lambda other: other.sequence is not source)
            assert victim is not None
            unneeded = self._worth(victim) < (not owner.background, False, True)
            if not unneeded and self.unfinished(background=owner.background):
                return False
            self.drop(victim)
        stretch.sequence = self.context.branch(stretch.reusable)
        self._owners[stretch] = owner
        if stretch.cached is None:
            stretch.cached = stretch.tokens_held
        return True

    def finish(self, stretch: Stretch) -> None:
        stretch.done = True
        if not stretch.keep:
            self.drop(stretch)
        elif stretch.sequence and not stretch.writing and self._owners[stretch].background:
            for other in self.stretches(background=True):  # a batch's prompts all begin alike
                if other is not stretch and other.done and other.tokens == stretch.tokens:
                    self.drop(other)

    def drop_leftovers(self, *, also_foreground: bool) -> None:
        """Every token pays for the cells in use, even for those that it cannot see."""
        for stretch, owner in list(self._owners.items()):
            if owner.ended and (owner.background or also_foreground):
                self.drop(stretch)

    def make_room(self, *, background: bool) -> Stretch:
        """Drop one sequence, and return its stretch. The oldest at work is the last to go."""
        oldest = self.unfinished(background=background)[0]
        victim = self._least_needed(lambda other: other is not oldest)
        self.drop(victim or oldest)
        if victim is None:
            oldest.overflowed = oldest.done = True
        return victim or oldest

    def replace_all(self, load: Callable[[], Sequence]) -> None:
        """Empty the cache, and keep the sequence that `load` puts into it."""
        for stretch in list(self._owners):
            self.drop(stretch)
        sequence = load()
        loaded = Stretch(sequence.tokens)
        loaded.sequence, loaded.done = sequence, True
        self._owners[loaded] = Owner(ended=True)

    def drop(self, stretch: Stretch) -> None:
        if stretch.sequence:
            self.before_drop(stretch.sequence)
            self.context.drop(stretch.sequence)
            stretch.sequence = None
            del self._owners[stretch]

    def _worth(self, stretch: Stretch) -> tuple[bool, bool, bool]:
        owner = self._owners[stretch]
        return not owner.background, not stretch.done, not owner.ended

    def _least_needed(self, may_go: Callable[[Stretch], bool]) -> Stretch | None:
        """Among equals: the oldest that is finished, or the newest that is at work."""
        finished = [stretch for stretch in self._owners if stretch.done]
        at_work = [stretch for stretch in reversed(self._owners) if not stretch.done]
        return min(filter(may_go, finished + at_work), key=self._worth, default=None)
