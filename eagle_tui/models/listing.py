"""The models to choose from: Eagle's own, other programs', then the rest of the catalogue."""

import re
from dataclasses import dataclass
from pathlib import Path

from eagle_tui.models.catalogue import CATALOGUE, WORKING_MEMORY, Entry, recommended
from eagle_tui.models.elsewhere import HUB_CACHE, OLLAMA, Foreign, foreign_models
from eagle_tui.models.ollama_store import CONVERTED_ALIAS
from eagle_tui.models.reference import LocalFile, Reference, catalogue_reference
from eagle_tui.models.store import ModelFile, installed_models
from eagle_tui.text import format_size
from gguf_bridge import host

_QUANTIZATION = re.compile(
    r"(?<![a-z\d])([it]?q\d(_[a-z\d]{1,3})*|b?f16|f32|mxfp4)(?![a-z\d])", re.I
)


@dataclass(frozen=True)
class Listed:
    reference: Reference
    size: int
    path: Path | None
    entry: Entry | None
    is_recommended: bool
    foreign: Foreign | None = None

    @property
    def quantization(self) -> str | None:
        if self.foreign and self.foreign.quantization:
            return self.foreign.quantization.upper()
        names = [match[0].upper() for match in _QUANTIZATION.finditer(self.name)]
        return names[-1] if names else None

    @property
    def fit(self) -> str:
        """An estimate; loading checks again, with the file's own cache size."""
        if self.size + WORKING_MEMORY <= _memory_at_full_speed():
            return "fits in memory"
        return "tight on memory" if self.size < host.free_memory() else "too big for memory"

    @property
    def name(self) -> str:
        return self.reference.name

    @property
    def tested(self) -> bool:
        """Whether these weights have been run with Eagle."""
        return self.entry is not None and self.entry.tested

    @property
    def status(self) -> str:
        if self.foreign and self.foreign.problem:
            instead = f"; use {self.foreign.equivalent}" if self.foreign.equivalent else ""
            return f"only Ollama loads it{instead}"
        if self.foreign and self.foreign.lacks_template:
            return "in Ollama · needs --chat-template"
        parts = [f"in {self.foreign.owner}" if self.foreign else "on disk"]
        if self.path is None:
            checkpoint = self.entry.checkpoint if self.entry else None
            parts = ["download"]
            if checkpoint and not checkpoint.ready:
                parts = [f"from a {format_size(checkpoint.size)} download"]
        if self.is_recommended:
            parts.append("recommended")
        parts.append("tested" if self.tested else "not tested")
        return " · ".join(parts)


def _memory_at_full_speed() -> float:
    """Swap can take other programs, but a model that lay in it would crawl."""
    return min(host.free_memory(), host.total_memory())


def list_models() -> list[Listed]:
    best = catalogue_reference(recommended(_memory_at_full_speed()))
    rows = []
    for model in installed_models():
        reference = model.reference
        entry = None if isinstance(reference, LocalFile) else reference.entry
        rows.append(Listed(reference, model.size, model.path, entry, reference == best))
    offered = {catalogue_reference(entry): entry for entry in CATALOGUE}
    by_path = {reference.find(): reference for reference in offered}
    for foreign in foreign_models():
        if CONVERTED_ALIAS.fullmatch(foreign.name):
            continue
        local = LocalFile(foreign.path, foreign.name if foreign.owner == OLLAMA else "")
        known = by_path.get(foreign.path) if foreign.owner == HUB_CACHE else None
        size, entry = ModelFile(local, foreign.path).size, offered[known] if known else None
        rows.append(Listed(known or local, size, foreign.path, entry, known == best, foreign))
    for reference, entry in offered.items():
        if reference.find() is None:
            rows.append(Listed(reference, entry.size, None, entry, reference == best))
    return rows
