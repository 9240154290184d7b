"""Loading a model where it fits, and saying what had to give way."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace

from gguf_bridge import host
from gguf_bridge.context import Context
from gguf_bridge.devices import Gpu, gpus
from gguf_bridge.errors import OutOfMemoryError
from gguf_bridge.gguf_file import GGUFFile
from gguf_bridge.model import Weights, check_is_chat_model
from gguf_bridge.native import listening
from gguf_bridge.options import Tuning
from gguf_bridge.paired import PairedContext, can_pair
from gguf_bridge.placement import GPU_BATCH, Placement, estimate, offloadable_layers
from gguf_bridge.sandbox import renderer

# llama.cpp's other warnings at a load are routine, or tell of something that it has put right.
_HARMS_ANSWERS = re.compile(r"bad special token|may be degraded|might be suboptimal")
# Q2_K and Q4_K: the types that llama.cpp repacks on x86, and also has tiled kernels for.
_TILED_UNLESS_REPACKED = (10, 12)


@dataclass(frozen=True)
class LoadResult:
    context: Context
    notices: list[str]


def load(
    file: GGUFFile,
    window: int,
    gpu_layers: int | None,
    sequences: Callable[[Weights], int],
    threads: int | None,
    on_attempt: Callable[[int], None],
    adjust: Callable[[Tuning], Tuning] = lambda usual: usual,
) -> LoadResult:
    """`on_attempt` gets the GPU layers of each try, since some drivers abort rather than fail.

    On the CPU, `adjust` may change how the model is run.
    """
    renderer.start()
    check_is_chat_model(file)
    window = min(window, int(file.number("context_length")) or window)
    if gpu_layers is None and host.is_intel_mac():  # every Apple build has Metal
        gpu_layers = 0
    devices = gpus() if gpu_layers != 0 else []
    placement = estimate(file, window, gpu_layers, devices, host.free_memory())
    logged: list[str] = []
    while True:
        on_attempt(placement.gpu_layers)
        try:
            with listening(logged.append):
                context = _open(file, placement, devices, sequences, threads, adjust)
            break
        except OutOfMemoryError:
            if (smaller := placement.smaller()) is None:
                raise
            placement = smaller

    notices = list(dict.fromkeys(_quality_notices(file, placement.window, logged)))
    layers = offloadable_layers(file)
    if placement.window < window:
        notices.append(
            f"Free memory holds a window of {placement.window:,} tokens, not {window:,}."
        )
    if placement.gpu_layers and host.is_intel_mac():
        notices.append("An Intel Mac's GPU can turn answers to nonsense. Leave out --gpu-layers.")
    if gpu_layers and not devices:
        notices.append("This build finds no GPU, so all runs on the CPU. See `eagle doctor`.")
    elif devices and placement.gpu_layers < min(gpu_layers or layers, layers):
        notices.append(
            f"{placement.gpu_layers} of {layers} layers fit on the GPU, and the rest run on the "
            "CPU. A smaller --window or model leaves room for more."
        )
    return LoadResult(context, notices)


def _quality_notices(file: GGUFFile, window: int, logged: list[str]) -> Iterator[str]:
    for line in logged:
        if "missing pre-tokenizer type" in line:
            yield (
                f"{file.path.name} does not say how to split text (tokenizer.ggml.pre), and "
                "llama.cpp warns that its answers will be worse. Get a newer GGUF file of it."
            )
        elif "Phi SWA" in line and window <= file.number("attention.sliding_window"):
            continue  # a sliding window that never slides is not missed
        elif _HARMS_ANSWERS.search(line):
            yield f"llama.cpp warns of {file.path.name}: {line.split(': ', 1)[-1]}"


def _open(
    file: GGUFFile,
    placement: Placement,
    devices: list[Gpu],
    sequences: Callable[[Weights], int],
    threads: int | None,
    adjust: Callable[[Tuning], Tuning],
) -> Context:
    with ExitStack() as on_failure:
        logged: list[str] = []
        with listening(logged.append):
            model = Weights(file, placement, devices)
        on_failure.callback(model.close)
        usual = _usual_tuning(model, logged)
        tuning = usual if model.gpu_layers else adjust(usual)
        if threads:
            tuning = replace(tuning, writing_threads=threads, reading_threads=threads)
        if (tuning.reads_unrepacked or not tuning.flash_attention) and can_pair(model):
            reading_model = model
            if tuning.reads_unrepacked:
                reading_model = Weights(file, placement, repack=False)
                on_failure.callback(reading_model.close)
            context: Context = PairedContext(model, reading_model, sequences(model), tuning)
        else:
            alone = replace(tuning, flash_attention=True, reads_unrepacked=False)
            context = Context(model, sequences(model), alone)
        on_failure.pop_all()
    return context


def _usual_tuning(model: Weights, logged: list[str]) -> Tuning:
    threads, file = host.default_threads(), model.file
    if model.gpu_layers:
        return Tuning(threads, threads, GPU_BATCH)
    buffers = " ".join(line for line in logged if "model buffer size" in line)
    is_repacked = host.is_x86() and "CPU_REPACK" in buffers and "AMX" not in buffers
    tiled = sum(each.size for each in file.tensors.values() if each.type in _TILED_UNLESS_REPACKED)
    pays = is_repacked and tiled >= file.weight_bytes / 3
    return Tuning(threads, threads, flash_attention=not pays, reads_unrepacked=pays)
