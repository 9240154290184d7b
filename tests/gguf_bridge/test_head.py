import os
from dataclasses import replace
from pathlib import Path

import gguf
import numpy as np
import pytest

from gguf_bridge.gguf_file import GGUFFile
from gguf_bridge.head import OutputHead
from gguf_bridge.native import ggml_base
from tests.support.asking import ask, score
from tests.support.tiny_models import write_tiny_model

TYPES = gguf.GGMLQuantizationType


@pytest.mark.parametrize(("quantization", "limit"), [("f16", 0.01), ("q8_0", 0.2), ("q4_0", 0.2)])
def test_the_head_reproduces_llama_cpp_on_real_weights(open_runtime, smollm, quantization, limit):
    runtime = open_runtime(smollm(quantization))
    assert runtime.info.head_check.gap < limit
    trace = score(runtime).trace
    own = runtime.context.logits(-1)[trace.digit_tokens]
    assert np.abs(trace.layer_logits[-1] - own).max() < limit


@pytest.mark.skipif("EAGLE_TEST_GEMMA3" not in os.environ, reason="needs a Gemma 3 GGUF file")
def test_the_head_check_passes_on_real_gemma3(open_runtime):
    runtime = open_runtime(Path(os.environ["EAGLE_TEST_GEMMA3"]))
    assert runtime.info.architecture == "gemma3"
    assert runtime.info.head_check.failure is None
    assert score(runtime).confidence.status == "uncalibrated"


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"tied": True},
        {"parts": 3},
        {"architecture": "gemma2"},
        {"architecture": "granite"},
        {"architecture": "qwen2"},
        {"architecture": "lfm2"},
    ],
    ids=["plain", "tied", "split", "softcap", "logit scale", "output bias", "hybrid"],
)
def test_the_head_is_exact_on_each_kind_of_model(open_runtime, tmp_path, options):
    runtime = open_runtime(write_tiny_model(tmp_path / "m.gguf", **options))
    assert runtime.info.head_check.gap < 1e-4


@pytest.mark.parametrize("kind", [TYPES.F16, TYPES.BF16, TYPES.Q8_0, TYPES.Q5_1, TYPES.Q4_0])
def test_quantized_rows_equal_gguf_pys(tmp_path, kind):
    path = write_tiny_model(tmp_path / "m.gguf", head_type=kind)
    stored = next(t for t in gguf.GGUFReader(path).tensors if t.name == "output.weight")
    expected = gguf.quants.dequantize(stored.data, kind)[[300, 0, 7]]
    assert GGUFFile(path).tensors["output.weight"].rows([300, 0, 7]) == pytest.approx(expected)


FAULTS = {
    "one added to the norm": lambda head: replace(head, norm_weight=head.norm_weight + 1),
    "no norm weight": lambda head: replace(head, norm_weight=1.0),
    "rows out of order": lambda head: replace(head, rows=head.rows[::-1]),
    "scale 10% off": lambda head: replace(head, scale=1.1),
    "a stray softcap": lambda head: replace(head, softcap=30.0),
    "not a number": lambda head: replace(head, bias=np.nan),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_wrong_head_fails_the_check_and_shows_no_number(open_runtime, smollm, monkeypatch, fault):
    read = OutputHead.read
    monkeypatch.setattr(OutputHead, "read", lambda *arguments: FAULTS[fault](read(*arguments)))
    runtime = open_runtime(smollm())
    assert "differs from llama.cpp's" in runtime.info.head_check.failure
    best = ask(runtime, "What is the capital of France?").best
    assert "Paris" in best.answer
    assert (best.confidence.status, best.confidence.eagle) == ("unavailable", None)
    assert best.confidence.reason_code == "unsupported_model"


def test_a_model_whose_layers_never_arrive_chats_without_a_score(
    open_runtime, tiny_model, monkeypatch
):
    monkeypatch.setattr(ggml_base, "ggml_graph_get_tensor", lambda *_: None)
    best = ask(open_runtime(tiny_model), "Hello").best
    assert best.answer
    assert "does not expose" in best.confidence.reason
