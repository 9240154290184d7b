"""The library in words, the same in the chat and in the shell."""

from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath

from eagle_tui.library.store import Place
from eagle_tui.messages import Source

NOTHING_FOUND = "The library has nothing on this."


def describe_place(place: Place) -> str:
    skipped = f", {len(place.skipped):,} skipped" if place.skipped else ""
    files, passages = _counted(place.files, "file"), _counted(place.passages, "passage")
    return f"{place.path}: {files}, {passages}{skipped}"


def describe_update(counts: Counter[str]) -> str:
    return f"Files: {', '.join(f'{n:,} {what}' for what, n in counts.items()) or 'none'}."


def describe_sources(sources: Sequence[Source]) -> str:
    names = dict.fromkeys(f"{PurePath(each.path).name}, {each.location}" for each in sources)
    return f"From your library: {'; '.join(names)}."


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
