"""A BERT or RoBERTa checkpoint to the folder that `Encoder` loads, without torch.

The GGUF file holds the bare encoder. llama.cpp would give every token type 0, and set aside a row
of logits for each word that it knows, so the words' embeddings are kept apart, as is the head.
"""

import json
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from gguf_bridge.encoder import ENCODER_FILE, HEAD_FILE, TOKENIZER_FILE, TYPES_FILE, WORDS_FILE

_Tensors = dict[str, NDArray[np.float32]]


def convert_encoder(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    tensors: dict[str, Any] = {
        name.removeprefix(f"{config['model_type']}."): tensor
        for name, tensor in load_file(source / "model.safetensors").items()
    }
    del tensors["embeddings.position_ids"]
    words = tensors.pop("embeddings.word_embeddings.weight")
    np.save(target / WORDS_FILE, words.astype(np.float16))
    np.save(target / TYPES_FILE, tensors.pop("embeddings.token_type_embeddings.weight"))
    head = [name for name in tensors if not name.startswith(("embeddings.", "encoder."))]
    np.savez(target / HEAD_FILE, **{name: tensors.pop(name) for name in head})
    (target / TOKENIZER_FILE).write_text(_tokenizer(source, config).to_str(), "utf-8")
    _write_gguf(target / ENCODER_FILE, config, tensors)


def _tokenizer(source: Path, config: dict[str, Any]) -> Tokenizer:
    if config["model_type"] == "bert":
        return Tokenizer.from_file(str(source / "tokenizer.json"))
    pieces = models.BPE.from_file(str(source / "vocab.json"), str(source / "merges.txt"))
    tokenizer = Tokenizer(pieces)
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.post_processor = processors.RobertaProcessing(
        ("</s>", config["eos_token_id"]), ("<s>", config["bos_token_id"]), add_prefix_space=False
    )
    return tokenizer


def _write_gguf(path: Path, config: dict[str, Any], tensors: _Tensors) -> None:
    positions = tensors.pop("embeddings.position_embeddings.weight")
    if config["model_type"] == "roberta":  # it counts from after the padding token's id
        positions = positions[config["pad_token_id"] + 1 :]
    writer = gguf.GGUFWriter(path, "bert")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(len(positions))
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_tokenizer_model("none")
    writer.add_vocab_size(1)
    writer.add_token_type_count(1)
    writer.add_tensor("token_embd.weight", np.zeros_like(positions[:1]))
    writer.add_tensor("position_embd.weight", positions)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT, config["num_hidden_layers"])
    for name, tensor in tensors.items():
        gguf_name = names.get_name(name, try_suffixes=(".weight", ".bias")) or name
        # Q8_0 is no faster, and can put the second reader far off.
        writer.add_tensor(gguf_name, tensor.astype(np.float16) if tensor.ndim == 2 else tensor)
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
    finally:
        writer.close()
