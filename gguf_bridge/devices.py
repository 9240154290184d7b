"""The GPUs that this build of llama.cpp can use."""

import ctypes
from dataclasses import dataclass

from gguf_bridge.native import ggml, ggml_base

_DEDICATED, _INTEGRATED = 1, 2
_BACKEND_NAMES = {"MTL": "Metal"}


@dataclass(frozen=True)
class Gpu:
    backend: str
    description: str
    free_bytes: int
    shares_memory: bool
    pointer: int = 0


def gpus() -> list[Gpu]:
    """One backend's dedicated GPUs, or else its integrated ones. Two backends may see one card."""
    devices = [ggml.ggml_backend_dev_get(index) for index in range(ggml.ggml_backend_dev_count())]
    for kind in (_DEDICATED, _INTEGRATED):
        if found := [
            _describe(d, kind) for d in devices if ggml_base.ggml_backend_dev_type(d) == kind
        ]:
            return [gpu for gpu in found if gpu.backend == found[0].backend]
    return []


def _describe(device: int, kind: int) -> Gpu:
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    ggml_base.ggml_backend_dev_memory(device, ctypes.byref(free), ctypes.byref(total))
    registry = ggml_base.ggml_backend_dev_backend_reg(device)
    name = ggml_base.ggml_backend_reg_name(registry).decode().partition("[")[0]
    return Gpu(
        _BACKEND_NAMES.get(name, name),
        ggml_base.ggml_backend_dev_description(device).decode(errors="replace"),
        free.value,
        shares_memory=kind == _INTEGRATED or name == "MTL",
        pointer=device,
    )
