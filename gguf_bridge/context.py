"""A llama.cpp context: sequences that share one attention cache, and decoding into them."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gguf_bridge.errors import BridgeError, CacheFullError, DecodeCancelledError, DecodeFailedError
from gguf_bridge.model import Weights
from gguf_bridge.native import llama, take_errors
from gguf_bridge.options import Tuning
from gguf_bridge.tap import LayerTap

# The abort callback costs a Python call for each node, and so small a batch is over soon anyway.
_UNINTERRUPTED_TOKENS = 8
_NO_ROOM, _ABORTED = 1, 2
_FEWEST_OUTPUTS = 32
_NOT_TAPPED = np.empty((0, 0), np.float32)


@dataclass(eq=False)
class Sequence:
    """A run of tokens that the cache holds."""

    id: int
    tokens: list[int] = field(default_factory=list)


class BatchToken(NamedTuple):
    """A token to add to a sequence. Only one whose output is `wanted` can be `tapped`: at
    every layer, or at its `only_layer`.
    """

    sequence: Sequence
    token: int
    wanted: bool = False
    tapped: bool = False
    only_layer: int | None = None


class Output(NamedTuple):
    """A token's row of logits; and, if it was tapped, its state after every layer.

    That is NaN where llama.cpp exposes none, and may be where none was asked for.
    """

    row: int
    states: NDArray[np.float32]


def shared_length(first: list[int], second: list[int]) -> int:
    """The length of the common prefix."""
    pairs = enumerate(zip(first, second, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(first), len(second)))


def distinct_tokens(runs: list[list[int]]) -> int:
    """Counting once what they begin with in common."""
    pairs = pairwise([[], *sorted(runs)])
    return sum(len(run) - shared_length(before, run) for before, run in pairs)


class Context:
    """Use from one thread. While `cancelled()` is true, decoding stops."""

    def __init__(
        self,
        model: Weights,
        max_sequences: int,
        tuning: Tuning,
        callback: object = None,
        window: int | None = None,
    ) -> None:
        """Any `callback` is llama.cpp's `cb_eval`."""
        self.model, self.tuning = model, tuning
        self.window = window or model.window
        self.cancelled: Callable[[], bool] = lambda: False
        self.sequences: list[Sequence] = []
        self.max_sequences = self.spare_id = max_sequences
        self._abort_callback = llama.ggml_abort_callback(lambda _data: self.cancelled())
        self._no_abort_callback = llama.ggml_abort_callback()

        # Each costs a row of logits in the compute buffer, up to 1 MB.
        self.max_outputs = max(_FEWEST_OUTPUTS, 3 * max_sequences)

        self._params = params = llama.llama_context_default_params()
        params.n_batch = params.n_ubatch = tuning.batch_size
        params.n_outputs_max = self.max_outputs
        params.n_seq_max = max_sequences + model.rewinds_anywhere  # a spare, for transfer.py
        params.n_threads, params.n_threads_batch = tuning.writing_threads, tuning.reading_threads
        params.kv_unified = True  # a fork then shares its source's cells, and costs nothing
        params.cb_eval = callback or llama.ggml_backend_sched_eval_callback()
        if not self._open():
            raise model.load_failure()
        self._logits_row = ctypes.c_float * model.vocabulary.size
        self._batch = llama.llama_batch_init(tuning.batch_size, 0, 1)
        self.batch_size: int = llama.llama_n_batch(self.pointer)
        if not self.memory:
            self.close()
            raise BridgeError(f"{model.file.path} cannot generate text. Choose an instruct model.")

    def close(self) -> None:
        llama.llama_batch_free(self._batch)
        self._free()

    def prepare_for_snapshot(self, tokens: int) -> None:
        """Have room for so many, and the layout of the cache that `tuning` implies."""

    def rest(self) -> None:
        """There is no work for now, so give back any memory that only work needs."""

    @property
    def flash_attention(self) -> bool:
        return self.tuning.flash_attention

    @property
    def free_sequences(self) -> int:
        return self.max_sequences - len(self.sequences)

    def fork(self, source: Sequence | None = None) -> Sequence:
        """A copy of `source`, or an empty sequence."""
        free = set(range(self.max_sequences)) - {sequence.id for sequence in self.sequences}
        sequence = Sequence(min(free))
        if source is not None and source.tokens:
            llama.llama_memory_seq_cp(self.memory, source.id, sequence.id, -1, -1)
            sequence.tokens = list(source.tokens)
        self.sequences.append(sequence)
        return sequence

    def source_for(self, tokens: list[int]) -> Sequence | None:
        """The sequence that a branch would come from."""
        return max(self.sequences, key=lambda s: self._reusable(s, tokens), default=None)

    def branch(self, tokens: list[int]) -> Sequence:
        """A new sequence holding the longest prefix of `tokens` that needs no decoding."""
        source = self.source_for(tokens)
        length = self._reusable(source, tokens) if source else 0
        sequence = self.fork(source if length else None)
        if length < len(sequence.tokens):
            if not llama.llama_memory_seq_rm(self.memory, sequence.id, length, -1):
                self.drop(sequence)
                return self.fork()
            del sequence.tokens[length:]
        return sequence

    def cached_length(self, tokens: list[int]) -> int:
        """How many tokens a branch would hold."""
        return max((self._reusable(sequence, tokens) for sequence in self.sequences), default=0)

    def drop(self, sequence: Sequence) -> None:
        llama.llama_memory_seq_rm(self.memory, sequence.id, -1, -1)
        self.sequences.remove(sequence)

    def decode(self, entries: list[BatchToken], upcoming: int = 0) -> list[Output]:
        """Add the tokens to their sequences, in one batch. Returns the outputs that are wanted.

        `upcoming` is how many more tokens these sequences are about to read.
        """
        self.last_decoder = self.pointer
        rows = [row for row, entry in enumerate(entries) if entry.wanted]
        if not 0 < len(entries) <= self.batch_size or len(rows) > self.max_outputs:
            raise ValueError(
                f"a batch holds 1 to {self.batch_size} tokens, and {self.max_outputs} outputs"
            )
        self._run(entries)
        states: dict[int, NDArray[np.float32]] = {}
        if tapped := [row for row in rows if entries[row].tapped]:
            wanted = {entries[row].only_layer for row in tapped}
            copied = [n for n in range(self.model.layer_count) if n in wanted or None in wanted]
            llama.llama_synchronize(self.pointer)
            layers = self._tap.read(tapped, rows, len(entries), copied)
            states = dict(zip(tapped, layers, strict=True))
        return [Output(row, states.get(row, _NOT_TAPPED)) for row in rows]

    def logits(self, row: int) -> NDArray[np.float32]:
        """A view of a row of llama.cpp's own logits, which the next decode overwrites."""
        pointer = llama.llama_get_logits_ith(self.last_decoder, row)
        # Not np.ctypeslib.as_array, which takes 0.2 ms: 2% of a small model's token.
        values = self._logits_row.from_address(ctypes.addressof(pointer.contents))
        return np.frombuffer(memoryview(values), np.float32)

    def _open(self) -> bool:
        take_errors()
        self._params.n_ctx = self.window
        self._params.flash_attn_type = (
            llama.LLAMA_FLASH_ATTN_TYPE_AUTO
            if self.flash_attention
            else llama.LLAMA_FLASH_ATTN_TYPE_DISABLED
        )
        # On an id that is never decoded, since a sequence with a sampler gets no logits.
        self._tap = LayerTap(self.model.layer_count, self.model.width)
        sampler = llama.llama_sampler_seq_config(
            self.spare_id, ctypes.cast(self._tap.sampler, ctypes.c_void_p)
        )
        self._params.samplers, self._params.n_samplers = ctypes.pointer(sampler), 1
        self.pointer = llama.llama_init_from_model(self.model.pointer, self._params)
        self.last_decoder = self.pointer  # the llama.cpp context that holds the newest logits
        self.memory = self.pointer and llama.llama_get_memory(self.pointer)
        return bool(self.pointer)

    def _free(self) -> None:
        llama.llama_free(self.pointer)
        self._tap.close()

    def _reusable(self, sequence: Sequence, tokens: list[int]) -> int:
        length = shared_length(sequence.tokens, tokens)
        if length == len(sequence.tokens):
            return length
        if not self.model.can_rewind:
            return 0
        # A sliding-window cache recycles old cells, which an earlier position would need again.
        oldest = llama.llama_memory_seq_pos_min(self.memory, sequence.id)
        return length if oldest <= max(0, length - self.model.sliding_window) else 0

    def _run(self, entries: list[BatchToken]) -> None:
        if self.cancelled():
            raise DecodeCancelledError
        batch = self._batch
        batch.n_tokens = len(entries)
        positions = {entry.sequence: len(entry.sequence.tokens) for entry in entries}
        for index, (sequence, token, wanted, *_) in enumerate(entries):
            batch.token[index] = token
            batch.pos[index] = positions[sequence]
            batch.n_seq_id[index] = 1
            batch.seq_id[index][0] = sequence.id
            batch.logits[index] = wanted
            positions[sequence] += 1
        brief = len(entries) <= _UNINTERRUPTED_TOKENS
        abort = self._no_abort_callback if brief else self._abort_callback
        llama.llama_set_abort_callback(self.pointer, abort, None)
        take_errors()
        status = llama.llama_decode(self.pointer, batch)
        if status != 0:
            raise self._decode_failure(status)
        for entry in entries:
            entry.sequence.tokens.append(entry.token)

    def _decode_failure(self, status: int) -> Exception:
        if status == _NO_ROOM:
            return CacheFullError()
        # llama.cpp takes a failed batch out of an attention cache. A recurrent state is left
        # half written, perhaps another sequence's, as states are moved inside the graph.
        if not self.model.can_rewind:
            llama.llama_memory_clear(self.memory, True)
            for sequence in self.sequences:
                sequence.tokens.clear()
        if status == _ABORTED:
            return DecodeCancelledError()
        cause = next(iter(take_errors()), f"status {status}")
        return DecodeFailedError(f"llama.cpp could not run the model ({cause})")
