"""What a MODEL argument names, and where that lies on disk. Never uses the network."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from eagle_tui.errors import EagleError, UsageError
from eagle_tui.models import elsewhere
from eagle_tui.models.catalogue import CATALOGUE, Entry
from eagle_tui.system.paths import home
from gguf_bridge.options import QUANTIZATIONS
from gguf_bridge.shards import shard_paths

_HUB_PREFIX = re.compile(r"^(hf:(//)?|(https?://)?(www\.)?(huggingface|hf)\.co/)", re.I)
_HUB_NAME = re.compile(
    r"(?P<repo>\w[\w.-]*/\w[\w.-]*)"
    r"(:(?P<quantization>[\w-]+)"
    r"|/((blob|resolve)/main/)?(?P<filename>(\w[\w .+-]*/)*\w[\w .+-]*\.gguf)(\?.*)?)?/?",
    re.ASCII,
)
HELPERS_NAME = "helpers"
_USUAL_QUANTIZATION = "q4_k_m"


def models_folder() -> Path:
    return home() / "models"


@dataclass(frozen=True)
class LocalFile:
    """The user's own file, used in place. `label` is another program's name for it."""

    path: Path
    label: str = ""

    @property
    def name(self) -> str:
        return self.label or self.path.name

    def find(self) -> Path:
        return self.path


@dataclass(frozen=True)
class Converted:
    """A catalogue checkpoint at one quantization.

    `anew` asks for a fresh conversion of the original weights, to replace any file on disk.
    """

    entry: Entry
    quantization: str
    anew: bool = False

    @property
    def name(self) -> str:
        return f"{self.entry.name}:{self.quantization}"

    @property
    def target(self) -> Path:
        return models_folder() / f"{self.entry.name}.{self.quantization}.gguf"

    @property
    def unfinished(self) -> Path:
        """The folder for its download, which all quantizations of the entry share."""
        return models_folder() / "unfinished" / self.entry.name

    def find(self) -> Path | None:
        return self.target if self.target.is_file() and not self.anew else None


@dataclass(frozen=True)
class HubFile:
    """A GGUF file on Hugging Face, named in full or by its quantization."""

    repo: str
    filename: str | None = None
    quantization: str | None = None

    @property
    def entry(self) -> Entry | None:
        known = (e for e in CATALOGUE if e.repo == self.repo and e.filename == self.filename)
        return next(known, None) if self.filename else None

    @property
    def name(self) -> str:
        if entry := self.entry:
            return f"{entry.name}:{entry.quantization}"
        if self.filename:
            return f"{self.repo}/{self.filename}"
        return f"{self.repo}:{self.quantization}" if self.quantization else self.repo

    @property
    def folder(self) -> Path:
        return models_folder() / "hub" / self.repo

    def matches(self, filenames: Iterable[str]) -> list[str]:
        """The first parts, among `filenames`, of the models that this reference could mean."""
        models = first_parts(filenames)
        if self.filename:
            return [name for name in models if name in first_parts([self.filename])]
        wanted = re.escape(self.quantization or _USUAL_QUANTIZATION)
        pattern = re.compile(rf"(^|[-._/]){wanted}([-./])", re.I)
        found = [name for name in models if pattern.search(name)]
        return found if found or self.quantization else models

    def find(self) -> Path | None:
        files = self.folder.rglob("*.gguf") if os.path.isdir(self.folder) else ()
        on_disk = (path.relative_to(self.folder).as_posix() for path in files)
        paths = [self.folder / name for name in self.matches(on_disk)]
        whole = [path for path in paths if all(part.is_file() for part in shard_paths(path))]
        if len(whole) > 1:
            raise self.ambiguous([path.relative_to(self.folder).as_posix() for path in whole])
        return whole[0] if whole else self._in_hub_cache()

    def _in_hub_cache(self) -> Path | None:
        cached = elsewhere.hub_cache_files(self.repo)
        names = self.matches(cached)
        return cached[names[0]] if len(names) == 1 else None

    def ambiguous(self, choices: list[str]) -> EagleError:
        return EagleError(
            f"{self.name} does not name exactly one file. "
            f"Use {self.repo}/FILE with one of: {', '.join(choices)}."
        )


Reference = LocalFile | Converted | HubFile


def first_parts(filenames: Iterable[str]) -> list[str]:
    """One name for each language model among the files of a repository."""
    paths = (PurePosixPath(name) for name in filenames if name.endswith(".gguf"))
    return sorted({str(shard_paths(p)[0]) for p in paths if "mmproj" not in p.name.lower()})


def catalogue_reference(entry: Entry, quantization: str = "") -> Converted | HubFile:
    quantization = quantization or entry.quantization
    if entry.checkpoint is None:
        if quantization == entry.quantization:
            return HubFile(entry.repo, filename=entry.filename)
        return HubFile(entry.repo, quantization=quantization)
    if quantization not in QUANTIZATIONS:
        raise UsageError(
            f"{entry.name} has no quantization '{quantization}'. "
            f"Choose one of: {', '.join(QUANTIZATIONS)}."
        )
    return Converted(entry, quantization)


def names_helpers(text: str) -> bool:
    return text.strip().lower() == HELPERS_NAME


def parse_reference(text: str) -> Reference:
    """A file that exists, else a catalogue name, else another program's, else a hub reference."""
    text = text.strip()
    if not text:
        raise UsageError("The model name is empty. `eagle models list` shows the names.")
    # os.path, because pathlib raises on an unknown user or a name that is too long. Even so, a
    # user's name cannot hold a NUL.
    path = Path(os.path.expanduser(text) if text.partition("/")[0].isprintable() else text)
    if os.path.isfile(path):
        return LocalFile(path.absolute())
    name, _, quantization = text.lower().partition(":")
    for entry in CATALOGUE:
        if entry.name == name:
            return catalogue_reference(entry, quantization)
    if foreign := _find_foreign(text):
        return foreign
    if names_helpers(text):
        raise UsageError("The helpers cannot chat. `eagle models list` shows the models that can.")
    if hub_file := _parse_hub_file(text):
        return hub_file
    if os.path.isdir(path):
        raise EagleError(f"{path} is a folder. Name the .gguf file inside it.")
    raise EagleError(
        f"There is no model file, catalogue name or Ollama model '{text}'. Check the path, see "
        "`eagle models list`, or name a Hugging Face file as OWNER/REPO/FILE.gguf."
    )


def _find_foreign(text: str) -> LocalFile | None:
    names = (text.lower(), f"{text.lower()}:latest")
    found = [model for model in elsewhere.foreign_models() if model.name.lower() in names]
    if len({os.path.getsize(model.path) for model in found}) > 1:
        paths = ", ".join(str(model.path) for model in found)
        raise EagleError(f"Several models are called {text}. Give the path of one: {paths}.")
    if found and found[0].problem:
        raise found[0].refusal()
    return LocalFile(found[0].path, found[0].name) if found else None


def _parse_hub_file(text: str) -> HubFile | None:
    bare, has_prefix = _HUB_PREFIX.subn("", text)
    match = _HUB_NAME.fullmatch(unquote(bare))
    if match is None:
        return None
    # A mistyped path must not be sent to the hub.
    if not has_prefix and (
        match["repo"].lower().endswith(".gguf") or os.path.isdir(bare.partition("/")[0])
    ):
        return None
    return HubFile(match["repo"], match["filename"], match["quantization"])
