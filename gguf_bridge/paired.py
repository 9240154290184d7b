"""A context that writes, with a second one beside it that reads.

llama.cpp repacks some weights as it loads them, which suits writing, and so passes over its tiled
kernels, which suit reading. Likewise, flash attention suits long batches and not single tokens.
"""

import math
from contextlib import closing, suppress
from dataclasses import replace

from gguf_bridge import host
from gguf_bridge.context import BatchToken, Context, Output, Sequence, distinct_tokens
from gguf_bridge.errors import CacheFullError, DecodeFailedError, OutOfMemoryError
from gguf_bridge.model import Weights
from gguf_bridge.native import llama
from gguf_bridge.options import Tuning
from gguf_bridge.placement import cache_bytes_per_token
from gguf_bridge.transfer import can_transpose, catch_up, export_all, import_all

_FEWEST_TOKENS = 24
# Under this many, flash attention goes token by token, which is slow far into a sequence.
_FEWEST_TOKENS_AT_DEPTH = 64
# The first cache starts at this size, and a second one of this size is kept between requests.
# llama.cpp pads a cache to the step.
_SMALL_CACHE, _CACHE_STEP = 512, 256
# Up to this depth, flash attention writes faster too, since the other kind reads empty cells.
_SHALLOW = 160
# How many tokens are copied in the time that reading one there saves, on one thread.
_COPIES_PER_TOKEN_READ = 24
_MEMORY_LEFT_FREE = 500e6
_ROOM_TO_GROW = 1.25


def has_room_to_pair(model: Weights) -> bool:
    """For both caches whole, and for the file beside the repacked weights."""
    caches = 2 * model.window * cache_bytes_per_token(model.file)
    return host.idle_memory() >= model.file.weight_bytes + caches


def can_pair(model: Weights) -> bool:
    if model.gpu_layers or not (model.rewinds_anywhere and has_room_to_pair(model)):
        return False
    threads = host.default_threads()
    with closing(Context(model, 1, Tuning(threads, threads), window=1)) as context:
        context.decode([BatchToken(sequence := context.fork(), 0)])
        return can_transpose(context, sequence)


class PairedContext(Context):
    """Holds every sequence whole. The second cache has a twin of some: a beginning of it.

    Its own cache grows as needed, which leaves memory for the second.
    """

    def __init__(
        self, model: Weights, reading_model: Weights, max_sequences: int, tuning: Tuning
    ) -> None:
        self.reading_model = reading_model
        self._reader: Context | None = None
        self._twins: dict[Sequence, Sequence] = {}
        self._is_shallow = True
        super().__init__(model, max_sequences, tuning, window=min(model.window, _SMALL_CACHE))

    @property
    def flash_attention(self) -> bool:
        return self.tuning.flash_attention or self._is_shallow

    def close(self) -> None:
        self._close_reader()
        super().close()
        if self.reading_model is not self.model:
            self.reading_model.close()

    def prepare_for_snapshot(self, tokens: int) -> None:
        self._widen(tokens)
        self._deepen()

    def rest(self) -> None:
        self._close_large_reader()
        held = sum(len(sequence.tokens) for sequence in self.sequences)
        if held <= _SMALL_CACHE < self.window or (held <= _SHALLOW and not self.flash_attention):
            self._resize(min(self.window, _SMALL_CACHE), is_shallow=held <= _SHALLOW)

    def branch(self, tokens: list[int]) -> Sequence:
        sequence = super().branch(tokens)
        if self._reader:
            self._twins[sequence] = self._reader.branch(sequence.tokens)
        return sequence

    def drop(self, sequence: Sequence) -> None:
        super().drop(sequence)
        self._drop_twin(sequence)

    def decode(self, entries: list[BatchToken], upcoming: int = 0) -> list[Output]:
        if upcoming:
            self._widen(self._cells_used + len(entries) + upcoming)
        if any(len(entry.sequence.tokens) + upcoming > _SHALLOW for entry in entries):
            self._deepen()
        while self.window < self.model.window:
            with suppress(CacheFullError):
                return self._decode(entries, upcoming)
            self._widen(self.window + 1)
        return self._decode(entries, upcoming)

    @property
    def _cells_used(self) -> int:
        """At least. Equal tokens that were read apart have cells of their own."""
        return distinct_tokens([sequence.tokens for sequence in self.sequences])

    def _widen(self, cells: int) -> None:
        if self.window < min(cells, self.model.window):
            # An odd count, or the channels would compete for the same lines of the CPU's cache.
            steps = math.ceil(max(_ROOM_TO_GROW * cells, 2 * self.window) / _CACHE_STEP) | 1
            self._resize(min(steps * _CACHE_STEP, self.model.window))

    def _deepen(self) -> None:
        if self.flash_attention != self.tuning.flash_attention:
            self._resize(self.window)

    def _resize(self, cells: int, *, is_shallow: bool = False) -> None:
        self._close_reader()
        state, had_flash_attention = export_all(self), self.flash_attention
        self._free()
        self.window, self._is_shallow = cells, is_shallow
        if not (self._open() and import_all(self, state, had_flash_attention=had_flash_attention)):
            raise DecodeFailedError("there was not enough memory for a longer conversation")

    def _decode(self, entries: list[BatchToken], upcoming: int) -> list[Output]:
        sequences = list(dict.fromkeys(entry.sequence for entry in entries))
        if self._pays(sequences, len(entries), upcoming):
            held = distinct_tokens([sequence.tokens for sequence in sequences])
            later = upcoming * (upcoming >= _FEWEST_TOKENS_AT_DEPTH)
            if outcome := self._read(entries, sequences, held + len(entries) + later):
                reader, outputs = outcome
                self._copy_back(reader, sequences)
                self.last_decoder = reader.pointer
                return outputs
        if len(sequences) == 1:  # the reading is over, and writing takes memory of its own
            self._close_large_reader()
        return super().decode(entries)

    def _pays(self, sequences: list[Sequence], count: int, upcoming: int) -> bool:
        is_deep = any(len(sequence.tokens) + count > _SMALL_CACHE for sequence in sequences)
        if count < (_FEWEST_TOKENS_AT_DEPTH if is_deep else _FEWEST_TOKENS):
            return False
        if self._cells_used + count > self.window:
            return False  # this context will say at once that it is full
        twins = [twin.tokens for twin in self._twins.values()]
        missing = distinct_tokens(twins + [s.tokens for s in sequences]) - distinct_tokens(twins)
        return missing * self.tuning.reading_threads <= (count + upcoming) * _COPIES_PER_TOKEN_READ

    def _read(
        self, entries: list[BatchToken], sequences: list[Sequence], cells: int
    ) -> tuple[Context, list[Output]] | None:
        """In the second cache as it is, or else in a new one. None if there is no room."""
        cells = min(self.window, max(_SMALL_CACHE, cells + -cells % _CACHE_STEP))
        if self._reader and self._reader.window >= cells:
            with suppress(CacheFullError):
                return self._reader, self._decode_twins(self._reader, entries, sequences)
        self._close_reader()
        size = cells * cache_bytes_per_token(self.model.file)
        if host.idle_memory() >= size + _MEMORY_LEFT_FREE:
            with suppress(CacheFullError, OutOfMemoryError):
                most, tuning = self.max_sequences + 1, replace(self.tuning, flash_attention=True)
                self._reader = Context(self.reading_model, most, tuning, window=cells)
                return self._reader, self._decode_twins(self._reader, entries, sequences)
        return None

    def _decode_twins(
        self, reader: Context, entries: list[BatchToken], sequences: list[Sequence]
    ) -> list[Output]:
        for sequence in sequences:
            twin = reader.branch(sequence.tokens)
            self._drop_twin(sequence)
            self._twins[sequence] = twin
            catch_up(reader, twin, self, sequence)
        reader.cancelled = self.cancelled
        return reader.decode([e._replace(sequence=self._twins[e.sequence]) for e in entries])

    def _copy_back(self, reader: Context, sequences: list[Sequence]) -> None:
        """All of the batch, or none of it."""
        lengths = [len(sequence.tokens) for sequence in sequences]
        try:
            for sequence in sequences:
                catch_up(self, sequence, reader, self._twins[sequence])
        except CacheFullError:
            for sequence, length in zip(sequences, lengths, strict=True):
                llama.llama_memory_seq_rm(self.memory, sequence.id, length, -1)
                del sequence.tokens[length:]
                self._drop_twin(sequence)
            raise

    def _drop_twin(self, sequence: Sequence) -> None:
        if self._reader and sequence in self._twins:
            self._reader.drop(self._twins.pop(sequence))

    def _close_large_reader(self) -> None:
        if self._reader and self._reader.window > _SMALL_CACHE:
            self._close_reader()

    def _close_reader(self) -> None:
        if self._reader:
            self._reader.close()
        self._reader, self._twins, self.last_decoder = None, {}, self.pointer
