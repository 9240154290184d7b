"""Cutting a text into the lines that a person would quote: sentences, rows and labelled values."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from eagle_tui.claims.numbers import CALENDAR_WORD
from eagle_tui.claims.words import FILLER

_LONGEST = 500
_BREAKS = ("; ", ", ", "|", " ")
_NARROWEST_WRAP, _WIDEST_WRAP, _LONGEST_LABEL = 40, 100, 30
_ROW = re.compile(r"\||\S(?:\t| {3})")
_RULE = re.compile(r"[\s|:=*_+-]+")
_ITEM = re.compile(r"(?:[-*+•]|#{1,6}|\d{1,3}[.)]|\[[ x]\]) +")
_FIELD = re.compile(r"\w[\w ]{0,30}: ")
_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z])(?<!\b[A-Z][a-z])(?<!\b(?:Mrs|Gov|Sen|Rep|Gen|Sgt|Col|Rev|Ave|Apt|Inc))"
    r"(?<!\b(?:Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sep|Oct|Nov|Dec))(?<!\b(?:Sept|Prof|Capt))(?<![ap]\.m)"
    r"(?P<end>[.!?][\"\u201d)*]{0,3})\s++(?![a-z])|(?P<wide>[。\uff01\uff1f])"
)


class Line(NamedTuple):
    """`number` is where it begins in the file. A row has the `header` of its table."""

    start: int
    end: int
    number: int
    is_row: bool = False
    header: str = ""
    heading: str = ""


def lines_of(text: str) -> Iterator[Line]:
    for block in _blocks(text):
        number, counted = block.number, block.start
        for start, end in _sentences(text, block):
            number, counted = number + text.count("\n", counted, start), start
            yield block._replace(start=start, end=end, number=number)


def readable(line: str) -> str:
    """On one row, without the marks of a quoted mail or the edges of a table."""
    return " ".join(re.sub(r"\n[> ]+", " ", line).split()).strip("| ")


def _blocks(text: str) -> Iterator[Line]:
    """The file's own lines, joined where they were only wrapped."""
    block: Line | None = None
    position, last, header, heading = 0, "", "", ""
    for number, whole in enumerate(text.split("\n"), 1):
        bare = whole.lstrip("> \t")
        start, position = position + len(whole) - len(bare), position + len(whole) + 1
        bare = bare.rstrip()
        if not bare or _RULE.fullmatch(bare):
            header, last = last[:_LONGEST] if "|" in bare else "", ""
            continue
        is_row, item = bool(_ROW.search(bare)), _ITEM.match(bare)
        if block and last and not (item or is_row or block.is_row or last[0] == "#"):
            is_whole = block.number == number - 1
            is_jotted = text[block.start].islower() and "." not in last + bare
            if (_wraps(last, bare) and not is_jotted) or (is_whole and _labels(last, bare)):
                block, last = block._replace(end=start + len(bare)), bare
                continue
        if block:
            yield block
        if bare[0] == "#" or not heading:
            heading = bare[:_WIDEST_WRAP]
        first = start + (item.end() if item else 0)
        block, last = Line(first, start + len(bare), number, is_row, header * is_row, heading), bare
    if block:
        yield block


def _wraps(line: str, following: str) -> bool:
    if len(line) < _NARROWEST_WRAP or _FIELD.match(following):
        return False
    goes_on = line[-1] == "," or line.rpartition(" ")[2] in FILLER
    ends_sentence = len(line) < _WIDEST_WRAP and ". " in f"{following} "
    return goes_on or following[0].islower() or (ends_sentence and not _FIELD.match(line))


def _labels(line: str, following: str) -> bool:
    """As where a form puts each value under its name."""
    if max(len(line), len(following)) > _LONGEST_LABEL or re.search(r"(?<![\d/])\d+\S?$|\.", line):
        return False
    is_value = re.match(r"[$€£]?\d", following) or CALENDAR_WORD.match(following)
    return bool(is_value and not line[0].isdigit()) or line.isupper() or line[-1] == ":"


def _sentences(text: str, block: Line) -> Iterator[tuple[int, int]]:
    start = block.start
    for match in () if block.is_row else _SENTENCE_END.finditer(text, block.start, block.end):
        yield from _clauses(text, start, match.end("end" if match["end"] else "wide"))
        start = match.end()
    yield from _clauses(text, start, block.end)


def _clauses(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    while end - start > _LONGEST:
        found = (text.rfind(mark, start + _LONGEST // 2, start + _LONGEST) for mark in _BREAKS)
        cut = next((place + 1 for place in found if place >= 0), start + _LONGEST)
        yield start, cut
        start = cut
    if start < end:
        yield start, end
