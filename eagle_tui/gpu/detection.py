"""The GPU as the system reports it. A CPU build of llama.cpp cannot see one."""

import os
import platform
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

BUILDS = ("vulkan", "cu124", "cu130", "rocm72", "hip-radeon", "metal")
_CUDA_BUILDS = {"13": "cu130", "12": "cu124"}
# By PCI vendor, the likeliest to be fast first.
_MAKERS = {"0x10de": "NVIDIA", "0x1002": "AMD", "0x8086": "Intel"}
_DEVICES = Path("/sys/class/drm")
# A card without a screen, or in a container, may be known to NVIDIA's driver alone.
_NVIDIA_DEVICES = Path("/proc/driver/nvidia/gpus")


class FoundGpu(NamedTuple):
    description: str
    build: str

    @property
    def builds(self) -> tuple[str, ...]:
        """In the order to try. A CUDA wheel may not suit the processor, or an older card."""
        return (self.build, "vulkan") if self.build in _CUDA_BUILDS.values() else (self.build,)


def find_gpu() -> FoundGpu | None:
    """With the build that suits it. Vulkan needs nothing but the driver."""
    if sys.platform == "darwin":
        return FoundGpu("an Apple GPU", "metal") if platform.machine() == "arm64" else None
    makers = _makers()
    if "NVIDIA" in makers:
        return FoundGpu("an NVIDIA GPU", _cuda_build() or "vulkan")
    return FoundGpu(f"an {makers[0]} GPU" if makers[0] else "a GPU", "vulkan") if makers else None


def _makers() -> list[str]:
    """Windows is asked only for the libraries that a driver installs, so a maker may be empty."""
    if sys.platform == "win32":
        system = Path(os.environ.get("SYSTEMROOT", r"C:\Windows"), "System32")
        drivers = {"nvcuda.dll": "NVIDIA", "vulkan-1.dll": ""}
        return [maker for library, maker in drivers.items() if (system / library).exists()]
    vendors = {"0x10de" for _ in _NVIDIA_DEVICES.glob("*")}
    for path in _DEVICES.glob("renderD*/device/vendor"):
        with suppress(OSError):
            vendors.add(path.read_text().strip())
    return [maker for vendor, maker in _MAKERS.items() if vendor in vendors]


def _cuda_build() -> str | None:
    """The CUDA wheels need the toolkit's own libraries."""
    toolkit = Path(os.environ.get("CUDA_PATH") or "/usr/local/cuda")
    for major, build in _CUDA_BUILDS.items():
        dll = f"cudart64_{major}.dll"
        libraries = (f"lib64/libcudart.so.{major}", f"bin/{dll}", f"bin/x64/{dll}")
        if any(os.path.exists(toolkit / library) for library in libraries):
            return build
    return None
