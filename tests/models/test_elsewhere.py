import json
import shutil

import pytest

from eagle_tui.errors import EagleError
from eagle_tui.models import store
from eagle_tui.models.listing import list_models
from eagle_tui.models.reference import parse_reference
from tests.support.shell import eagle


@pytest.fixture
def others(tmp_path, tiny_model):
    def write(name, content=None):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(tiny_model, path) if content is None else path.write_text(json.dumps(content))
        return path

    layer = {"mediaType": "application/vnd.ollama.image.model", "digest": "sha256:aa"}
    manifest = {"config": {"digest": "sha256:bb"}, "layers": [layer]}
    library = "OLLAMA_MODELS/manifests/registry.ollama.ai/library"
    write("OLLAMA_MODELS/blobs/sha256-aa")
    write("OLLAMA_MODELS/blobs/sha256-bb", {"file_type": "Q4_K_M"})
    for name, content in [
        ("qwen3/8b", manifest),
        ("phi/latest", manifest),
        ("cloud/x", {"layers": None}),
    ]:
        write(f"{library}/{name}", content)
    write("user/.lmstudio/models/o/r/studio-Q8_0.gguf")
    write("user/.lmstudio/models/o/r/mmproj-f16.gguf")
    write("LLAMA_CACHE/o_r_cpp.IQ4_XS.gguf")
    write("LLAMA_CACHE/half-00001-of-00002.gguf")
    write("HF_HUB_CACHE/models--o--r/snapshots/abc/hub-Q4_0.gguf")


def test_other_programs_models_are_listed(others):
    assert {row.name: row.quantization for row in list_models() if row.foreign} == {
        "qwen3:8b": "Q4_K_M",
        "phi:latest": "Q4_K_M",
        "studio-Q8_0.gguf": "Q8_0",
        "o_r_cpp.IQ4_XS.gguf": "IQ4_XS",
        "hub-Q4_0.gguf": "Q4_0",
    }


@pytest.mark.parametrize("name", ["Qwen3:8B", "phi", "studio-Q8_0.gguf", "o/r:q4_0"])
def test_one_is_used_in_place_remembered_and_never_deleted(others, name):
    model = store.on_disk(parse_reference(name))
    store.remember(model)
    assert store.default_model() == model
    with pytest.raises(EagleError, match="only its own downloads"):
        store.remove(model.reference)
    assert model.path.is_file()


def test_an_ollama_name_answers(others):
    done = eagle("ask", "Hi", "-m", "qwen3:8b", "--offline", "--json", "--max-tokens", "3")
    assert json.loads(done.stdout)["model"]["name"] == "qwen3:8b"
