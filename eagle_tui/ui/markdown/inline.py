"""Emphasis and code within one line. Backslashes, underscores and tildes are never marks."""

import re
import unicodedata
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from rich.style import Style

PLAIN, BOLD, ITALIC, DIM = Style(), Style(bold=True), Style(italic=True), Style(dim=True)

_EMPHASIS = {1: ITALIC, 2: BOLD, 3: BOLD + ITALIC}
_DELIMITER = re.compile(r"`+|\$\$?|\\[][()]")
_CLOSED_BY = {r"\(": r"\)", r"\[": r"\]"}
_ENCLOSING = ("''", '""', "()", "[]", "\u201c\u201d")
_STARS = re.compile(r"\*+")
# Between single stars: the signs of globs, products and C's pointers.
_NOT_ITALIC = re.compile(r"[/\\=+^_*]|\.\w| -|^[a-z]\w*[,;)]")
_AFTER_EMPHASIS = re.compile(r"""$|[\s,;:!?)\]"'%\u2013\u2014\u2019\u201d…]|\.(?![\w*])|-[^\W\d]""")


class Piece(NamedTuple):
    """`start` is its offset in the answer. What Eagle adds, such as a table's rules, has none."""

    text: str
    start: int | None = None
    style: Style = PLAIN


class Literal(NamedTuple):
    """Code or maths, with its delimiters. One that is not closed runs to the end of the line."""

    start: int
    end: int
    delimiter: str
    closed: bool


def is_wide(character: str) -> bool:
    """Chinese, Japanese and Korean put no space between a mark and its neighbours."""
    return bool(character) and unicodedata.east_asian_width(character) in "WF"


def literals(text: str) -> Iterator[Literal]:
    marks = list(_DELIMITER.finditer(text))
    closers = defaultdict(list)
    for mark in marks:
        before, after = _around(text, *mark.span())
        if mark[0] != "$" or not (before.isspace() or _is_in_word(after)):
            closers[mark[0]].append(mark.end())
    done = 0
    for mark in marks:
        before, after = _around(text, *mark.span())
        if mark.start() < done or before == "\\" or mark[0] in _CLOSED_BY.values():
            continue
        ends = closers[_CLOSED_BY.get(mark[0], mark[0])]
        index = bisect_right(ends, mark.end())
        closed = index < len(ends)
        if mark[0] != "$" or (closed and not after.isspace()):  # or else it is a price
            done = ends[index] if closed else len(text)
            yield Literal(mark.start(), done, mark[0], closed)


def formatted(text: str, start: int, base: Style = PLAIN, *, command: bool = False) -> list[Piece]:
    """In what may be a `command`, backticks and single stars are the shell's."""
    if "*" not in text and "`" not in text:
        return [Piece(text, start, base)]
    styles: list[Style | None] = [base] * len(text)
    shielded = bytearray(len(text))

    def apply(first: int, end: int, size: int, style: Style, hide: bool) -> None:
        inside = slice(first + size, end - size)
        styles[inside] = [None if old is None else old + style for old in styles[inside]]
        styles[first : first + size] = styles[end - size : end] = [None if hide else base] * size

    for first, end, delimiter, closed in literals(text):
        shielded[first:end] = b"\1" * (end - first)
        if closed and delimiter[0] == "`":
            before, after = _around(text, first, end)
            doubt = command or before == "=" or _is_in_word(before) or _is_in_word(after)
            blank = not text[first:end].strip("` \t")
            apply(first, end, len(delimiter), BOLD, not (doubt or blank))
    for first, end, size in _emphases(text, shielded):
        inside = text[first + size : end - size]
        if inside[0].isdigit() and text[end : end + 2].lstrip().isdigit():
            continue  # x **2 + y** 2
        if size > 1:
            apply(first, end, size, _EMPHASIS[size], True)
        elif inside[0].isalpha() and not command and not _NOT_ITALIC.search(inside):
            apply(first, end, size, ITALIC, " " in inside)  # one *word* may be a glob

    pieces, at = [], 0
    for style, run in groupby(styles):
        size = len(list(run))
        if style is not None:
            pieces.append(Piece(text[at : at + size], start + at, style))
        at += size
    return pieces


def _emphases(text: str, shielded: bytearray) -> Iterator[tuple[int, int, int]]:
    """Start, end and number of stars. Stars that touch a word from outside are operators."""
    opened: dict[int, int] = {}
    for run in _STARS.finditer(text):
        size, (before, after) = len(run[0]), _around(text, *run.span())
        if size not in _EMPHASIS or shielded[run.start()] or before == "\\":
            continue
        ends_word = _AFTER_EMPHASIS.match(text, run.end()) or is_wide(after)
        ends_label = before == ":" or (is_wide(before) and not before.isalnum())
        ends_label |= is_wide(before) and after.isalpha()
        attached = not before.isspace() and before != "/" and before + after not in _ENCLOSING
        if size in opened and attached and (ends_word or ends_label):
            first = opened[size]
            opened = {other: at for other, at in opened.items() if at < first}
            yield first, run.end(), size
        elif _may_open(before, after):
            opened[size] = run.start()
        else:
            opened.pop(size, None)  # among operators, no pair is plain


def _may_open(before: str, after: str) -> bool:
    outside = before.isspace() or before in "([\"'\u2018\u201c\u2013\u2014" or is_wide(before)
    kind = unicodedata.category(after or " ")
    inside = kind[0] in "LNS" or kind in ("Ps", "Pi") or after in tuple("\"'-_#@\\¿¡")
    return outside and inside and (before != after or after.isalnum())


def _around(text: str, start: int, end: int) -> tuple[str, str]:
    return text[start - 1] if start else "", text[end : end + 1]


def _is_in_word(character: str) -> bool:
    return character.isalnum() and not is_wide(character)
