"""A sequence's share of the cache, in a file. Only the same model and llama.cpp can read it."""

import ctypes
import os
from pathlib import Path

import numpy as np

from gguf_bridge.context import Context, Sequence
from gguf_bridge.native import llama


def snapshot_size(context: Context, sequence: Sequence) -> int:
    return int(llama.llama_state_seq_get_size(context.pointer, sequence.id))


def save_snapshot(context: Context, sequence: Sequence, path: Path) -> bool:
    context.prepare_for_snapshot(len(sequence.tokens))
    tokens = (llama.llama_token * len(sequence.tokens))(*sequence.tokens)
    arguments = (os.fsencode(path), sequence.id, tokens, len(tokens))
    return bool(llama.llama_state_seq_save_file(context.pointer, *arguments))


def snapshot_tokens(path: Path, limit: int) -> list[int]:
    """They follow a magic number, a version and their count. Empty if there are too many."""
    with path.open("rb") as file:
        words = np.fromfile(file, np.uint32, 3 + limit)
    if len(words) < 3 or words[2] > limit:
        return []
    return [int(token) for token in words[3 : 3 + words[2]]]


def restore_snapshot(context: Context, path: Path) -> Sequence:
    """Into an empty context. If llama.cpp refuses the file, the sequence is empty too."""
    context.prepare_for_snapshot(len(snapshot_tokens(path, context.model.window)))
    sequence = context.fork()
    tokens, count = (llama.llama_token * context.model.window)(), ctypes.c_size_t()
    arguments = (os.fsencode(path), sequence.id, tokens, len(tokens), ctypes.byref(count))
    if llama.llama_state_seq_load_file(context.pointer, *arguments):
        sequence.tokens = tokens[: count.value]
    else:
        llama.llama_memory_clear(llama.llama_get_memory(context.pointer), True)
    return sequence
