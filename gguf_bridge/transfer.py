"""Copies part of a sequence from one context's attention cache to another's."""

import ctypes
import struct
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from gguf_bridge.context import Context, Sequence
from gguf_bridge.errors import CacheFullError
from gguf_bridge.native import llama

_TOKENS_AT_A_TIME = 64  # which keeps the copy in passing to a few megabytes
_F16 = 1
# The parts of llama.cpp's saved state. A cell is followed by the ids of its sequences.
_PREAMBLE, _CELL, _LAYOUT = struct.Struct("<4xI"), struct.Struct("<4xI"), struct.Struct("<4I")
_SEQUENCE_HEADER_BYTES = 8
_BY_TOKEN, _BY_CHANNEL = struct.Struct("<iQ"), struct.Struct("<iII")

State = NDArray[np.uint8]


def catch_up(target: Context, behind: Sequence, source: Context, ahead: Sequence) -> None:
    """Give `behind` the rest of `ahead`, which it is a beginning of. Both need a spare sequence."""
    for start in range(len(behind.tokens), len(ahead.tokens), _TOKENS_AT_A_TIME):
        tokens = ahead.tokens[start : start + _TOKENS_AT_A_TIME]
        state = _export(source, ahead, start, start + len(tokens))
        if source.flash_attention != target.flash_attention:
            _transpose_values(state)
        # Setting a state replaces a whole sequence, whereas copying one adds to it.
        data = _bytes_of(state)
        if not llama.llama_state_seq_set_data(target.pointer, data, len(state), target.spare_id):
            raise CacheFullError
        llama.llama_memory_seq_cp(target.memory, target.spare_id, behind.id, -1, -1)
        llama.llama_memory_seq_rm(target.memory, target.spare_id, -1, -1)
        behind.tokens += tokens


def export_all(context: Context) -> State:
    state = np.empty(llama.llama_state_get_size(context.pointer), np.uint8)
    llama.llama_state_get_data(context.pointer, _bytes_of(state), len(state))
    return state


def import_all(context: Context, state: State, *, had_flash_attention: bool) -> bool:
    if had_flash_attention != context.flash_attention:
        (name_bytes,) = struct.unpack_from("<I", state.data)  # it opens with the architecture
        _transpose_values(state, 4 + name_bytes)
    return bool(llama.llama_state_set_data(context.pointer, _bytes_of(state), len(state)))


def can_transpose(context: Context, sequence: Sequence) -> bool:
    """Whether this model's saved state has the usual form, with keys and values of 16 bits."""
    try:
        _transpose_values(_export(context, sequence, 0, len(sequence.tokens)))
    except (ValueError, struct.error):
        return False
    return True


def _export(context: Context, sequence: Sequence, start: int, end: int) -> State:
    llama.llama_memory_seq_cp(context.memory, sequence.id, context.spare_id, start, end)
    state = np.empty(llama.llama_state_seq_get_size(context.pointer, context.spare_id), np.uint8)
    llama.llama_state_seq_get_data(context.pointer, _bytes_of(state), len(state), context.spare_id)
    llama.llama_memory_seq_rm(context.memory, context.spare_id, -1, -1)
    return state


def _bytes_of(state: State) -> object:
    return state.ctypes.data_as(ctypes.POINTER(ctypes.c_uint8))


def _transpose_values(state: State, start: int = _SEQUENCE_HEADER_BYTES) -> None:
    """Flash attention keeps the values token by token, and the other kind channel by channel."""
    (cells,) = _PREAMBLE.unpack_from(state.data, start)
    if not cells:
        return
    layout_at = start + _PREAMBLE.size
    for _ in range(cells):
        layout_at += _CELL.size + 4 * _CELL.unpack_from(state.data, layout_at)[0]
    by_channel, layers, *rotations = _LAYOUT.unpack_from(state.data, layout_at)
    _LAYOUT.pack_into(state.data, layout_at, not by_channel, layers, *rotations)
    blocks = list(_blocks(state, layout_at + _LAYOUT.size, cells, layers, bool(by_channel)))
    for header_at, channels, values in blocks[layers:]:
        if by_channel:
            _BY_TOKEN.pack_into(state.data, header_at, _F16, 2 * channels)
        else:
            _BY_CHANNEL.pack_into(state.data, header_at, _F16, 2, channels)
        values[:] = values.reshape(channels if by_channel else cells, -1).T.flatten()


def _blocks(
    state: State, at: int, cells: int, layers: int, by_channel: bool
) -> Iterator[tuple[int, int, NDArray[np.uint16]]]:
    """The keys of each layer, and then the values: the header's place, the channels, the data."""
    for index in range(2 * layers):
        if by_channel and index >= layers:
            kind, _, channels = _BY_CHANNEL.unpack_from(state.data, at)
        else:
            kind, row_bytes = _BY_TOKEN.unpack_from(state.data, at)
            channels = row_bytes // 2
        if kind != _F16:
            raise ValueError("not a cache of 16 bits")
        start = at + _BY_TOKEN.size
        yield at, channels, np.frombuffer(state.data, np.uint16, cells * channels, start)
        at = start + 2 * cells * channels
    if at != len(state):
        raise ValueError("more than keys and values")
