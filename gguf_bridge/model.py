"""Loading a chat model's weights, and saying why a file is not one."""

import ctypes
import os
import re
from collections.abc import Sequence

from gguf_bridge.devices import Gpu
from gguf_bridge.errors import BridgeError, OutOfMemoryError
from gguf_bridge.gguf_file import GGUFFile
from gguf_bridge.native import llama, take_errors
from gguf_bridge.ollama_files import Header
from gguf_bridge.placement import WAYS_TO_SHRINK, Placement
from gguf_bridge.vocabulary import Vocabulary

_OUT_OF_MEMORY = re.compile(
    r"(failed|unable) to alloc|cannot allocate|bad_alloc|of memory|OutOf\w+Memory", re.I
)
_CHOOSE_CHAT_MODEL = "Choose a chat or instruct model."


class Weights:
    def __init__(
        self, file: GGUFFile, placement: Placement, gpus: Sequence[Gpu] = (), repack: bool = True
    ) -> None:
        self.file = file
        self.window, self.gpu_layers = placement.window, placement.gpu_layers
        gpus = gpus if self.gpu_layers else ()
        self.backend = gpus[0].backend if gpus else "CPU"
        self.gpu_names = ", ".join(gpu.description for gpu in gpus)

        params = llama.llama_model_default_params()
        params.n_gpu_layers, params.use_extra_bufts = self.gpu_layers, repack
        # Ends in null. Without a list, llama.cpp would use a GPU for prompts even with no layers.
        self._devices = (ctypes.c_void_p * (len(gpus) + 1))(*(gpu.pointer for gpu in gpus))
        params.devices = ctypes.addressof(self._devices)
        take_errors()
        self.pointer = llama.llama_model_load_from_file(os.fsencode(file.path), params)
        if not self.pointer:
            raise self.load_failure()
        self.vocabulary = Vocabulary(llama.llama_model_get_vocab(self.pointer))
        self.layer_count: int = llama.llama_model_n_layer(self.pointer)
        self.width: int = llama.llama_model_n_embd(self.pointer)
        self.sliding_window: int = llama.llama_model_n_swa(self.pointer)
        self.can_rewind = not (
            llama.llama_model_is_recurrent(self.pointer)
            or llama.llama_model_is_hybrid(self.pointer)
        )
        self.rewinds_anywhere = self.can_rewind and not self.sliding_window
        if llama.llama_model_has_encoder(self.pointer) or llama.llama_model_is_diffusion(
            self.pointer
        ):
            self.close()
            raise BridgeError(
                f"{file.path} is an encoder or diffusion model, which cannot chat. "
                + _CHOOSE_CHAT_MODEL
            )

    def close(self) -> None:
        llama.llama_model_free(self.pointer)

    def load_failure(self) -> BridgeError:
        """Turn what llama.cpp logged about a null model or context into advice."""
        errors = take_errors()
        log = "\n".join(errors)
        path = self.file.path
        if _OUT_OF_MEMORY.search(log):
            return OutOfMemoryError(f"There is not enough memory for {path}. {WAYS_TO_SHRINK}")
        if "unknown model architecture" in log:
            return BridgeError(
                f"{path} has the architecture '{self.file.architecture}', which this version of "
                "llama.cpp does not know. Update Eagle, or choose another model."
            )
        cause = errors[0].split(": ", 1)[-1] if errors else "it gave no reason"
        return BridgeError(
            f"llama.cpp cannot load {path}: {cause}. Download it again, or choose another model."
        )


def check_is_chat_model(file: GGUFFile) -> None:
    kind = file.metadata.get("general.type")
    if file.architecture == "clip" or kind == "mmproj":
        raise BridgeError(
            f"{file.path} is a vision projector, not a language model. "
            "Choose the larger .gguf file that came with it."
        )
    if cause := Header(file.path).ollama_only:
        raise BridgeError(
            f"{file.path} is in a form that only Ollama loads: {cause}. Download the same model "
            "as a standard GGUF file; `eagle models list` names it where it can."
        )
    if kind == "adapter":
        raise BridgeError(f"{file.path} is a LoRA adapter, not a model. {_CHOOSE_CHAT_MODEL}")
    if file.number("pooling_type") > 0 or not file.number("attention.causal", default=True):
        raise BridgeError(
            f"{file.path} is an embedding model, which cannot chat. {_CHOOSE_CHAT_MODEL}"
        )
