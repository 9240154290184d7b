"""The lines of some documents, by their words and values, and what stands around a fact."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eagle_tui.checks.support_lines import Line, lines_of, readable
from eagle_tui.checks.support_mentions import WORD, Mention, mentions_in, name_key, values_in
from eagle_tui.claims.words import FILLER, stem
from eagle_tui.messages import Source

Scores = NDArray[np.float64]

_HALF_AT = 3  # a word so many words further off counts half
_MOST_TERMS = 40
_IN_ROW, _NEARBY = 0.7, 0.3
_PLAIN = ("", ".txt", ".md", ".markdown", ".rst", ".log")
_SMALL, _CAPITAL = "small", "capital"
_INSIDE = re.compile(r"(?<=[\w,:;|] )[^\W\d_a-z]\w+|\b[A-Z](?:\.?[A-Z])+\b")
_INITIALS = re.compile(r"\b(?:[A-Z]\.){2,5}|\b[A-Z]\w+(?:\s(?:(?:of|and|for|the)\s){0,2}[A-Z]\w+)+")


class Surroundings(NamedTuple):
    """How near each term stands, from 1 down. `slot` has the nearest words, with their side."""

    before: dict[str, float]
    after: dict[str, float]
    slot: set[str]


class Clause:
    """A line of a document, or a sentence of an answer. `apart` are terms from outside it."""

    def __init__(self, text: str, apart: dict[str, float], line: Line | None = None) -> None:
        self.text, self._apart, self._line = text, apart, line
        self.mentions = mentions_in(text)
        self.around = cache(self._around)

    @cached_property
    def terms(self) -> list[tuple[int, str]]:
        """Each with its place. A value is one term, in any spelling."""
        values = [each for each in self.mentions if each.kind != "name" and each.readings]
        taken = {place for each in values for place in range(each.start, each.end)}
        words = (word for word in WORD.finditer(self.text) if word.start() not in taken)
        found = [(word.start(), _term(word[0])) for word in words]
        found += [(each.start, min(each.readings)) for each in values]
        return sorted((place, term) for place, term in found if term)

    def _around(self, fact: Mention) -> Surroundings:
        """What lies beyond another value of its kind is more likely about that one."""
        line, apart, slot = self._line, dict(self._apart), set[str]()
        if line and line.header:
            cells = line.header.split("|")[self.text.count("|", 0, fact.start) :]
            apart |= dict.fromkeys(terms_in("".join(cells[:1])), 1.0)
        least = _IN_ROW if line and line.is_row else 0.0
        fences = {m.start for m in self.mentions if m.kind == fact.kind != "name" and m.is_sure}
        sides = []
        for side, terms in (
            ("<", [each for each in reversed(self.terms) if each[0] < fact.start]),
            (">", [each for each in self.terms if each[0] >= fact.end]),
        ):
            near, distance = dict(apart), 0
            for place, term in terms[:_MOST_TERMS]:
                near[term] = max(_HALF_AT / (_HALF_AT + distance), least, near.get(term, 0))
                distance += 2 * _HALF_AT * bool(distance) if place in fences else 1
            sides.append(near)
            slot |= {side + term for _, term in terms[:1]}
        return Surroundings(sides[0], sides[1], slot)


class Place(NamedTuple):
    row: int
    mention: Mention


class Index:
    """Lines have numbers only in whole plain files: not in a PDF, nor in an earlier passage."""

    def __init__(self, sources: Sequence[Source], *, is_numbered: bool) -> None:
        self._is_numbered = is_numbered
        self._lines = [(source, line) for source in sources for line in lines_of(source.text)]
        self._clauses: dict[int, Clause] = {}
        rows = defaultdict[str, list[int]](list)
        for row in range(len(self._lines)):
            text = self._text(row)
            words = set(WORD.findall(text))
            keys = {*map(_term, words), *map(name_key, words), *initials_in(text)}
            keys |= {_SMALL + name_key(word) for word in words if word.islower()}
            keys |= {_CAPITAL + name_key(w.replace(".", "")) for w in _INSIDE.findall(text)}
            for key in keys.union(*(each.keys for each in values_in(text))):
                rows[key].append(row)
        self._rows = dict(rows)
        self._arrays: dict[str, NDArray[np.int64]] = {}

    def __contains__(self, key: str) -> bool:
        return key in self._rows

    def is_name(self, key: str) -> bool:
        """Whether the word has a capital inside a sentence, and never a small letter."""
        return self.has_capitals(key) and not self.is_plain_word(key)

    def has_capitals(self, key: str) -> bool:
        return _CAPITAL + key in self

    def is_plain_word(self, key: str) -> bool:
        return _SMALL + key in self

    def weight(self, term: str) -> float:
        """Rare terms say more. One that the documents lack says as much as a fairly rare one."""
        return math.log1p((len(self._lines) + 10) / len(self._rows.get(term, range(3))))

    def holding(self, keys: Iterable[str]) -> NDArray[np.bool_]:
        """For each line, whether it has any of them."""
        found = np.zeros(len(self._lines), bool)
        for key in self._rows.keys() & keys:
            if key not in self._arrays:
                self._arrays[key] = np.array(self._rows[key])
            found[self._arrays[key]] = True
        return found

    def scores(self, weights: dict[str, float]) -> Scores:
        """The weight of the terms in each line, and a little for those in the lines beside it."""
        total = np.zeros(len(self._lines))
        for term, weight in weights.items():
            here = self.holding([term]).astype(float)
            here[1:] = np.maximum(here[1:], _NEARBY * here[:-1])
            total += weight * here
        return total

    def clause(self, row: int) -> Clause:
        if row not in self._clauses:
            source, line = self._lines[row]
            rows = range(max(row - 2, 0), min(row + 2, len(self._lines))) if not line.header else ()
            beside = [self._text(n) for n in rows if n != row and self._lines[n][0] is source]
            name = PurePath(source.path).stem
            apart = dict.fromkeys(terms_in("\n".join([*beside, line.heading, name])), _NEARBY)
            self._clauses[row] = Clause(self._text(row), apart, line)
        return self._clauses[row]

    def is_row(self, row: int) -> bool:
        return self._lines[row][1].is_row

    def column(self, place: Place) -> int | None:
        is_in_table = self._lines[place.row][1].header
        return self._text(place.row).count("|", 0, place.mention.start) if is_in_table else None

    def cited(self, row: int) -> Source:
        source, line = self._lines[row]
        has_number = self._is_numbered and PurePath(source.path).suffix.lower() in _PLAIN
        location = source.location or f"line {line.number}" * has_number
        return replace(source, location=location, text=readable(self._text(row)))

    def _text(self, row: int) -> str:
        source, line = self._lines[row]
        return source.text[line.start : line.end]


def terms_in(text: str) -> set[str]:
    values = (min(each.readings) for each in values_in(text) if each.readings)
    return {*map(_term, WORD.findall(text)), *values} - {""}


def initials_in(text: str) -> set[str]:
    """As a name's keys, so that "UN", "U.N." and "United Nations" find one another."""
    runs = ("".join(re.findall(r"\b[A-Z]", run)) for run in _INITIALS.findall(text))
    parts = (part for each in runs for part in (each, each[1:], each[:2]))
    return {name_key(part) for part in parts if len(part) > 1}


def best_rows(scores: Scores, most: int) -> list[int]:
    """Of equal ones, the first."""
    rows, left = list[int](), scores.copy()
    while len(rows) < most and left.any():
        rows.append(int(left.argmax()))
        left[rows[-1]] = 0
    return rows


@lru_cache(2**16)
def _term(word: str) -> str:
    bare = name_key(word)[1:]
    if word.lower() in FILLER or not bare:
        return ""
    return "~" + stem(re.sub(r"(?<=\w{3})(?:ing|ed|ly|e)$", "", bare))
