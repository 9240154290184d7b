"""Random-weight GGUF files that real llama.cpp loads, with a SentencePiece vocabulary."""

import ctypes
import string

import gguf
import numpy as np

from gguf_bridge.native import ggml_base
from gguf_bridge.shards import shard_paths
from tests.support.architectures import Weights, settings

CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
_KIND = gguf.TokenType
VOCABULARY = [
    ("<unk>", _KIND.UNKNOWN),
    *((text, _KIND.CONTROL) for text in ("<s>", "</s>", "<|im_start|>", "<|im_end|>")),
    *((text, _KIND.USER_DEFINED) for text in ("<think>", "</think>", "<|channel|>", "<td>")),
    *((f"<0x{byte:02X}>", _KIND.BYTE) for byte in range(256)),
    *((text, _KIND.NORMAL) for text in "▁" + string.ascii_letters + string.digits + ".,:?"),
]
_LETTERS = [i for i, (text, kind) in enumerate(VOCABULARY) if kind == _KIND.NORMAL and text != "▁"]


def write_tiny_model(
    path,
    architecture="llama",
    *,
    tied=False,
    parts=1,
    template=CHATML,
    head_type=gguf.GGMLQuantizationType.F32,
    keys=None,
    vocabulary=VOCABULARY,
    width=64,
    more_tensors=(),
    edit=lambda _writer: None,
):
    """Write the model, and return the path of its first part. It only ever writes letters."""
    tensors = Weights(architecture, width).tensors(len(vocabulary), tied=tied)
    tensors |= {name: np.ones(width, np.float32) for name in more_tensors}
    per_part = -(-len(tensors) // parts) if parts > 1 else 0
    writer = gguf.GGUFWriter(path, architecture, split_max_tensors=per_part)
    for key, value in (settings(architecture, width) | (keys or {})).items():
        add = {
            int: writer.add_uint32,
            float: writer.add_float32,
            bool: writer.add_bool,
            list: writer.add_array,
        }[type(value)]
        add(f"{architecture}.{key}", value)
    writer.add_tokenizer_model("llama")
    writer.add_token_list([text for text, _ in vocabulary])
    writer.add_token_types([kind for _, kind in vocabulary])
    writer.add_token_scores([0.0] * len(vocabulary))
    writer.add_bos_token_id(1)
    writer.add_eos_token_id(4)
    writer.add_array(
        "tokenizer.ggml.suppress_tokens", sorted(set(range(len(vocabulary))) - set(_LETTERS))
    )
    edit(writer)
    if template:
        writer.add_chat_template(template)
    for name, tensor in tensors.items():
        if name == "output.weight":
            writer.add_tensor(name, _quantized(tensor, head_type), raw_dtype=head_type)
        else:
            writer.add_tensor(name, tensor)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    if parts > 1:
        return shard_paths(path.with_name(f"{path.stem}-00001-of-{parts:05}.gguf"))[0]
    return path


def _quantized(matrix, kind):
    """By ggml, since gguf-py cannot write the K-quants."""
    rows = np.empty(gguf.quant_shape_to_byte_shape(matrix.shape, kind), np.uint8)
    pointers = (ctypes.c_void_p(array.ctypes.data) for array in (matrix, rows))
    ggml_base.ggml_quantize_chunk(
        int(kind), *pointers, *map(ctypes.c_int64, (0, *matrix.shape)), None
    )
    return rows
