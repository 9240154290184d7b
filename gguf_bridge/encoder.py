"""A BERT or RoBERTa encoder on the CPU: text in, and a state for each token out."""

import ctypes
import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from gguf_bridge.errors import BridgeError
from gguf_bridge.host import default_threads
from gguf_bridge.native import llama, take_errors

ENCODER_FILE, TOKENIZER_FILE = "encoder.gguf", "tokenizer.json"
WORDS_FILE, TYPES_FILE, HEAD_FILE = "words.npy", "types.npy", "head.npz"


class Encoder:
    """Use from one thread. It reads the first `max_tokens` of a text, or of a pair of texts."""

    def __init__(self, folder: Path, max_tokens: int) -> None:
        try:
            self._tokenizer = Tokenizer.from_buffer((folder / TOKENIZER_FILE).read_bytes())
            self._words = np.load(folder / WORDS_FILE, mmap_mode="r")
            self._types = np.load(folder / TYPES_FILE)
            with np.load(folder / HEAD_FILE) as head:
                self._head = dict(head)
        except Exception as error:  # each reader has errors of its own for a damaged file
            raise BridgeError(f"Cannot read {folder} ({error}).") from error
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(max_tokens)
        self._tokenizer.encode_special_tokens = True  # so "[SEP]" in a text is five characters

        weights = llama.llama_model_default_params()
        weights.n_gpu_layers = 0
        self._no_devices = (ctypes.c_void_p * 1)()
        weights.devices = ctypes.addressof(self._no_devices)
        params = llama.llama_context_default_params()
        params.n_ctx = params.n_batch = params.n_ubatch = max_tokens
        params.n_threads = params.n_threads_batch = default_threads()
        params.embeddings, params.pooling_type = True, llama.LLAMA_POOLING_TYPE_NONE
        params.flash_attn_type = llama.LLAMA_FLASH_ATTN_TYPE_ENABLED  # up to twice as fast
        take_errors()
        model = llama.llama_model_load_from_file(os.fsencode(folder / ENCODER_FILE), weights)
        self._context = model and llama.llama_init_from_model(model, params)
        if not self._context:
            raise BridgeError(f"Cannot load {folder} ({_cause()}).")
        self._batch = llama.llama_batch_init(max_tokens, self._words.shape[1], 1)

    def tokenize(self, text: str, pair: str | None = None) -> Encoding:
        return self._tokenizer.encode(text, pair)

    def states(self, tokens: Encoding) -> NDArray[np.float32]:
        batch = self._batch
        batch.n_tokens = len(tokens)
        rows = np.ctypeslib.as_array(batch.embd, (len(tokens), self._words.shape[1]))
        rows[:] = self._words[tokens.ids] + self._types[tokens.type_ids]
        for index in range(len(tokens)):
            batch.pos[index], batch.seq_id[index][0] = index, 0
            batch.n_seq_id[index] = batch.logits[index] = 1
        take_errors()
        if llama.llama_encode(self._context, batch) != 0:
            raise BridgeError(f"llama.cpp could not run a helper model ({_cause()}).")
        return np.ctypeslib.as_array(llama.llama_get_embeddings(self._context), rows.shape).copy()

    def linear(self, layer: str, states: NDArray[np.float32]) -> NDArray[np.float32]:
        """Apply a layer of the head, by its name in the checkpoint."""
        weight: NDArray[np.float32] = self._head[f"{layer}.weight"]
        bias: NDArray[np.float32] = self._head[f"{layer}.bias"]
        return states @ weight.T + bias


def _cause() -> str:
    return next(iter(take_errors()), "llama.cpp gave no reason")
