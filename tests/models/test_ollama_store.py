import hashlib
import json
import sqlite3
import sys
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from eagle_tui.models.listing import list_models
from eagle_tui.models.ollama_store import app_database, ollama_models
from eagle_tui.models.reference import parse_reference

OLD, NEW = "manifests/registry.ollama.ai/library", "manifests-v2/ollama.com/library"


class Store:
    def __init__(self, root):
        self.root = root

    def blob(self, content):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        digest = hashlib.sha256(data).hexdigest()
        self.write(f"blobs/sha256-{digest}", data)
        return {"digest": f"sha256:{digest}"}

    def manifest(self, weights, kind="model"):
        layer = {"mediaType": f"application/vnd.ollama.image.{kind}", **self.blob(weights)}
        return {"config": self.blob({"file_type": "Q4_K_M"}), "layers": [layer]}

    def manifest_list(self, **children):
        entries = [{"runner": runner, **self.blob(child)} for runner, child in children.items()]
        return {"mediaType": "application/vnd.ollama.manifest.list.v2+json", "manifests": entries}

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path / "local"))
    return Store(tmp_path / "OLLAMA_MODELS")


def listed():
    return {row.name: row.path.read_bytes() for row in list_models() if row.foreign}


def test_both_layouts_are_read_and_the_newer_wins(store):
    store.write(f"{OLD}/old/1b", store.manifest(b"old"))
    store.write(f"{OLD}/both/1b", store.manifest(b"stale"))
    store.write(f"{NEW}/both/1b", store.manifest(b"fresh"))
    store.write("manifests-v2/ollama.com/sam/own/latest", store.manifest(b"own"))
    store.write("manifests-v2/hf.co/o/r/Q8_0", store.manifest(b"hub"))
    assert listed() == {
        "old:1b": b"old",
        "both:1b": b"fresh",
        "sam/own:latest": b"own",
        "hf.co/o/r:Q8_0": b"hub",
    }


def test_a_converted_copy_is_used_under_its_real_name(store):
    own_form = b"\x12" + bytes(7) + b"gptoss.block_count"
    original, converted = store.manifest(own_form), store.manifest(b"standard")
    store.write(f"{OLD}/gpt-oss/20b", original)
    assert next(row for row in list_models() if row.foreign).status.startswith("only Ollama")

    store.write(f"{OLD}/llamacpp/{'a' * 64}", converted)
    listing = store.blob(store.manifest_list(ggml=original, llamacpp=converted))
    link = store.root / NEW / "gpt-oss/20b"
    link.parent.mkdir(parents=True)
    link.symlink_to(f"../../../../blobs/{listing['digest'].replace(':', '-')}")
    assert listed() == {"gpt-oss:20b": b"standard"}
    assert parse_reference("gpt-oss:20b").path.read_bytes() == b"standard"


def test_a_list_gives_the_gguf_child_that_is_on_disk(store):
    mlx = store.manifest(b"safetensors", "tensor")
    some = store.manifest_list(mlx=mlx, ggml=store.manifest(b"ggml"))
    some["manifests"].append({"runner": "llamacpp", "digest": f"sha256:{'0' * 64}"})
    store.write(f"{NEW}/some/1b", some)
    store.write(f"{NEW}/none/1b", store.manifest_list(mlx=mlx))
    store.write(f"{NEW}/inline/1b", {"manifests": [store.manifest(b"inline")]})
    assert listed() == {"some:1b": b"ggml", "inline:1b": b"inline"}


KEYS = st.sampled_from(["manifests", "layers", "config", "digest", "runner", "mediaType"])
LEAVES = st.sampled_from([None, 1, "", "\0", "x" * 999, "application/vnd.ollama.image.model"])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner)))
def test_a_damaged_manifest_hides_no_other(store, content):
    store.write(f"{NEW}/good/1b", store.manifest(b"good"))
    store.write(f"{NEW}/bad/1b", content)
    assert list(ollama_models()) == ["good:1b"]


def open_app(folder):
    app_database().parent.mkdir(parents=True)
    app = sqlite3.connect(app_database(), isolation_level=None)
    app.execute("PRAGMA journal_mode=WAL")
    app.execute("CREATE TABLE settings (id INTEGER PRIMARY KEY, models TEXT)")
    app.execute("INSERT INTO settings VALUES (1, ?)", [folder])
    return app


def app_files():
    folder = app_database().parent
    return folder.stat().st_mtime_ns, {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("running", [True, False])
def test_the_desktop_apps_folder_is_found_and_its_database_untouched(store, tmp_path, running):
    moved = Store(tmp_path / "other disk #2")
    moved.write(f"{NEW}/m/1b", moved.manifest(b"moved"))
    store.write(f"{NEW}/m/1b", store.manifest(b"left behind"))
    with closing(open_app(str(moved.root))) as app:
        app.execute("BEGIN EXCLUSIVE") if running else app.close()
        before = app_files()
        assert listed() == {"m:1b": b"moved"}
        assert app_files() == before


@pytest.mark.parametrize("setting", ["", None, b"\xff", "\0", "/no/such/folder", "no database"])
def test_without_a_usable_setting_the_usual_folder_is_read(store, setting):
    store.write(f"{NEW}/m/1b", store.manifest(b"usual"))
    open_app(setting).close()
    if setting == "no database":
        app_database().write_bytes(b"damaged" * 99)
    assert listed() == {"m:1b": b"usual"}


@pytest.mark.parametrize(
    ("platform", "folder"),
    [
        ("win32", "local/Ollama"),
        ("darwin", "user/Library/Application Support/Ollama"),
        ("linux", "user/.ollama"),
    ],
)
def test_where_the_app_keeps_its_database(store, tmp_path, monkeypatch, platform, folder):
    monkeypatch.setattr(sys, "platform", platform)
    assert app_database() == tmp_path / folder / "db.sqlite"
