"""Cutting a document into the passages that are searched, and that the model is given."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

LONGEST = 800  # characters: some 180 tokens
QUOTED = "Quoted from an earlier message"
_SHORTEST_WORTH_A_BREAK = LONGEST // 3
_BREAKS = ("\n\n", ". ", "。", "\n", " ")


class Section(NamedTuple):
    """A page, or the text under a heading. Without either, lines tell the place."""

    text: str
    heading: str = ""
    page: int | None = None


@dataclass(frozen=True)
class Document:
    """`left_out` says what could not be read, as the end of a sentence about the file."""

    sections: list[Section]
    left_out: str = ""

    def __iter__(self) -> Iterator[Section]:
        return iter(self.sections)


class Passage(NamedTuple):
    location: str
    heading: str
    text: str


def passages_of(sections: Iterable[Section]) -> Iterator[Passage]:
    line = 1
    for text, heading, page in sections:
        for piece in _pieces(text):
            if body := piece.strip():
                first = line + piece.count("\n", 0, piece.index(body[0]))
                yield Passage(f"page {page}" if page else heading or f"line {first}", heading, body)
            line += piece.count("\n")


def _pieces(text: str) -> Iterator[str]:
    """Each ends at the best kind of break that leaves it long enough."""
    start = 0
    while len(text) - start > LONGEST:
        end = start + LONGEST
        for mark in _BREAKS:
            if (found := text.rfind(mark, start + _SHORTEST_WORTH_A_BREAK, end)) >= 0:
                end = found + len(mark)
                break
        yield text[start:end]
        start = end
    yield text[start:]
