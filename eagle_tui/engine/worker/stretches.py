"""How work asks for the model's time: it yields stretches, and goes on when they have been read."""

from collections import deque
from collections.abc import Callable, Collection, Generator, Iterable
from typing import TypeVar

from gguf_bridge.context import Output, Sequence

_Result = TypeVar("_Result")


class Stretch:
    """Tokens from the start of a prompt. Whatever of them the cache holds is not read again.

    `take` gets the output at each position in `outputs`, before the next batch overwrites it. At
    the positions in `taps`, that has the layers' states too, or that of any `only_layer`.
    Afterwards the cache may `keep` it.
    """

    def __init__(
        self,
        tokens: list[int],
        outputs: Iterable[int] = (),
        take: Callable[[Output], None] = lambda _output: None,
        *,
        taps: Collection[int] = (),
        keep: bool = True,
        on_progress: Callable[[int, int], None] = lambda _done, _total: None,
    ) -> None:
        self.tokens, self.outputs, self.take = list(tokens), deque(outputs), take
        self.taps, self.keep, self.on_progress = taps, keep, on_progress
        self.only_layer: int | None = None
        self.sequence: Sequence | None = None
        self.cached: int | None = None  # how many tokens it found in the cache at first
        self.writing = self.done = self.overflowed = False

    @property
    def reusable(self) -> list[int]:
        """An output cannot be had from the cache."""
        return self.tokens[: self.outputs[0]] if self.outputs else self.tokens

    @property
    def tokens_held(self) -> int:
        return len(self.sequence.tokens) if self.sequence else 0

    def write(self, *tokens: int) -> None:
        """Add tokens, and ask for the last one's output."""
        self.tokens += tokens
        self.outputs.append(len(self.tokens) - 1)
        self.writing, self.done = True, False


# After a cancel or an overflow, the work goes on with stretches that lack some of their outputs.
Steps = Generator[list[Stretch], None, _Result]
