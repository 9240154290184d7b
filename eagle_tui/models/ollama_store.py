"""Where Ollama keeps its models, and which file each name means. Nothing of its is written."""

import os
import re
import shutil
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from eagle_tui.system.files import read_object

# A second name that Ollama gives to a converted copy, so that its older versions keep the file.
CONVERTED_ALIAS = re.compile(r"llamacpp:[0-9a-f]{64}")
_LAYOUTS = ("manifests-v2", "manifests")  # a name in both means the first
_DEFAULT_PREFIX = re.compile(r"^(registry\.ollama\.ai|ollama\.com)/(library/)?")
_COPIED_BYTES = 100 * 10**6


@dataclass(frozen=True)
class OllamaModel:
    path: Path
    quantization: str
    has_adapter: bool


def ollama_models() -> dict[str, OllamaModel]:
    found: dict[str, OllamaModel] = {}
    for root in _roots():
        for name, manifest in _manifests(root):
            if model := _usable(root, read_object(manifest)):
                found.setdefault(name, model)
    return found


def _roots() -> list[Path]:
    """The desktop app's setting comes first, since the app puts it over the variable."""
    chosen = os.environ.get("OLLAMA_MODELS")
    usual = [Path.home() / ".ollama/models", Path("/usr/share/ollama/.ollama/models")]
    roots = [_app_setting(), *([chosen] if chosen else usual)]
    return list(dict.fromkeys(Path(root) for root in roots if root and os.path.isdir(root)))


def _manifests(root: Path) -> Iterator[tuple[str, Path]]:
    for layout in _LAYOUTS:
        with suppress(OSError):
            for path in sorted((root / layout).glob("*/*/*/[!.]*")):
                name = path.parent.relative_to(root / layout).as_posix()
                yield f"{_DEFAULT_PREFIX.sub('', name)}:{path.name}", path


def _usable(root: Path, manifest: dict[str, Any]) -> OllamaModel | None:
    """A manifest list has a child for each runner. That for llama.cpp is a standard GGUF file."""
    children = manifest.get("manifests")
    variants = [c for c in children if isinstance(c, dict)] if isinstance(children, list) else []
    for variant in sorted(variants, key=lambda c: c.get("runner") != "llamacpp") or [manifest]:
        with suppress(KeyError, TypeError):  # a cloud or MLX model, or a child that was not pulled
            content = variant if "layers" in variant else read_object(_blob(root, variant))
            kinds = {layer["mediaType"]: layer for layer in content["layers"]}
            weights = _blob(root, kinds["application/vnd.ollama.image.model"])
            quantization = read_object(_blob(root, content["config"])).get("file_type", "")
            if os.path.isfile(weights):
                adapted = "application/vnd.ollama.image.adapter" in kinds
                return OllamaModel(weights, str(quantization), adapted)
    return None


def _blob(root: Path, layer: dict[str, Any]) -> Path:
    return root / "blobs" / re.sub(r"\W", "-", layer["digest"])


def app_database() -> Path:
    folders = {
        "win32": Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData/Local", "Ollama"),
        "darwin": Path.home() / "Library/Application Support/Ollama",
    }
    return folders.get(sys.platform, Path.home() / ".ollama") / "db.sqlite"


def _app_setting() -> str | None:
    """Even read-only, SQLite would take locks and make files beside it, unless it is immutable."""
    database = app_database()
    files = [database, Path(f"{database}-wal")]
    # Immutable leaves out the running app's latest changes, which are in its write-ahead log.
    with suppress(OSError, sqlite3.Error):
        sizes = [file.stat().st_size for file in files]
        if all(sizes) and sum(sizes) <= _COPIED_BYTES:
            with TemporaryDirectory() as private:
                copies = [shutil.copyfile(file, Path(private, file.name)) for file in files]
                return _models_folder(copies[0].as_uri())
    with suppress(OSError, sqlite3.Error):
        if database.is_file():
            return _models_folder(f"{database.absolute().as_uri()}?mode=ro&immutable=1")
    return None


def _models_folder(uri: str) -> str | None:
    with closing(sqlite3.connect(uri, uri=True)) as connection:
        row = connection.execute("SELECT models FROM settings").fetchone()
    return row[0] if row and isinstance(row[0], str) else None
