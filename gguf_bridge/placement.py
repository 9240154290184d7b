"""How many layers go to the GPU, and how wide the window is, for the memory that is free."""

from collections import Counter
from dataclasses import dataclass, replace

from gguf_bridge.devices import Gpu
from gguf_bridge.errors import OutOfMemoryError
from gguf_bridge.gguf_file import GGUFFile

SMALLEST_WINDOW = 1024
GPU_BATCH = 512
WAYS_TO_SHRINK = "Close other programs, lower --window, or choose a smaller model."
# On each GPU, for the compute graph, the driver's own pools and the desktop.
_GPU_RESERVE = 600e6


@dataclass(frozen=True)
class Placement:
    """llama.cpp counts the output head as a layer, and offloads from the top down."""

    window: int
    gpu_layers: int = 0

    def smaller(self) -> "Placement | None":
        """What to try after an allocation has failed."""
        if self.gpu_layers:
            return replace(self, gpu_layers=self.gpu_layers * 2 // 3)
        return self.narrower()

    def narrower(self) -> "Placement | None":
        if self.window <= SMALLEST_WINDOW:
            return None
        return replace(self, window=max(SMALLEST_WINDOW, self.window // 2))


def offloadable_layers(file: GGUFFile) -> int:
    return len(_layer_bytes(file, 0))


def estimate(
    file: GGUFFile, window: int, gpu_layers: int | None, gpus: list[Gpu], host_free: float
) -> Placement:
    """The GPU takes the layers that fit, or `gpu_layers`; the window narrows until the rest fit."""
    room = sum(max(0, gpu.free_bytes - _GPU_RESERVE) for gpu in gpus)
    kept = GPU_BATCH * file.number("embedding_length") * 4  # each layer's output, for the tap
    placement = Placement(window)
    while True:
        layers = _layer_bytes(file, placement.window)
        count = max(n for n in range(len(layers) + 1) if sum(layers[:n]) + n * kept <= room)
        if gpus and gpu_layers is not None:
            count = min(gpu_layers, len(layers))
        needed = file.weight_bytes + placement.window * cache_bytes_per_token(file)
        if not any(gpu.shares_memory for gpu in gpus):
            needed -= sum(layers[:count])
        if needed <= host_free:
            return replace(placement, gpu_layers=count)
        if (narrower := placement.narrower()) is None:
            raise OutOfMemoryError(
                f"There is not enough memory for {file.path}: with a {placement.window:,}-token "
                f"window it needs about {needed / 1e9:.1f} GB, and {host_free / 1e9:.1f} GB is "
                f"free. {WAYS_TO_SHRINK}"
            )
        placement = narrower


def _layer_bytes(file: GGUFFile, window: int) -> list[float]:
    """Weights and cache of each layer, in the order in which they are offloaded."""
    blocks: Counter[int] = Counter()
    for name, tensor in file.tensors.items():
        kind, number, *_ = *name.split("."), ""
        if kind == "blk" and number.isdecimal():
            blocks[int(number)] += tensor.size
    head = file.tensors.get("output.weight") or file.tensors.get("token_embd.weight")
    cache = window * cache_bytes_per_token(file) / max(1, len(blocks))
    return [head.size if head else 0, *(blocks[n] + cache for n in sorted(blocks, reverse=True))]


def cache_bytes_per_token(file: GGUFFile) -> float:
    """Keys and values at 16 bits. The fixed states of recurrent layers are not counted."""
    heads = file.number("attention.head_count")
    if not heads:
        return 0
    head_size = file.number("attention.key_length", file.number("embedding_length") / heads)
    attending = file.number("block_count") / (file.number("full_attention_interval") or 1)
    return attending * file.number("attention.head_count_kv", heads) * head_size * 2 * 2
