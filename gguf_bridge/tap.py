"""Copies each layer's output out of llama.cpp's compute graph."""

import ctypes
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gguf_bridge.native import ggml_base, llama


class LayerTap:
    """Has llama.cpp keep each `l_out-N` until the next decode, so that rows can be read from it.

    It is a backend sampler that adds nothing: such a one is shown each graph once, as that is
    built. The other way in, `cb_eval`, is asked about every node at every token.
    """

    def __init__(self, layer_count: int, width: int) -> None:
        self._names = [f"l_out-{layer}".encode() for layer in range(layer_count)]
        self._width = width
        self._tensors: list[int | None] = []
        self._interface = llama.llama_sampler_i(
            backend_init=llama.llama_sampler_i_backend_init(lambda *_: True),
            backend_apply=llama.llama_sampler_i_backend_apply(self._on_graph),
        )
        self.sampler = llama.llama_sampler_chain_init(llama.llama_sampler_chain_default_params())
        stage = llama.llama_sampler_init(ctypes.byref(self._interface), None)
        llama.llama_sampler_chain_add(self.sampler, stage)

    def close(self) -> None:
        """After the one llama.cpp context that it served."""
        llama.llama_sampler_free(self.sampler)

    def read(
        self, tapped: list[int], outputs: list[int], token_count: int, layers: Iterable[int]
    ) -> NDArray[np.float32]:
        """From a finished decode: `tapped` by layers by width, and NaN but for these `layers`.

        `outputs` are the places in the batch of all the tokens that asked for logits.
        """
        states = np.full((len(tapped), len(self._names), self._width), np.nan, np.float32)
        size = states[0, 0].nbytes

        def row_count(layer: int) -> float:
            tensor = self._tensors[layer]
            return float(ggml_base.ggml_nbytes(tensor) / size) if tensor else 0

        if row_count(0) != token_count:  # the batch was split, and only its last part is left
            return states
        # Most architectures compute their last layer for the outputs alone.
        rows: dict[float, list[int]] = {len(outputs): list(map(outputs.index, tapped))}
        rows[token_count] = tapped
        for layer in layers:
            for state, row in zip(states[:, layer], rows.get(row_count(layer), []), strict=False):
                address = state.ctypes.data
                ggml_base.ggml_backend_tensor_get(self._tensors[layer], address, row * size, size)
        return states

    def _on_graph(self, _sampler: object, _context: int, graph: int, data: Any) -> None:
        # Every graph is marked, since llama.cpp reuses both graphs and their plans of memory.
        self._tensors = [ggml_base.ggml_graph_get_tensor(graph, name) for name in self._names]
        for tensor in filter(None, self._tensors):
            ggml_base.ggml_set_output(tensor)
        data.contents.logits = None  # or the graph would copy them
