"""The attention that a text's last token pays to the tokens before it."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gguf_bridge.context import BatchToken, Context
from gguf_bridge.errors import BridgeError
from gguf_bridge.model import Weights
from gguf_bridge.native import ggml_base, llama
from gguf_bridge.options import Tuning


class AttentionReader:
    """Has a context of its own: flash attention never forms the weights, and they are indexed by
    cache cell, which is the token's position only while the cache holds one sequence.
    """

    def __init__(self, model: Weights, tuning: Tuning) -> None:
        self._head_count: int = llama.llama_model_n_head(model.pointer)
        self._layers: list[NDArray[np.float32]] | None = None
        self._callback = llama.ggml_backend_sched_eval_callback(self._on_node)
        self.context = Context(model, 2, replace(tuning, flash_attention=False), self._callback)

    def read(self, tokens: list[int]) -> NDArray[np.float32]:
        """A row for each head of each layer that attends, and a column for each token."""
        context = self.context
        sequence = context.branch(tokens[:-1])
        for other in [s for s in context.sequences if s is not sequence]:
            context.drop(other)
        while rest := tokens[len(sequence.tokens) : -1]:
            context.decode([BatchToken(sequence, token) for token in rest[: context.batch_size]])
        layers: list[NDArray[np.float32]] = []
        self._layers = layers
        try:
            context.decode([BatchToken(sequence, tokens[-1], wanted=True)])
        finally:
            self._layers = None
        if not layers or any(layer[:, len(tokens) :].any() for layer in layers):
            raise BridgeError("llama.cpp does not expose this model's attention. Leave out csl.")
        return np.concatenate([layer[:, : len(tokens)] for layer in layers])

    def _on_node(self, tensor: int, asking: bool, _data: int | None) -> bool:
        if self._layers is None:
            return False
        if asking:
            return bool(ggml_base.ggml_get_name(tensor).startswith(b"kq_soft_max-"))
        weights = np.empty(ggml_base.ggml_nbytes(tensor) // 4, np.float32)
        ggml_base.ggml_backend_tensor_get(tensor, weights.ctypes.data, 0, weights.nbytes)
        if self._head_count and weights.size % self._head_count == 0:
            self._layers.append(weights.reshape(self._head_count, -1))
        return True
