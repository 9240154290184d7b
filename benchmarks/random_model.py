"""A model of real size with random weights, which needs no download and runs as fast as a real one.

It has the shape and the mix of quantizations of SmolLM2-1.7B at Q4_K_M, and never ends an answer.
"""

import ctypes
import string
from itertools import islice, product
from pathlib import Path

import gguf
import numpy as np
from numpy.typing import NDArray

from gguf_bridge.formats import TURN_FORMATS
from gguf_bridge.native import ggml_base

_Type = gguf.GGMLQuantizationType
_Kind = gguf.TokenType
_TOKENS, _HEAD = 49152, 64
_CONTROL = ("<unk>", "<s>", "</s>", "<|im_start|>", "<|im_end|>")


def write_random_model(path: Path, layers: int = 24, width: int = 2048) -> Path:
    writer, random = gguf.GGUFWriter(path, "llama"), np.random.default_rng(0)
    writer.add_block_count(layers)
    writer.add_context_length(8192)
    writer.add_embedding_length(width)
    writer.add_feed_forward_length(4 * width)
    writer.add_head_count(width // _HEAD)
    writer.add_layer_norm_rms_eps(1e-5)
    _add_vocabulary(writer)

    def add(name: str, rows: NDArray[np.uint8], kind: _Type) -> None:
        writer.add_tensor(f"{name}.weight", random.permutation(rows), raw_dtype=kind)

    def matrix(rows: int, columns: int, kind: _Type) -> NDArray[np.uint8]:
        return _quantized(random.standard_normal((rows, columns), np.float32) * 0.02, kind)

    # Quantizing is slow, so the layers have the same rows, each in another order.
    square, up = matrix(width, width, _Type.Q4_K), matrix(4 * width, width, _Type.Q4_K)
    downs = [(matrix(width, 4 * width, kind), kind) for kind in (_Type.Q4_K, _Type.Q6_K)]
    add("token_embd", matrix(_TOKENS, width, _Type.Q6_K), _Type.Q6_K)
    writer.add_tensor("output_norm.weight", np.ones(width, np.float32))
    for layer in range(layers):
        for name in ("attn_norm", "ffn_norm"):
            writer.add_tensor(f"blk.{layer}.{name}.weight", np.ones(width, np.float32))
        for name in ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up"):
            add(f"blk.{layer}.{name}", up if "ffn" in name else square, _Type.Q4_K)
        add(f"blk.{layer}.ffn_down", *downs[layer % 2])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def _add_vocabulary(writer: gguf.GGUFWriter) -> None:
    tokens = [(text, _Kind.CONTROL) for text in _CONTROL]
    tokens += [(f"<0x{byte:02X}>", _Kind.BYTE) for byte in range(256)]
    not_words = len(tokens)
    tokens += [(text, _Kind.NORMAL) for text in "▁" + string.ascii_letters + string.digits]
    words = ("▁" + "".join(letters) for letters in product(string.ascii_lowercase, repeat=4))
    tokens += [(word, _Kind.NORMAL) for word in islice(words, _TOKENS - len(tokens))]
    writer.add_tokenizer_model("llama")
    writer.add_token_list([text for text, _ in tokens])
    writer.add_token_types([kind for _, kind in tokens])
    writer.add_token_scores([0.0] * len(tokens))
    writer.add_bos_token_id(_CONTROL.index("<s>"))
    writer.add_eos_token_id(_CONTROL.index("<|im_end|>"))
    writer.add_array("tokenizer.ggml.suppress_tokens", list(range(not_words)))
    writer.add_chat_template(next(each for each in TURN_FORMATS if each.name == "ChatML").template)


def _quantized(matrix: NDArray[np.float32], kind: _Type) -> NDArray[np.uint8]:
    """By ggml, since gguf-py cannot write the K-quants."""
    rows = np.empty(gguf.quant_shape_to_byte_shape(matrix.shape, kind), np.uint8)
    pointers = (ctypes.c_void_p(array.ctypes.data) for array in (matrix, rows))
    sizes = map(ctypes.c_int64, (0, *matrix.shape))
    ggml_base.ggml_quantize_chunk(int(kind), *pointers, *sizes, None)
    return rows
