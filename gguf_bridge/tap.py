"""Copies each layer's output out of llama.cpp's compute graph."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

from gguf_bridge.native import ggml_base, llama


class LayerTap:
    """A `cb_eval` callback that, while armed, keeps some tokens' rows of `l_out-N`.

    llama.cpp has no way to take it out, so it is asked about every node of every graph.
    """

    def __init__(self, layer_count: int, width: int) -> None:
        self.callback = llama.ggml_backend_sched_eval_callback(self._on_node)
        self._layers: dict[bytes, int] = {}
        self._shape = (layer_count, width)
        self._states: NDArray[np.float32] | None = None
        self._rows_by_count: dict[int, list[int]] = {}

    @contextmanager
    def armed(
        self, tapped: list[int], outputs: list[int], token_count: int, layers: Iterable[int]
    ) -> Iterator[NDArray[np.float32]]:
        """Yield an array, `tapped` by layers by width, that the decode inside the block fills.

        `outputs` are the places in the batch of all the tokens that ask for logits. Only
        these `layers` are copied, since each interrupts the graph.
        """
        self._layers = {f"l_out-{layer}".encode(): layer for layer in layers}
        # A layer that is never copied stays NaN. That also covers an exception in the callback,
        # which ctypes swallows while the decode still reports success.
        self._states = np.full((len(tapped), *self._shape), np.nan, np.float32)
        # Most architectures compute their last layer for the outputs alone.
        self._rows_by_count = {len(outputs): list(map(outputs.index, tapped)), token_count: tapped}
        try:
            yield self._states
        finally:
            self._states = None

    def _on_node(self, tensor: int, asking: bool, _data: int | None) -> bool:
        if self._states is None:
            return False
        layer = self._layers.get(ggml_base.ggml_get_name(tensor))
        if asking:
            return layer is not None
        size = self._states[0, 0].nbytes
        rows = self._rows_by_count.get(ggml_base.ggml_nbytes(tensor) / size, [])
        for state, row in zip(self._states[:, layer], rows, strict=False):
            ggml_base.ggml_backend_tensor_get(tensor, state.ctypes.data, row * size, size)
        return True  # False would skip the rest of the graph
