from types import SimpleNamespace

import psutil
import pytest

from gguf_bridge import host, loading
from gguf_bridge.errors import BridgeError
from gguf_bridge.shards import shard_paths
from tests.support.asking import score
from tests.support.tiny_models import VOCABULARY, write_tiny_model


@pytest.fixture
def refusal(open_runtime):
    def message(path):
        with pytest.raises(BridgeError) as caught:
            open_runtime(path)
        return str(caught.value)

    return message


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"architecture": "clip"}, "is a vision projector"),
        ({"architecture": "bert", "keys": {"attention.causal": False}}, "is an embedding model"),
        ({"architecture": "qwen3", "keys": {"pooling_type": 3}}, "is an embedding model"),
        ({"architecture": "future9"}, "the architecture 'future9'"),
        ({"keys": {"block_count": 5}}, "blk.4"),
        ({"template": "{% for %}"}, "--chat-template"),
        ({"template": "{{ raise_exception('never') }}"}, "never"),
        ({"template": "{{ ''.__class__.__mro__ }}"}, "unusable"),
        ({"template": "hello"}, "leaves out the user's message"),
        ({"template": None, "vocabulary": [*VOCABULARY[:3], *VOCABULARY[4:]]}, "no chat template"),
    ],
)
def test_a_file_that_cannot_chat_is_named_with_its_cause(refusal, tmp_path, options, cause):
    path = write_tiny_model(tmp_path / "m.gguf", **options)
    message = refusal(path)
    assert cause in message
    assert str(path) in message


@pytest.mark.parametrize("kept", [4, 20, 3000, -1000, -1])
def test_a_truncated_file(refusal, tiny_model, kept):
    tiny_model.write_bytes(tiny_model.read_bytes()[:kept])
    assert f"{tiny_model} is truncated" in refusal(tiny_model)


@pytest.mark.parametrize("content", [b"", b"<html>Sign in</html>"])
def test_a_file_that_is_not_gguf(refusal, tiny_model, content):
    tiny_model.write_bytes(content)
    assert f"{tiny_model} is not a GGUF file" in refusal(tiny_model)


def test_a_split_model_opens_by_any_part_and_names_a_missing_one(
    open_runtime, refusal, tiny_model, tmp_path
):
    parts = shard_paths(write_tiny_model(tmp_path / "split.gguf", parts=3))
    assert score(open_runtime(parts[1])).trace == score(open_runtime(tiny_model)).trace
    parts[2].unlink()
    assert f"Cannot read {parts[2]}" in refusal(parts[0])


def test_too_little_memory_is_refused_before_loading(refusal, smollm, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=150e6))
    monkeypatch.setattr(psutil, "swap_memory", lambda: SimpleNamespace(free=0))
    message = refusal(smollm())  # its 143 MB of weights fit; its cache does not
    assert "not enough memory" in message
    assert "--window" in message


def test_a_window_too_large_for_memory_narrows_and_says_so(open_runtime, smollm, monkeypatch):
    monkeypatch.setattr(host, "free_memory", lambda: 200e6)  # 23 kB a token, beside the weights
    info = open_runtime(smollm(), window=8192).info
    assert info.window == 2048
    assert info.warnings == ("Free memory holds a window of 2,048 tokens, not 8,192.",)


def test_gpu_layers_without_a_gpu_are_a_notice(open_runtime, tiny_model, monkeypatch):
    monkeypatch.setattr(loading, "gpus", list)
    info = open_runtime(tiny_model, gpu_layers=9999, threads=1).info
    assert (info.backend, info.gpu_layers, info.placement) == ("CPU", 0, "CPU (1 thread)")
    assert "finds no GPU" in info.warnings[0]


def test_stated_substitutes_for_a_missing_template_and_too_large_a_window(open_runtime, tmp_path):
    runtime = open_runtime(write_tiny_model(tmp_path / "m.gguf", template=None), window=9000)
    assert "using the ChatML format" in runtime.info.warnings[0]
    assert "limited to 2,048 tokens" in runtime.info.warnings[1]
    assert score(runtime).confidence.status == "uncalibrated"
