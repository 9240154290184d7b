"""A summary of files that are too large for the window: notes on each part, and one answer."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from eagle_tui.answering.steps import Ask, Fetch, Steps
from eagle_tui.claims.whole_document import asks_about_the_whole
from eagle_tui.confidence.result import Confidence, uncalibrated
from eagle_tui.engine.client import Engine
from eagle_tui.engine.protocol import Rated, Request
from eagle_tui.errors import CancelledError
from eagle_tui.messages import Attachment, Message, from_user
from eagle_tui.settings.schema import AnswerSettings
from eagle_tui.system.digest import digest
from eagle_tui.system.jobs import Job

MOST_PARTS = 12
_SHORTEST_NOTE, _LONGEST_NOTE = 40, 160  # tokens
_CHARACTERS_FOR_A_TOKEN, _SMALLEST_PART = 4, 200
_NOTES_KEPT, _LAST_WORDS = 200, 6
_BREAKS = ("\n\n", ". ", "。", "\n", " ")
_INSTRUCTION = "Summarise this text in {}. Keep its most important names, numbers and dates."


@dataclass(frozen=True)
class Summarising:
    """The event for a part that the model begins to read."""

    part: int
    parts: int

    @property
    def activity(self) -> str:
        return f"Summarising part {self.part} of {self.parts}"


@dataclass(frozen=True)
class Summarised:
    """The model gets `question`, which has notes in place of the files."""

    question: Message
    notice: str
    is_whole: bool

    @property
    def verdict(self) -> Confidence:
        """It is stored with the answer, as the notice is not."""
        part = "" if self.is_whole else "It covers only a part of what was attached. "
        return uncalibrated("from_notes", f"{part}The meter was not checked on answers from notes.")


class _Part(NamedTuple):
    file: Attachment
    start: int
    end: int


class Summariser:
    """Its notes do not depend on the question, so they serve again in rerolls and later turns."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._notes: dict[str, str] = {}

    def steps(
        self, request: Request, files: Sequence[Attachment], job: Job
    ) -> Steps[Summarised | None]:
        """None if the question is not about the whole of the `files`, or no part would fit."""
        asked = request.question.typed
        if request.given or not asks_about_the_whole(asked, [each.name for each in files]):
            return None
        planned: list[tuple[_Part, Request]] = yield Fetch(
            lambda job: self._plan(request, files, job)
        )
        if not planned:
            return None
        notes = {file: list[str]() for file in files}
        for number, (part, noting) in enumerate(planned, 1):
            key = digest([noting.question.content, noting.settings.max_tokens])
            if (note := self._notes.get(key)) is None:
                job.emit(Summarising(number, len(planned)))
                rated: Rated = yield Ask(noting)
                if job.cancelled():
                    raise CancelledError
                note = _whole_sentences(rated.observations[0].answer)
                self._notes = dict([*self._notes.items(), (key, note)][-_NOTES_KEPT:])
            notes[part.file].append(note)
        noted = (Attachment(file.name, "\n\n".join(own)) for file, own in notes.items() if own)
        gaps = _gaps(files, [part for part, _ in planned])
        return Summarised(from_user(*noted, asked), _notice(files, len(planned), gaps), not gaps)

    def _plan(
        self, request: Request, files: Sequence[Attachment], job: Job
    ) -> list[tuple[_Part, Request]]:
        """The fewest parts that each leave room for a note. All the notes take half the window."""
        window = self._engine.load(job).window
        most, size = (
            min(MOST_PARTS, window // 2 // _SHORTEST_NOTE),
            window * _CHARACTERS_FOR_A_TOKEN,
        )
        while size >= _SMALLEST_PART and (parts := _first_parts(files, size, most)):
            tokens = min(_LONGEST_NOTE, window // 2 // len(parts))
            planned = [(part, _noting(request, part, tokens)) for part in parts]
            padded = [replace(noting, prefill="a " * tokens) for _, noting in planned]
            if not any(self._engine.refusals(padded, job)):
                return planned
            size = size * 4 // 5
        return []


def _noting(request: Request, part: _Part, tokens: int) -> Request:
    length = "one sentence" if tokens < 2 * _SHORTEST_NOTE else "three sentences"
    text = Attachment(part.file.name, part.file.text[part.start : part.end])
    settings = AnswerSettings(max_tokens=tokens, seed=0, temperature=0.0)
    question = from_user(text, _INSTRUCTION.format(length))
    return Request((question,), settings, replace(request.scoring, enabled=False))


def _first_parts(files: Sequence[Attachment], size: int, most: int) -> list[_Part]:
    """Where there are too many, every file keeps its beginning."""
    numbered = [
        (number, order, part)
        for order, file in enumerate(files)
        for number, part in zip(range(most), _parts(file, size), strict=False)
    ]
    kept = sorted(numbered, key=lambda each: each[:2])[:most]
    return [part for _, _, part in sorted(kept, key=lambda each: each[1])]


def _parts(file: Attachment, size: int) -> Iterator[_Part]:
    """Of about one length, so that the last is no scrap with a note as long as the others'."""
    text, start = file.text, 0
    while (left := len(text) - start) > size:
        end = start + min(size, left // -(-left // size) + size // 10)
        breaks = ((text.rfind(mark, end - size // 5, end), mark) for mark in _BREAKS)
        end = next((found + len(mark) for found, mark in breaks if found > start), end)
        yield _Part(file, start, end)
        start = end
    if text[start:].strip():
        yield _Part(file, start, len(text))


def _whole_sentences(note: str) -> str:
    """Without one that the length limit cut off."""
    whole = re.match(r".*[.!?。](?=\s|\Z)", note, re.DOTALL)
    return whole[0] if whole and len(whole[0]) > len(note) // 2 else note


def _gaps(files: Sequence[Attachment], parts: Sequence[_Part]) -> list[str]:
    ends = dict.fromkeys(files, 0) | {part.file: part.end for part in parts}
    return [_read_of(file, end) for file, end in ends.items() if file.text[end:].strip()]


def _notice(files: Sequence[Attachment], parts: int, gaps: Sequence[str]) -> str:
    if not gaps:
        names = ", ".join(each.name for each in files)
        return f"Written from notes on all of {names}, which the model read in {parts} parts."
    return (
        f"Too long to summarise in {parts} parts: the model read {'; and '.join(gaps)}. "
        "Raise --window, or attach the rest by itself."
    )


def _read_of(file: Attachment, end: int) -> str:
    if not end:
        return f"none of {file.name}"
    share, last = 100 * end // len(file.text), file.text[max(end - 80, 0) : end].split()
    return (
        f"only the first {share or 'under 1'}% of {file.name}, "
        f"as far as “…{' '.join(last[-_LAST_WORDS:])}”"
    )
