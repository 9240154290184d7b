"""A llama.cpp context: sequences that share one attention cache, and decoding into them."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from gguf_bridge.devices import default_threads
from gguf_bridge.errors import BridgeError, CacheFullError, DecodeCancelledError
from gguf_bridge.model import Model
from gguf_bridge.native import llama, take_errors
from gguf_bridge.tap import LayerTap

# A cancel is noticed between graph nodes, and a node's time grows with the batch.
BATCH_SIZE = 256
_NO_ROOM, _ABORTED = 1, 2


@dataclass(eq=False)
class Sequence:
    """A run of tokens that the cache holds."""

    id: int
    tokens: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class Tapped:
    """A token's row of logits, and its state after every layer: NaN where none is exposed."""

    row: int
    states: NDArray[np.float32]


def shared_length(first: list[int], second: list[int]) -> int:
    """The length of the common prefix."""
    pairs = enumerate(zip(first, second, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(first), len(second)))


class Context:
    """Use from one thread. While `cancelled()` is true, decoding stops."""

    def __init__(
        self,
        model: Model,
        max_sequences: int,
        threads: int | None = None,
        attention_callback: object = None,
    ) -> None:
        self.model = model
        self.cancelled: Callable[[], bool] = lambda: False
        self.sequences: list[Sequence] = []
        self._max_sequences = max_sequences
        self._tap = LayerTap(model.layer_count, model.width)
        self._abort_callback = llama.ggml_abort_callback(lambda _data: self.cancelled())
        self._no_abort_callback = llama.ggml_abort_callback()

        params = llama.llama_context_default_params()
        params.n_ctx = model.window
        params.n_batch = params.n_ubatch = BATCH_SIZE
        params.n_seq_max = max_sequences
        params.n_threads = params.n_threads_batch = threads or default_threads()
        params.kv_unified = True  # a fork then shares its source's cells, and costs nothing
        params.cb_eval = attention_callback or self._tap.callback
        if attention_callback:
            params.flash_attn_type = llama.LLAMA_FLASH_ATTN_TYPE_DISABLED
        take_errors()
        self.pointer = llama.llama_init_from_model(model.pointer, params)
        if not self.pointer:
            raise model.load_failure()
        self._memory = llama.llama_get_memory(self.pointer)
        self._batch = llama.llama_batch_init(BATCH_SIZE, 0, 1)
        self.batch_size: int = llama.llama_n_batch(self.pointer)
        if not self._memory:
            self.close()
            raise BridgeError(f"{model.file.path} cannot generate text. Choose an instruct model.")

    def close(self) -> None:
        llama.llama_batch_free(self._batch)
        llama.llama_free(self.pointer)

    @property
    def free_sequences(self) -> int:
        return self._max_sequences - len(self.sequences)

    def fork(self, source: Sequence | None = None) -> Sequence:
        """A copy of `source`, or an empty sequence."""
        free = set(range(self._max_sequences)) - {sequence.id for sequence in self.sequences}
        sequence = Sequence(min(free))
        if source is not None and source.tokens:
            llama.llama_memory_seq_cp(self._memory, source.id, sequence.id, -1, -1)
            sequence.tokens = list(source.tokens)
        self.sequences.append(sequence)
        return sequence

    def branch(self, tokens: list[int]) -> Sequence:
        """A new sequence holding the longest prefix of `tokens` that needs no decoding."""
        source = max(self.sequences, key=lambda s: self._reusable(s, tokens), default=None)
        length = self._reusable(source, tokens) if source else 0
        sequence = self.fork(source if length else None)
        if length < len(sequence.tokens):
            if not llama.llama_memory_seq_rm(self._memory, sequence.id, length, -1):
                self.drop(sequence)
                return self.fork()
            del sequence.tokens[length:]
        return sequence

    def drop(self, sequence: Sequence) -> None:
        llama.llama_memory_seq_rm(self._memory, sequence.id, -1, -1)
        self.sequences.remove(sequence)

    def extend(self, sequence: Sequence, tokens: list[int]) -> None:
        """Decode at most `batch_size` tokens. Logits row -1 is then the last token's."""
        last = len(tokens) - 1
        self._decode([(sequence, token, index == last) for index, token in enumerate(tokens)])

    def step(self, tokens: list[tuple[Sequence, int]]) -> None:
        """Decode one token for each sequence, in one batch. Logits row i is then the i-th's."""
        self._decode([(sequence, token, True) for sequence, token in tokens])

    def tap(self, pieces: list[tuple[Sequence, list[int]]]) -> list[Tapped]:
        """Decode the pieces in one batch, and return what the last token of each gave."""
        entries = [
            (sequence, token, index == len(tokens) - 1)
            for sequence, tokens in pieces
            for index, token in enumerate(tokens)
        ]
        rows = [row for row, (_, _, is_last) in enumerate(entries) if is_last]
        with self._tap.armed(rows, len(entries)) as states:
            self._decode(entries)
        return [Tapped(*output) for output in zip(rows, states, strict=True)]

    def logits(self, row: int) -> NDArray[np.float32]:
        """A view of a row of llama.cpp's own logits, which the next decode overwrites."""
        pointer = llama.llama_get_logits_ith(self.pointer, row)
        return np.ctypeslib.as_array(pointer, (self.model.vocabulary.size,))

    def _reusable(self, sequence: Sequence, tokens: list[int]) -> int:
        length = shared_length(sequence.tokens, tokens)
        if length == len(sequence.tokens):
            return length
        if not self.model.can_rewind:
            return 0
        # A sliding-window cache recycles old cells, which an earlier position would need again.
        oldest = llama.llama_memory_seq_pos_min(self._memory, sequence.id)
        return length if oldest <= max(0, length - self.model.sliding_window) else 0

    def _decode(self, entries: list[tuple[Sequence, int, bool]]) -> None:
        if not 0 < len(entries) <= self.batch_size:
            raise ValueError(f"a batch holds 1 to {self.batch_size} tokens, not {len(entries)}")
        if self.cancelled():
            raise DecodeCancelledError
        batch = self._batch
        batch.n_tokens = len(entries)
        positions = {sequence: len(sequence.tokens) for sequence, _, _ in entries}
        for index, (sequence, token, wants_logits) in enumerate(entries):
            batch.token[index] = token
            batch.pos[index] = positions[sequence]
            batch.n_seq_id[index] = 1
            batch.seq_id[index][0] = sequence.id
            batch.logits[index] = wants_logits
            positions[sequence] += 1
        # The abort callback costs a Python call for each node; one token is over soon anyway.
        abort = self._abort_callback if len(entries) > 1 else self._no_abort_callback
        llama.llama_set_abort_callback(self.pointer, abort, None)
        take_errors()
        status = llama.llama_decode(self.pointer, batch)
        if status != 0:
            raise self._decode_failure(status)
        for sequence, token, _ in entries:
            sequence.tokens.append(token)

    def _decode_failure(self, status: int) -> BridgeError:
        if status == _NO_ROOM:
            return CacheFullError("The model's window is full. Raise --window.")
        # llama.cpp takes a failed batch out of an attention cache. A recurrent state is left
        # half written, perhaps another sequence's, as states are moved inside the graph.
        if not self.model.can_rewind:
            llama.llama_memory_clear(self._memory, True)
            for sequence in self.sequences:
                sequence.tokens.clear()
        if status == _ABORTED:
            return DecodeCancelledError()
        cause = next(iter(take_errors()), f"status {status}")
        return BridgeError(f"llama.cpp could not run the model ({cause}). Try a smaller --window.")
