"""Reading several short texts in one batch, which costs far less than a batch for each."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from eagle_tui.engine.cache import Cache
from gguf_bridge.context import Sequence, Tapped
from gguf_bridge.errors import CacheFullError


@dataclass(frozen=True)
class Passage:
    """The last token is tapped, and before it the one at the index `also_tapped`."""

    tokens: list[int]
    also_tapped: int | None = None

    @property
    def taps(self) -> list[int]:
        return [*([] if self.also_tapped is None else [self.also_tapped]), len(self.tokens) - 1]


_Pack = deque[tuple[Sequence, Passage]]


def read_passages(cache: Cache, passages: list[Passage]) -> Iterator[tuple[Sequence, list[Tapped]]]:
    """Yield for each a sequence, now the caller's, and its taps, while its logits are current.

    CacheFullError means that the next passage does not fit even alone.
    """
    waiting = deque(passages)
    # llama.cpp reorders a batch of several recurrent sequences, and the taps with it.
    together = cache.context.model.can_rewind
    pack: _Pack = deque()
    try:
        while waiting:
            _fill(pack, waiting, cache, together=together)
            try:
                taps = _read(pack, cache)
            except CacheFullError:
                if len(pack) == 1:
                    raise
                together = False
                while pack:
                    sequence, passage = pack.pop()
                    cache.context.drop(sequence)
                    waiting.appendleft(passage)
            while pack:
                sequence, _ = pack.popleft()
                yield sequence, taps[sequence]
    finally:
        for sequence, _ in pack:
            cache.context.drop(sequence)


def _fill(pack: _Pack, waiting: deque[Passage], cache: Cache, *, together: bool) -> None:
    """Take one passage, and as many more as fit into the same batch."""
    context, room = cache.context, cache.context.batch_size
    while waiting and (not pack or (together and context.free_sequences)):
        passage = waiting[0]
        sequence = context.branch(passage.tokens[: passage.taps[0]])
        room -= len(passage.tokens) - len(sequence.tokens)
        if pack and room < 0:
            context.drop(sequence)
            return
        pack.append((sequence, waiting.popleft()))


def _read(pack: _Pack, cache: Cache) -> dict[Sequence, list[Tapped]]:
    size = cache.context.batch_size
    batches: list[list[tuple[Sequence, list[int], bool]]] = [[]]
    for sequence, passage in pack:
        cuts = range(len(sequence.tokens), len(passage.tokens), size)
        for start, end in pairwise(sorted({*cuts, *(index + 1 for index in passage.taps)})):
            if start in cuts[1:]:  # only a passage that is alone in its pack is this long
                batches.append([])
            batches[-1].append((sequence, passage.tokens[start:end], end - 1 in passage.taps))
    taps: dict[Sequence, list[Tapped]] = {sequence: [] for sequence, _ in pack}
    for batch in batches:
        outputs = cache.with_room(partial(cache.context.tap, [piece[:2] for piece in batch]))
        for (sequence, _, wanted), output in zip(batch, outputs, strict=True):
            if wanted:
                taps[sequence].append(output)
    return taps
