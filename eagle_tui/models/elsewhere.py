"""GGUF files that other programs have downloaded. Eagle only ever reads them."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from platformdirs import user_cache_path

from eagle_tui.errors import EagleError
from eagle_tui.models.equivalents import equivalent_repo
from eagle_tui.models.ollama_store import ollama_models
from eagle_tui.system.files import read_object
from gguf_bridge.ollama_files import Header
from gguf_bridge.shards import shard_paths

OLLAMA, HUB_CACHE = "Ollama", "the Hugging Face cache"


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
    found = [
        Foreign(name, model.path, OLLAMA, model.quantization, model.has_adapter)
        for name, model in ollama_models().items()
    ]
    for owner, folder, pattern in _folders():
        found += [Foreign(path.name, path, owner) for path in _whole_models(folder, pattern)]
    once = {(os.path.realpath(model.path), model.name): model for model in found}
    return sorted(once.values(), key=lambda model: (model.owner, model.name))


def hub_cache_files(repo: str) -> dict[str, Path]:
    """The models that the Hugging Face cache holds of a repository, by their names in it."""
    snapshots = _hub_cache() / f"models--{repo.replace('/', '--')}" / "snapshots"
    paths = _whole_models(snapshots, "*/**/*.gguf")
    return {"/".join(path.relative_to(snapshots).parts[1:]): path for path in paths}


def _folders() -> Iterator[tuple[str, Path, str]]:
    for studio in (Path.home() / ".lmstudio", Path.home() / ".cache/lm-studio"):
        moved = read_object(studio / "settings.json").get("downloadsFolder")
        folder = Path(moved) if moved and isinstance(moved, str) else studio / "models"
        yield "LM Studio", folder, "*/*/**/*.gguf"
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
        return sorted(folder.glob(pattern)) if os.path.isdir(folder) else []
    except OSError:
        return []
