"""Takes a context's `cb_eval` callback out, and puts it back.

While it is set, llama.cpp calls it for every node of every graph, and a GPU loses its shortcuts.
llama.cpp has no setter, so this finds the callback's own address among the context's first fields
and writes there. If it is not found exactly once, it stays set, which is only slower.
"""

import ctypes
from typing import Any

from gguf_bridge.native import llama

# `llama_context` begins with its `llama_cparams`, and is far longer than this.
_WORDS_SEARCHED = 48


class EvalHook:
    def __init__(self, context: int, callback: Any) -> None:
        self._context = context
        self._address = ctypes.cast(callback, ctypes.c_void_p).value
        self._words = (ctypes.c_void_p * _WORDS_SEARCHED).from_address(context)
        slots = [index for index, word in enumerate(self._words) if word == self._address]
        self._slot = slots[0] if len(slots) == 1 else None

    def switch(self, *, on: bool, rebuild: bool) -> None:
        """llama.cpp reads it when it builds a graph; `rebuild` keeps the last from being reused."""
        if self._slot is not None:
            self._words[self._slot] = self._address if on else None
            if rebuild:  # sets what is set already, and has the graph built again for it
                llama.llama_set_embeddings_layer_inp(self._context, 0, False)
