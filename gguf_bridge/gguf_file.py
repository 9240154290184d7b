"""Metadata and single tensor rows of a GGUF file, through ggml's C reader."""

import ctypes
import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gguf_bridge.errors import BridgeError, HeadError
from gguf_bridge.native import GGUFInitParams, ggml_base, take_errors
from gguf_bridge.shards import shard_paths

_F32 = 0
_STRING, _ARRAY = 8, 9
_SCALARS: dict[int, Any] = {
    0: ctypes.c_uint8,
    1: ctypes.c_int8,
    2: ctypes.c_uint16,
    3: ctypes.c_int16,
    4: ctypes.c_uint32,
    5: ctypes.c_int32,
    6: ctypes.c_float,
    7: ctypes.c_bool,
    10: ctypes.c_uint64,
    11: ctypes.c_int64,
    12: ctypes.c_double,
}


@dataclass(frozen=True)
class Tensor:
    """Where a tensor lies in a file."""

    path: Path
    offset: int
    size: int
    type: int
    width: int

    def rows(self, indices: Sequence[int]) -> NDArray[np.float32]:
        """The given rows, dequantized."""
        row_size = ggml_base.ggml_row_size(self.type, self.width)
        traits = ggml_base.ggml_get_type_traits(self.type).contents
        rows = np.empty((len(indices), self.width), np.float32)
        with self.path.open("rb") as file:
            for row, index in zip(rows, indices, strict=True):
                file.seek(self.offset + index * row_size)
                data = file.read(row_size)
                if self.type == _F32:
                    row[:] = np.frombuffer(data, np.float32)
                elif traits.to_float:
                    traits.to_float(data, row.ctypes.data, self.width)
                else:
                    raise HeadError(f"its {traits.type_name.decode()} weights cannot be decoded")
        return rows


class GGUFFile:
    """The headers of a model file, or of all its parts.

    A head count that is given for each layer is read as its mean; other arrays are left out.
    """

    def __init__(self, path: Path) -> None:
        self.paths = shard_paths(path)
        self.path = self.paths[0]
        self.metadata: dict[str, str | float] = {}
        self.tensors: dict[str, Tensor] = {}
        for part in self.paths:
            self._check_present(part)
            self._read_header(part)
        self.architecture = str(self.metadata.get("general.architecture", ""))
        self.weight_bytes = sum(tensor.size for tensor in self.tensors.values())

    def number(self, key: str, default: float = 0) -> float:
        """The value of `<architecture>.<key>`."""
        value = self.metadata.get(f"{self.architecture}.{key}", default)
        return default if isinstance(value, str) else value

    def norms_digest(self) -> str:
        """Quantizing leaves the norms' weights as they are, and training them does not."""
        content = hashlib.sha256()
        for name, tensor in sorted(self.tensors.items()):
            if name.endswith("norm.weight") and tensor.type == _F32:
                # A file may have been made by way of half precision.
                content.update(tensor.rows([0]).clip(-6e4, 6e4).astype(np.float16).tobytes())
        return content.hexdigest()[:12]

    def _check_present(self, part: Path) -> None:
        try:
            with part.open("rb") as file:
                magic = file.read(4)
        except OSError as error:
            way_out = (
                f"This model has {len(self.paths)} parts; put them all in one folder."
                if len(self.paths) > 1
                else "Check the path and its permissions."
            )
            raise BridgeError(f"Cannot read {part}: {error.strerror}. {way_out}") from error
        if magic != b"GGUF":
            raise BridgeError(
                f"{part} is not a GGUF file. Choose a .gguf model, or download this one again."
            )

    def _read_header(self, part: Path) -> None:
        take_errors()
        header = ggml_base.gguf_init_from_file(os.fsencode(part), GGUFInitParams(True, None))
        if not header:
            detail = "".join(f" ({line})" for line in take_errors()[:1])
            raise BridgeError(f"{part} is truncated or damaged{detail}. Download it again.")
        try:
            self.metadata = _read_metadata(header) | self.metadata
            tensors = _read_tensors(header, part)
        finally:
            ggml_base.gguf_free(header)
        expected = max((tensor.offset + tensor.size for tensor in tensors.values()), default=0)
        actual = part.stat().st_size
        if actual < expected:
            raise BridgeError(
                f"{part} is truncated: it has {actual:,} of {expected:,} bytes. Download it again."
            )
        self.tensors |= tensors


def _read_metadata(header: int) -> dict[str, str | float]:
    metadata: dict[str, str | float] = {}
    for index in range(ggml_base.gguf_get_n_kv(header)):
        key = ggml_base.gguf_get_key(header, index).decode(errors="replace")
        kind = ggml_base.gguf_get_kv_type(header, index)
        if kind == _STRING:
            metadata[key] = ggml_base.gguf_get_val_str(header, index).decode(errors="replace")
        elif kind in _SCALARS:
            address = ggml_base.gguf_get_val_data(header, index)
            metadata[key] = _SCALARS[kind].from_address(address).value
        elif kind == _ARRAY and ".attention.head_count" in key:
            scalar = _SCALARS.get(ggml_base.gguf_get_arr_type(header, index))
            if scalar and (count := ggml_base.gguf_get_arr_n(header, index)):
                address = ggml_base.gguf_get_arr_data(header, index)
                metadata[key] = sum((scalar * count).from_address(address)) / count
    return metadata


def _read_tensors(header: int, path: Path) -> dict[str, Tensor]:
    start = ggml_base.gguf_get_data_offset(header)
    return {
        ggml_base.gguf_get_tensor_name(header, index).decode(errors="replace"): Tensor(
            path=path,
            offset=start + ggml_base.gguf_get_tensor_offset(header, index),
            size=ggml_base.gguf_get_tensor_size(header, index),
            type=ggml_base.gguf_get_tensor_type(header, index),
            width=ggml_base.gguf_get_tensor_ne(header, index)[0],
        )
        for index in range(ggml_base.gguf_get_n_tensors(header))
    }
