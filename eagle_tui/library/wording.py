"""The library in words, the same in the chat and in the shell."""

from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

from eagle_tui.library.indexing import Skipped
from eagle_tui.library.store import Place
from eagle_tui.messages import Source

NOTHING_FOUND = "No passage of your files came near this question."


def describe_place(place: Place, most_named: int | None = None) -> str:
    skipped = f", {len(place.skipped):,} skipped" if place.skipped else ""
    files, passages = _counted(place.files, "file"), _counted(place.passages, "passage")
    away = "; out of reach, so its passages are not checked" * place.away
    named = [Skipped(Path(path), why, in_part=True) for path, why in place.in_part.items()]
    named += [Skipped(Path(path), why) for path, why in place.skipped.items()]
    lines = (each.sentence for each in named[:most_named])
    return "\n    ".join([f"{place.path}: {files}, {passages}{skipped}{away}", *lines])


def describe_update(counts: Counter[str]) -> str:
    return f"Files: {', '.join(f'{n:,} {what}' for what, n in counts.items()) or 'none'}."


def describe_sources(sources: Sequence[Source]) -> str:
    """Each file once, with the place of its best passage."""
    sources = [each for each in sources if each.is_given]
    best = {each.path: each for each in reversed(sources)}
    names = (
        f"{Path(each.path).name}, {_within(each)}" for each in sources if best[each.path] is each
    )
    return f"From your library: {'; '.join(names)}."


def no_answer_in(sources: Sequence[Source]) -> str:
    names = list(dict.fromkeys(Path(each.path).name for each in sources))
    nearest = f" The nearest {'is' if len(names) == 1 else 'are'}: {'; '.join(names)}."
    return "I could not find that in your files." + nearest * bool(names)


def heading_of(source: Source) -> str:
    date = f" ({source.date})" * bool(source.date) + ", an older version" * (not source.is_given)
    return f"{source.path}, {_within(source)}{date}"


def describe_passages(sources: Sequence[Source]) -> str:
    return "\n\n".join(f"{heading_of(each)}\n{each.text}" for each in sources)


def unchecked_notices(sources: Sequence[Source]) -> tuple[str, ...]:
    return tuple(
        f"{path} is out of reach, so its text was not checked and may be old. If it is gone for "
        "good, run `eagle library remove` on its folder."
        for path in dict.fromkeys(each.path for each in sources if each.unchecked)
    )


def outdated_notice(sources: Collection[Source]) -> str:
    names = ", ".join(sorted({Path(each.path).name for each in sources}))
    return f"Text from {names} has changed or left the library, so it is not used again."


def _within(source: Source) -> str:
    return source.location + " (not checked)" * source.unchecked


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
