"""The models that Eagle has downloaded, and the one that the chat used last."""

import hashlib
import json
import shutil
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from eagle_tui.errors import EagleError
from eagle_tui.models.catalogue import CATALOGUE
from eagle_tui.models.reference import (
    Converted,
    HubFile,
    LocalFile,
    Reference,
    first_parts,
    models_folder,
    parse_reference,
)
from eagle_tui.system.digest import digest
from eagle_tui.system.files import read_object, write_whole
from eagle_tui.system.paths import home
from gguf_bridge.options import QUANTIZATIONS
from gguf_bridge.shards import shard_paths

_STATE_VERSION = 1
# Stored profiles are found by the fingerprint, so these must not change.
_HEADER_BYTES, _SAMPLES, _SAMPLE_BYTES = 16 << 20, 256, 4096


@dataclass(frozen=True)
class ModelFile:
    """A model that is ready to load."""

    reference: Reference
    path: Path

    @property
    def name(self) -> str:
        return self.reference.name

    @property
    def size(self) -> int:
        return sum(part.stat().st_size for part in shard_paths(self.path))

    @cached_property
    def weights(self) -> str:
        """What names these weights on any machine, whatever the file is called."""
        for converted in _conversions():
            # Its bytes may differ between machines, so it goes by its source.
            if converted.entry.checkpoint and self.path.resolve() == converted.target.resolve():
                return digest([converted.entry.checkpoint.sha256, converted.quantization])[:16]
        try:
            return digest([_fingerprint(part) for part in shard_paths(self.path)])[:16]
        except OSError as error:
            raise EagleError(
                f"Cannot read {error.filename}: {error.strerror}. Check the path and its "
                "permissions, and that all parts of the model are in one folder."
            ) from error


def _fingerprint(path: Path) -> str:
    """Of the header, with its chat template, and of samples all through the weights.

    Hashing gigabytes whole would add seconds to every start.
    """
    size = path.stat().st_size
    with path.open("rb") as file:
        content = hashlib.sha256(file.read(_HEADER_BYTES))
        for sample in range(_SAMPLES):
            file.seek(size * sample // _SAMPLES)
            content.update(file.read(_SAMPLE_BYTES))
    return f"{size}:{content.hexdigest()}"


def _conversions() -> list[Converted]:
    entries = (entry for entry in CATALOGUE if entry.checkpoint)
    return [Converted(entry, quantization) for entry in entries for quantization in QUANTIZATIONS]


def on_disk(reference: Reference) -> ModelFile | None:
    path = reference.find()
    return ModelFile(reference, path) if path else None


def installed_models() -> list[ModelFile]:
    """Every complete download, largest first."""
    references: list[Reference] = [*_conversions()]
    hub = models_folder() / "hub"
    for folder in hub.glob("*/*/"):
        names = (path.relative_to(folder).as_posix() for path in folder.rglob("*.gguf"))
        repo = folder.relative_to(hub).as_posix()
        references += [HubFile(repo, name) for name in first_parts(names)]
    return sorted(
        filter(None, map(on_disk, references)), key=lambda model: model.size, reverse=True
    )


def remove(reference: Reference) -> int:
    """Delete a download, finished or not. Returns the bytes freed."""
    if isinstance(reference, LocalFile):
        raise EagleError(
            f"Eagle removes only its own downloads, by the names in `eagle models list`. "
            f"Delete {reference.path} yourself if you mean to."
        )
    if isinstance(reference, Converted):
        files = [*filter(None, [reference.find()]), *reference.unfinished.glob("*")]
    else:
        files = _hub_files(reference)
    if not files and (path := reference.find()):
        return remove(LocalFile(path))  # which refuses: it is in the Hugging Face cache
    if not files:
        raise EagleError(f"{reference.name} is not on disk. `eagle models list` shows what is.")
    freed = sum(file.stat().st_size for file in files)
    for file in files:
        file.unlink()
    if isinstance(reference, Converted):
        shutil.rmtree(reference.unfinished, ignore_errors=True)
    return freed


def _hub_files(reference: HubFile) -> list[Path]:
    # An unfinished file is called <name>.gguf.<checksum>.part.
    names = {
        path: path.relative_to(reference.folder).as_posix().rpartition(".gguf")[0] + ".gguf"
        for path in reference.folder.rglob("*.gguf*")
    }
    models = reference.matches(names.values())
    if len(models) > 1:
        raise reference.ambiguous(models)
    return [path for path, name in names.items() if models and first_parts([name]) == models]


def default_model() -> ModelFile | None:
    """The model that the chat used last if it is still there, else the largest download."""
    name = read_object(_state_path()).get("model")
    with suppress(EagleError):
        if isinstance(name, str) and (model := on_disk(parse_reference(name))):
            return model
    return next(iter(installed_models()), None)


def require_default_model() -> ModelFile:
    if model := default_model():
        return model
    raise EagleError(
        "There is no model on disk yet. Run `eagle` to choose one, or name one with -m; "
        "`eagle models list` shows the names."
    )


def remember(model: ModelFile) -> None:
    """Make `model` the default. Best effort: a read-only home must not stop a chat."""
    version = read_object(_state_path()).get("version")
    if isinstance(version, float) and version > _STATE_VERSION:
        return  # a newer Eagle's file
    by_path = isinstance(model.reference, LocalFile) and not model.reference.label
    name = str(model.path) if by_path else model.name
    with suppress(OSError):
        home().mkdir(0o700, parents=True, exist_ok=True)
        write_whole(_state_path(), json.dumps({"version": _STATE_VERSION, "model": name}))


def _state_path() -> Path:
    return home() / "state.json"
