"""Rows of the screen, in which everything drawn knows where in the answer it came from."""

from collections.abc import Iterable
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from eagle_tui.text import printable
from eagle_tui.ui.markdown.inline import PLAIN, Piece

TAB = 4
# Bounds a pile of accents, which takes no room and so would never fill a row.
_LONGEST_GLYPH = 32


class Glyph(NamedTuple):
    """A character with its accents, or a joined emoji. `source` holds its offsets."""

    text: str
    width: int
    style: Style = PLAIN
    source: range = range(0)


SPACE = Glyph(" ", 1)


class Row:
    def __init__(self, glyphs: Iterable[Glyph] = ()) -> None:
        self.glyphs = list(glyphs)

    @cached_property
    def text(self) -> str:
        return "".join(glyph.text for glyph in self.glyphs)

    @cached_property
    def strip(self) -> Strip:
        runs = groupby(self.glyphs, lambda glyph: (glyph.style, not glyph.width))
        return Strip([Segment("".join(g.text for g in run), style) for (style, _), run in runs])

    @cached_property
    def offsets(self) -> set[int]:
        """Those that are drawn here."""
        return {offset for glyph in self.glyphs for offset in glyph.source}

    def restyled(self, offsets: set[int], style: Style) -> "Row":
        return Row(
            glyph if offsets.isdisjoint(glyph.source) else glyph._replace(style=glyph.style + style)
            for glyph in self.glyphs
        )

    def offset_at(self, column: int) -> int | None:
        for glyph in self.glyphs:
            if 0 <= column < glyph.width:
                return glyph.source.start if glyph.source else None
            column -= glyph.width
        return None


def glyphs(pieces: Iterable[Piece]) -> list[Glyph]:
    made: list[Glyph] = []
    for text, start, style in pieces:
        at = 0
        while at < len(text):
            end = at + 1
            while end < len(text) and end - at < _LONGEST_GLYPH and _joins(text, end):
                end += 1
            if shown := printable(text[at:end]):
                source = range(0) if start is None else range(start + at, start + end)
                made.append(Glyph(shown, TAB if shown == "\t" else cell_len(shown), style, source))
            at = end
    return made


def _joins(text: str, at: int) -> bool:
    if text[at] < "\xa0" or text[at - 1] in " \t":
        return False
    return text[at - 1] == "\u200d" or not cell_len(text[at])


def width_of(line: Iterable[Glyph]) -> int:
    return sum(glyph.width for glyph in line)


def wrap(line: list[Glyph], width: int) -> list[list[Glyph]]:
    """At spaces and between wide characters, or else anywhere. A space at a break is left out."""
    rows: list[list[Glyph]] = []
    at = 0
    while at < len(line) or not rows:
        row: list[Glyph] = []
        used = gap = 0
        for index in range(at, min(len(line), at + 4 * width + 1)):
            glyph = line[index]
            if glyph.text == "\t":
                size = min(TAB - used % TAB, max(width - used, 1))
                glyph = glyph._replace(text=" " * size, width=size)
            if row and (row[-1].text[0] == " " or (glyph.width == 2 and glyph.text.isalpha())):
                gap = len(row)
            if row and used + glyph.width > width:
                if glyph.text == " ":
                    at += 1
                elif gap:
                    del row[gap:]
                break
            row.append(glyph)
            used += glyph.width
        rows.append(row)
        at += len(row)
    return rows
