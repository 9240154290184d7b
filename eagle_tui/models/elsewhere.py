"""GGUF files that other programs have downloaded. Eagle only ever reads them."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from eagle_tui.errors import EagleError
from eagle_tui.models.equivalents import equivalent_repo
from gguf_bridge.ollama_files import Header
from gguf_bridge.shards import shard_paths

OLLAMA, HUB_CACHE = "Ollama", "the Hugging Face cache"
_MAX_JSON_BYTES = 1 << 20
_OLLAMA_DEFAULT_PREFIX = re.compile(r"^registry\.ollama\.ai/(library/)?")


@dataclass(frozen=True)
class Foreign:
    """`quantization` is given where the name does not tell it."""

    name: str
    path: Path
    owner: str
    quantization: str = ""
    has_adapter: bool = False

    @cached_property
    def problem(self) -> str | None:
        """Why only Ollama can run it."""
        if self.has_adapter:
            return "it has a LoRA adapter"
        with suppress(OSError):  # loading it says so
            return Header(self.path).ollama_only if self.owner == OLLAMA else None
        return None

    @cached_property
    def lacks_template(self) -> bool:
        """Whether Ollama's manifest alone has one, in Go's language."""
        with suppress(OSError):
            return self.owner == OLLAMA and not Header(self.path).has_chat_format
        return False

    @property
    def equivalent(self) -> str | None:
        """The Hugging Face repository to use instead."""
        return equivalent_repo(self.name) if self.problem and not self.has_adapter else None

    def refusal(self) -> EagleError:
        way_out = (
            f"The same model as a standard file is {self.equivalent}: name that with -m."
            if self.equivalent
            else "Find a GGUF file of it on Hugging Face, and name that as OWNER/REPO."
        )
        return EagleError(f"Only Ollama loads {self.name}: {self.problem}. {way_out}")


def foreign_models() -> list[Foreign]:
    found = [*ollama_models()]
    for owner, folder, pattern in _folders():
        found += [Foreign(path.name, path, owner) for path in _whole_models(folder, pattern)]
    once = {(os.path.realpath(model.path), model.name): model for model in found}
    return sorted(once.values(), key=lambda model: (model.owner, model.name))


def hub_cache_files(repo: str) -> dict[str, Path]:
    """The models that the Hugging Face cache holds of a repository, by their names in it."""
    snapshots = _hub_cache() / f"models--{repo.replace('/', '--')}" / "snapshots"
    paths = _whole_models(snapshots, "*/**/*.gguf")
    return {"/".join(path.relative_to(snapshots).parts[1:]): path for path in paths}


def ollama_models() -> Iterator[Foreign]:
    chosen = os.environ.get("OLLAMA_MODELS")
    usual = [Path.home() / ".ollama/models", Path("/usr/share/ollama/.ollama/models")]
    for root in [Path(chosen)] if chosen else usual:
        for manifest in _glob(root / "manifests", "*/*/*/*"):
            name = manifest.parent.relative_to(root / "manifests").as_posix()
            name = f"{_OLLAMA_DEFAULT_PREFIX.sub('', name)}:{manifest.name}"
            try:
                content = _read_json(manifest)
                kinds = {layer["mediaType"]: layer for layer in content["layers"]}
                weights = _blob(root, kinds["application/vnd.ollama.image.model"])
                quantization = _read_json(_blob(root, content["config"])).get("file_type", "")
            except (KeyError, TypeError):
                continue  # a cloud model, or no manifest at all
            if os.path.isfile(weights):
                adapted = "application/vnd.ollama.image.adapter" in kinds
                yield Foreign(name, weights, OLLAMA, str(quantization), adapted)


def _blob(root: Path, layer: dict[str, Any]) -> Path:
    return root / "blobs" / re.sub(r"\W", "-", layer["digest"])


def _folders() -> Iterator[tuple[str, Path, str]]:
    for studio in (Path.home() / ".lmstudio", Path.home() / ".cache/lm-studio"):
        moved = _read_json(studio / "settings.json").get("downloadsFolder")
        yield "LM Studio", Path(str(moved or studio / "models")), "*/*/**/*.gguf"
    llama_cache = Path(
        os.environ.get("LLAMA_CACHE") or user_cache_path("llama.cpp", False, opinion=False)
    )
    for pattern in ("*.gguf", "models--*/snapshots/*/**/*.gguf"):
        yield "llama.cpp", llama_cache, pattern
    yield HUB_CACHE, _hub_cache(), "models--*/snapshots/*/**/*.gguf"


def _hub_cache() -> Path:
    # As huggingface_hub finds it; importing that would slow every command's start.
    variable = os.environ.get
    cache = variable("XDG_CACHE_HOME") or "~/.cache"
    hub = f"{variable('HF_HOME') or f'{cache}/huggingface'}/hub"
    chosen = variable("HF_HUB_CACHE") or variable("HUGGINGFACE_HUB_CACHE") or hub
    return Path(os.path.expanduser(chosen))


def _whole_models(folder: Path, pattern: str) -> list[Path]:
    return [
        path
        for path in _glob(folder, pattern)
        if "mmproj" not in path.name.lower()
        and (parts := shard_paths(path))[0] == path
        and all(map(os.path.isfile, parts))
    ]


def _glob(folder: Path, pattern: str) -> list[Path]:
    try:
        return sorted(folder.glob(pattern))
    except (OSError, ValueError):
        return []


def _read_json(path: Path) -> dict[str, Any]:
    """Empty, if it is missing or is anything else: another program's files must not stop Eagle."""
    try:
        with path.open("rb") as file:
            content = json.loads(file.read(_MAX_JSON_BYTES))
    except (OSError, ValueError, RecursionError):
        return {}
    return content if isinstance(content, dict) else {}
