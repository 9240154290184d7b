import gguf
import pytest

from gguf_bridge.gguf_file import GGUFFile
from gguf_bridge.loading import load
from tests.support.tiny_models import write_tiny_model


def notices(path, *arguments, **options):
    file = GGUFFile(write_tiny_model(path / "m.gguf", *arguments, **options))
    loaded = load(file, 512, 0, lambda _weights: 8, 1, lambda _layers: None)
    loaded.context.close()
    loaded.context.model.close()
    return loaded.notices


def byte_pairs(pre_tokenizer):
    def edit(writer):
        del writer.kv_data[0][gguf.Keys.Tokenizer.MODEL]
        writer.add_tokenizer_model("gpt2")
        writer.add_token_merges(["a b"])
        if pre_tokenizer:
            writer.add_tokenizer_pre(pre_tokenizer)

    return edit


def test_a_file_without_a_pre_tokenizer_gets_one_notice(tmp_path, caplog):
    [notice] = notices(tmp_path, edit=byte_pairs(None))
    assert notice.startswith("m.gguf does not say how to split text (tokenizer.ggml.pre)")
    assert "QUALITY WILL BE DEGRADED" in caplog.text


def test_routine_warnings_are_only_logged(tmp_path, caplog):
    assert notices(tmp_path, edit=byte_pairs("llama-bpe")) == []
    assert {record.levelname for record in caplog.records} == {"WARNING"}


def test_a_special_token_outside_the_vocabulary(tmp_path):
    [notice] = notices(tmp_path, edit=lambda writer: writer.add_eot_token_id(99_999))
    assert "bad special token: 'tokenizer.ggml.eot_token_id'" in notice


@pytest.mark.parametrize(("sliding_window", "count"), [(64, 1), (262_144, 0)])
def test_phis_unused_sliding_window_matters_only_inside_the_window(tmp_path, sliding_window, count):
    keys = {"attention.sliding_window": sliding_window}
    assert len(notices(tmp_path, "phi3", keys=keys)) == count
