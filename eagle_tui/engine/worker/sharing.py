"""Samples of one question mostly begin alike, and the model writes those words only once.

Each still draws its own tokens, so the answers are distributed as if they had been written apart.
"""

from collections import defaultdict
from functools import partial

from eagle_tui.engine.worker.stretches import Stretch
from gguf_bridge.context import Output


class Sharing:
    """Of the stretches that have written the same, the first is read, and the others wait on it."""

    def __init__(self, stretches: list[Stretch]) -> None:
        self._takers = {stretch: stretch.take for stretch in stretches}
        self._leaders: dict[Stretch, Stretch] = {}

    def take(self, group: list[Stretch], output: Output) -> None:
        shared, branches = len(group[0].tokens), defaultdict(list)
        for stretch in group:
            self._leaders.pop(stretch, None)
            self._takers[stretch](output)
            if written := tuple(stretch.tokens[shared:]):
                branches[written].append(stretch)
        for leader, *followers in branches.values():
            leader.take = partial(self.take, [leader, *followers])
            for follower in followers:
                follower.outputs.clear()
                follower.done, self._leaders[follower] = True, leader

    def end(self) -> None:
        for follower, leader in self._leaders.items():
            follower.overflowed = leader.overflowed
