"""What the families differ in, on a checkpoint of one tensor."""

import json

import gguf
import numpy as np
import pytest

from gguf_bridge.convert import convert_checkpoint

ROWS = np.arange(8, dtype=np.float32)[:, None] * np.ones(8, np.float32)
SHAPE = {
    "num_hidden_layers": 1,
    "max_position_embeddings": 64,
    "hidden_size": 8,
    "intermediate_size": 16,
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
    "rms_norm_eps": 1e-5,
    "rope_theta": 1e4,
    "eos_token_id": 2,
}
MULTIPLIERS = {
    "attention_multiplier": 0.5,
    "embedding_multiplier": 12.0,
    "residual_multiplier": 0.25,
    "logits_scaling": 8.0,
}


def converted(folder, **config):
    bits = (ROWS.view(np.uint32) >> 16).astype("<u2").tobytes()
    entry = {"dtype": "BF16", "shape": [8, 8], "data_offsets": [0, len(bits)]}
    header = json.dumps({"model.layers.0.self_attn.q_proj.weight": entry}).encode()
    (folder / "model.safetensors").write_bytes(len(header).to_bytes(8, "little") + header + bits)
    end = {"id": 2, "content": "<end>", "special": True}
    files = {
        "config": SHAPE | {"vocab_size": 3} | config,
        "tokenizer": {
            "model": {"vocab": {"a": 0, "b": 1}, "merges": ["a b"]},
            "added_tokens": [end],
        },
        "tokenizer_config": {"chat_template": "{{ messages }}"},
    }
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    convert_checkpoint(folder, folder / "model.gguf", lambda *_: None)
    return gguf.GGUFReader(folder / "model.gguf")


@pytest.mark.parametrize(
    ("family", "order"),
    [("granite", [0, 2, 1, 3, 4, 6, 5, 7]), ("olmo2", [0, 1, 2, 3, 4, 5, 6, 7])],
)
def test_a_heads_rows_are_in_the_order_that_llama_cpp_rotates(tmp_path, family, order):
    (tensor,) = converted(tmp_path, model_type=family, **MULTIPLIERS).tensors
    assert (tensor.name, tensor.data[:, 0].tolist()) == ("blk.0.attn_q.weight", order)


def test_granite_keeps_its_multipliers(tmp_path):
    fields = converted(tmp_path, model_type="granite", **MULTIPLIERS).fields
    names = ("attention.scale", "embedding_scale", "residual_scale", "logit_scale")
    assert [fields[f"granite.{name}"].contents() for name in names] == [*MULTIPLIERS.values()]


def test_spare_rows_of_the_output_get_unused_tokens(tmp_path):
    fields = converted(tmp_path, model_type="olmo2", vocab_size=5).fields
    assert fields["tokenizer.ggml.token_type"].contents()[3:] == [gguf.TokenType.UNUSED] * 2
    assert fields["tokenizer.ggml.bos_token_id"].contents() == SHAPE["eos_token_id"]
