"""The catalogue's checkpoints to GGUF, and GGUF to smaller quantizations, without torch."""

import ctypes
import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import gguf
import numpy as np
from numpy.typing import NDArray

from gguf_bridge.errors import BridgeError
from gguf_bridge.host import default_threads
from gguf_bridge.native import listening, llama, take_errors
from gguf_bridge.options import QUANTIZATIONS

OnProgress = Callable[[int, int], None]


class _Family(NamedTuple):
    """As llama.cpp knows it. Most of its architectures rotate a head's rows in neighbours."""

    architecture: gguf.MODEL_ARCH
    pre_tokenizer: str
    rotates_neighbours: bool = True


# By transformers' name for the model.
_FAMILIES = {
    "llama": _Family(gguf.MODEL_ARCH.LLAMA, "smollm"),
    "smollm3": _Family(gguf.MODEL_ARCH.SMOLLM3, "smaug-bpe"),
    "granite": _Family(gguf.MODEL_ARCH.GRANITE, "refact"),
    "olmo2": _Family(gguf.MODEL_ARCH.OLMO2, "dbrx", rotates_neighbours=False),
}
_TENSOR_LOGGED = re.compile(r"\[\s*(\d+)/\s*(\d+)\]")


def convert_checkpoint(folder: Path, target: Path, on_progress: OnProgress) -> None:
    """Write the checkpoint in `folder` as an F16 GGUF, holding one tensor in memory at a time."""
    config = _read_json(folder / "config.json")
    shards = map(_map_bfloat16_tensors, sorted(folder.glob("*.safetensors")))
    weights = {name: bits for shard in shards for name, bits in shard.items()}
    family = _FAMILIES[config["model_type"]]
    names = gguf.get_tensor_name_map(family.architecture, config["num_hidden_layers"])
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[family.architecture])
    try:
        _add_shape(writer, config)
        _add_tokenizer(writer, folder, config)
        for name, bits in weights.items():
            dtype = _stored_type(bits)
            gguf_name = names.get_name(name, try_suffixes=(".weight",)) or name
            writer.add_tensor_info(gguf_name, bits.shape, dtype, bits.size * dtype.itemsize)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for done, (name, bits) in enumerate(weights.items(), 1):
            tensor = (bits.astype(np.uint32) << 16).view(np.float32)
            if family.rotates_neighbours and name.endswith("q_proj.weight"):
                tensor = _interleave_halves(tensor, config["num_attention_heads"])
            elif family.rotates_neighbours and name.endswith("k_proj.weight"):
                tensor = _interleave_halves(tensor, config["num_key_value_heads"])
            writer.write_tensor_data(tensor.astype(_stored_type(bits)))
            on_progress(done, len(weights))
    finally:
        writer.close()


def quantize(source: Path, target: Path, quantization: str, on_progress: OnProgress) -> None:
    def report(line: str) -> None:
        if match := _TENSOR_LOGGED.match(line):
            on_progress(int(match[1]), int(match[2]))

    params = llama.llama_model_quantize_default_params()
    params.ftype = QUANTIZATIONS[quantization]
    params.nthread = default_threads()
    take_errors()
    with listening(report):
        status = llama.llama_model_quantize(
            os.fsencode(source), os.fsencode(target), ctypes.byref(params)
        )
    if status != 0:
        cause = next(iter(take_errors()), "llama.cpp gave no reason")
        raise BridgeError(f"Cannot write {target} ({cause}). Check the free disk space.")


def _read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _stored_type(bits: NDArray[np.uint16]) -> np.dtype[Any]:
    # llama.cpp needs norm weights at full precision.
    return np.dtype(np.float32 if bits.ndim == 1 else np.float16)


def _map_bfloat16_tensors(path: Path) -> dict[str, NDArray[np.uint16]]:
    """The raw bits of each tensor. numpy has no bfloat16, so `safetensors` cannot help."""
    data = np.memmap(path, np.uint8, "r")
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    header = json.loads(data[8:start].tobytes())
    header.pop("__metadata__", None)
    tensors = {}
    for name, entry in header.items():
        if entry["dtype"] != "BF16":
            raise BridgeError(f"{path} holds {entry['dtype']} weights; only BF16 is converted.")
        begin, end = entry["data_offsets"]
        tensors[name] = data[start + begin : start + end].view(np.uint16).reshape(entry["shape"])
    return tensors


def _interleave_halves(weights: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """transformers rotates row i of a head with row i + half; llama.cpp, with its neighbour."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(QUANTIZATIONS["f16"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_vocab_size(config["vocab_size"])
    if config["model_type"] == "granite":
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])


def _add_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    tokenizer = _read_json(folder / "tokenizer.json")
    settings = _read_json(folder / "tokenizer_config.json")
    ids: dict[str, int] = tokenizer["model"]["vocab"]
    kinds = dict.fromkeys(ids, gguf.TokenType.NORMAL)
    for added in tokenizer["added_tokens"]:
        ids[added["content"]] = added["id"]
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        kinds[added["content"]] = kind
    tokens = sorted(ids, key=ids.__getitem__)
    # A matrix may have more rows than there are tokens.
    tokens += [f"[PAD{row}]" for row in range(len(tokens), config["vocab_size"])]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_FAMILIES[config["model_type"]].pre_tokenizer)
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.get(token, gguf.TokenType.UNUSED) for token in tokens])
    merges = tokenizer["model"]["merges"]
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(config.get("bos_token_id", config["eos_token_id"]))
    writer.add_eos_token_id(config["eos_token_id"])
    if unknown := settings.get("unk_token"):
        writer.add_unk_token_id(ids[unknown])
    writer.add_add_bos_token(False)
    writer.add_chat_template(
        settings.get("chat_template") or (folder / "chat_template.jinja").read_text("utf-8")
    )
