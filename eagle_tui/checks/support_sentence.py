"""One sentence against the documents' lines.

A fact is compared with each place that gives it, and with each rival: another value of its kind in
a line that the sentence resembles. A place fits by the words that stand near both.
"""

import re
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from eagle_tui.checks.support_index import (
    Clause,
    Index,
    Place,
    Surroundings,
    best_rows,
    initials_in,
    terms_in,
)
from eagle_tui.checks.support_lines import readable
from eagle_tui.checks.support_mentions import (
    WORD,
    Mention,
    amounts,
    in_other_units,
    name_key,
    spellings,
    unit_of,
    values_in,
)
from eagle_tui.messages import Evidence

# Tuned with benchmarks/support.py.
_LEAST_SHARED = 0.25  # of a sentence's weight, for a line to be shown
_FITS, _FITS_ALONE = 0.25, 0.35  # with a word in the same slot, and without
_COPIED = 0.75  # the sentence is nearly the line itself
_LEAST_GAIN, _MOST_LOSS, _RUNNER_UP = 0.2, 0.25, 0.8
_ASKED, _OTHER_SIDE = 0.6, 0.7
_MOST_LINES, _MOST_PLACES, _LONGEST_QUESTION = 4, 30, 500
_ROUNDED_BY = Fraction(15, 100)
_HEDGE = re.compile(
    r"(?i)(?:\b(?:about|around|roughly|approximately|nearly|almost|over|under|some|than|to|least)"
    r"\s|~)\Z"
)
# A text that counts its own parts, or numbers them.
_OF_THE_TEXT = re.compile(r"(?i)[\s-](?:words?|sentences?|bullet|steps|key|main)\b")
_SPELLED_OUT = re.compile(r"[\w ]{0,40}\(([A-Z]{2,8})\)")
_SUBJECT_OF = re.compile(r" (?:is|was|has|had|will|said|says|told|won|and [A-Z]\w+|\w+ed)\b|, who")
_PLAIN_ENDING = re.compile(r"(?:s|ing|ed|ly|ion|ment|[nio]ce|ty|ure|age|one|ple|ch|ip)$")
_NUMBERED = re.compile(r"(?i)\b(?:step|option|method|passage|tip)s?\s\Z")


class Sentence:
    def __init__(self, text: str, question: str, index: Index) -> None:
        asked, self._said_by_user = _asked(question)
        self._clause, self._index = Clause(text, asked if len(terms_in(text)) < 4 else {}), index
        own = {term: index.weight(term) for _, term in self._clause.terms}
        self._weights = own
        self._own_scores = index.scores(own)
        others = {term: _ASKED * index.weight(term) for term in asked if term not in own}
        self._scores = self._own_scores + index.scores(others)
        self._rows = best_rows(self._scores * (self._own_scores > 0), _MOST_LINES)

    def evidence(self, check: str, offset: int) -> Iterator[Evidence]:
        """First the sentence's own line, if it has one."""
        text, index = self._clause.text, self._index
        for row in self._rows[:1]:
            if self._own_scores[row] >= _LEAST_SHARED * sum(self._weights.values()):
                yield Evidence(check, offset, offset + len(text), None, source=index.cited(row))
        for fact in filter(self._is_claimed, self._clause.mentions):
            span = offset + fact.start, offset + fact.end
            around = self._clause.around(fact)
            given = islice(self._places(fact), _MOST_PLACES)
            places = {each: self._shared(around, each) for each in given}
            place = max(places, key=lambda each: sum(places[each]), default=None)
            if rival := self._rival(fact, around, places):
                said = _written(index.clause(rival.row).text, rival.mention)
                yield Evidence(check, *span, "contradicted", said, index.cited(rival.row))
            elif place and (fact.is_sure or self._is_given(fact, sum(places[place]))):
                yield Evidence(check, *span, "confirmed", source=index.cited(place.row))
            elif fact.is_sure or (not place and self._is_subject(fact)):
                yield Evidence(check, *span, "not_found")

    def _is_given(self, unsure: Mention, fit: float) -> bool:
        is_name = unsure.kind == "name"
        return all(map(self._index.is_name, unsure.readings)) if is_name else fit >= _FITS

    def _is_claimed(self, fact: Mention) -> bool:
        text, keys = self._clause.text, fact.readings
        if fact.kind == "name":
            return not keys <= self._said_by_user
        counts = _OF_THE_TEXT.match(text, fact.end) or _NUMBERED.search(text[: fact.start][-10:])
        return bool(keys) and not counts and keys.isdisjoint(self._said_by_user)

    def _places(self, fact: Mention) -> Iterator[Place]:
        """Where the documents give it, in the lines that are most like the sentence."""
        if fact.kind == "name":
            yield from self._places_of_name(fact)
            return
        unit = unit_of(self._clause.text, fact) if fact.kind == "number" else ""
        converted = dict(in_other_units(fact.readings, unit))
        rows = self._best(self._index.holding([*fact.readings, *converted]))
        for row in dict.fromkeys([*rows, *self._rows]):
            clause = self._index.clause(row)
            for each in clause.mentions:
                if each.keys & fact.readings or self._rounds(fact, each):
                    if (
                        not unit
                        or each.kind != "number"
                        or unit_of(clause.text, each) in (unit, "")
                    ):
                        yield Place(row, each)
                elif (units := [converted[key] for key in each.readings & converted.keys()]) and (
                    unit_of(clause.text, each) in units
                ):
                    yield Place(row, each)

    def _places_of_name(self, name: Mention) -> Iterator[Place]:
        """All of its words must stand somewhere, or else its initials."""
        words = [spellings(key) for key in name.readings]
        if not all(any(key in self._index for key in word) for word in words):
            spelled_out = _SPELLED_OUT.match(self._clause.text, name.end)
            short = initials_in(self._clause.text[name.start : name.end])
            short |= {name_key(spelled_out[1])} if spelled_out else set()
            words = [{key for key in short if self._index.has_capitals(key)}]
        holding = [self._index.holding(word) for word in words]
        keys = set[str]().union(*words)
        whole = self._best(np.logical_and.reduce(holding))
        for row in dict.fromkeys([*whole, *self._best(np.logical_or.reduce(holding))]):
            text = self._index.clause(row).text
            spans = [w.span() for w in WORD.finditer(text) if name_key(w[0]) in keys] or [(0, 0)]
            for start, end in spans:
                run = (m for m in self._index.clause(row).mentions if m.start <= start < m.end)
                yield Place(row, next(run, name._replace(start=start, end=end)))

    def _best(self, holding: NDArray[np.bool_]) -> list[int]:
        return best_rows((self._scores + 1) * holding, _MOST_LINES)

    def _rounds(self, fact: Mention, exact: Mention) -> bool:
        """$436 may stand for 435.86, and "about 1,500" for 1,450."""
        if not fact.kind == exact.kind == "number":
            return False
        text = self._clause.text
        is_hedged = _HEDGE.search(text[: fact.start][-15:])
        is_scaled = text[fact.start : fact.end].endswith("illion")
        for stated in filter(None, amounts(fact.readings)):
            step = Fraction(1, 1000)
            while not stated % (step * 10) and (is_hedged or is_scaled or step < 1):
                step *= 10
            room = min(step, _ROUNDED_BY * stated) if is_hedged else min(step / 2, stated / 25)
            if any(v % step and abs(v - stated) <= room for v in amounts(exact.readings)):
                return True
        return False

    def _rival(
        self, fact: Mention, around: Surroundings, places: dict[Place, list[float]]
    ) -> Place | None:
        """The one value that has its slot, and that fits clearly better than any of its places."""
        found = dict[frozenset[str], tuple[float, Place]]()
        for rival in islice(self._rivals(fact), _MOST_PLACES):
            shared, keys = self._shared(around, rival), rival.mention.readings
            is_akin = bool(fact.readings & keys)  # another first name, or another last
            own = [each for each in places if not is_akin or fact.readings <= each.mention.readings]
            fit = sum(shared) + is_akin * _FITS
            is_better = all(self._is_better(rival, shared, each, places[each]) for each in own)
            if is_better and fit >= max(self._needed(fact, around, rival), found.get(keys, [0])[0]):
                found[keys] = fit, rival
        ranked = sorted(found.values(), key=lambda each: -each[0])
        is_clear = len(ranked) < 2 or places or ranked[1][0] < _RUNNER_UP * ranked[0][0]
        return ranked[0][1] if ranked and is_clear else None

    def _needed(self, fact: Mention, around: Surroundings, rival: Place) -> float:
        """Any name may stand beside any other, so a name needs more of its slot than a value."""
        same = len(around.slot & self._index.clause(rival.row).around(rival.mention).slot)
        is_plain = all(map(self._index.is_plain_word, rival.mention.readings))
        if fact.kind == "name" and (is_plain or not self._is_name(fact)):
            return _COPIED if same == len(around.slot) else 2.0
        if self._index.is_row(rival.row):
            return _FITS
        if fact.kind == "name":
            is_given = any(key in self._index for key in fact.readings)
            return (
                _FITS if same == len(around.slot) else _FITS_ALONE if same and is_given else _COPIED
            )
        if not fact.is_sure:
            return _FITS_ALONE if same else 2.0
        return _FITS if same else _FITS_ALONE

    def _is_better(self, rival: Place, shared: list[float], own: Place, its: list[float]) -> bool:
        """Much speaks for the rival alone, and little for the fact's own place alone."""
        gain = sum(max(a - b, 0) for a, b in zip(shared, its, strict=True))
        loss = gain - sum(shared) + sum(its)
        columns = {self._index.column(each) for each in (rival, own)}
        is_one_column = len(columns) == 1 and None not in columns
        is_near = rival.row == own.row or any(self._index.is_row(p.row) for p in (rival, own))
        is_plainly_copied = is_one_column or sum(shared) >= _COPIED
        if rival.mention.kind == "name" and not is_plainly_copied and (is_near or sum(its) > _FITS):
            return False
        return gain >= _LEAST_GAIN / (1 + is_one_column) and loss <= _MOST_LOSS * gain

    def _rivals(self, fact: Mention) -> Iterator[Place]:
        """Values of its kind in the sentence's lines, which the sentence does not give as well."""
        text, index = self._clause.text, self._index
        stated = {key for each in self._clause.mentions for key in each.readings}
        unit = unit_of(text, fact) if fact.kind == "number" else ""
        is_odd = fact.is_sure or not _PLAIN_ENDING.search(text[fact.start : fact.end])
        if fact.kind == "name" and (all(map(index.is_plain_word, fact.readings)) or not is_odd):
            return
        for row in self._rows:
            clause = index.clause(row)
            for each in clause.mentions:
                is_figure = index.is_row(row) and (fact.kind, each.kind) == ("number", "year")
                if each.kind != fact.kind and not is_figure:
                    continue
                if each.kind == "name":
                    is_rival = self._is_other_name(fact, each, clause.text[each.start : each.end])
                elif each.kind == "number":
                    units = (unit, "") if index.is_row(row) else (unit,)
                    is_rival = each.is_sure and unit_of(clause.text, each) in units
                else:
                    is_rival = True
                if is_rival and (each.kind == "name" or each.keys.isdisjoint(stated)):
                    yield Place(row, each)

    def _is_name(self, fact: Mention) -> bool:
        return (
            fact.is_sure or self._is_subject(fact) or all(map(self._index.is_name, fact.readings))
        )

    def _is_subject(self, fact: Mention) -> bool:
        """A word that opens the sentence, acts in it, and does not end as plain words do."""
        text = self._clause.text
        is_plain = _PLAIN_ENDING.search(text[fact.start : fact.end])
        return fact.kind == "name" and not is_plain and bool(_SUBJECT_OF.match(text, fact.end))

    def _is_other_name(self, fact: Mention, other: Mention, written: str) -> bool:
        """Not a longer or shorter form of it, such as the first name where it is the last."""
        index = self._index
        said = set(map(name_key, WORD.findall(self._clause.text)))
        new = other.readings - said.union(*map(spellings, fact.readings))
        if not any(map(index.has_capitals if other.is_sure else index.is_name, new)):
            return False
        if fact.readings & other.readings:
            return len(fact.readings) == len(other.readings)
        together = np.logical_and.reduce([index.holding([key]) for key in fact.readings | new])
        runs = (m for row in self._best(together) for m in index.clause(row).mentions)
        is_same = initials_in(written) & said or any(
            fact.readings | new <= m.readings for m in runs
        )
        return not is_same

    def _shared(self, said: Surroundings, place: Place) -> list[float]:
        """For each term near the fact, its share of their weight if it is also near this place."""
        there = self._index.clause(place.row).around(place.mention)
        shared, total = [], 0.0
        for own, same, other in (said.before, *there[:2]), (said.after, there.after, there.before):
            for term, nearness in own.items():
                weight = nearness * self._index.weight(term)
                shared.append(weight * max(same.get(term, 0), _OTHER_SIDE * other.get(term, 0)))
                total += weight
        return [each / total for each in shared]


def _written(line: str, value: Mention) -> str:
    """A date in figures comes whole."""
    dates = re.finditer(r"\d+[-/.]\d+[-/.]\d+", line) if value.kind == "day" else ()
    whole = next((each[0] for each in dates if each.start() <= value.start < each.end()), "")
    return whole or readable(line[value.start : value.end])


@lru_cache(1)
def _asked(question: str) -> tuple[dict[str, float], set[str]]:
    """The terms that help to find a line; and the keys of what an answer would only repeat."""
    values = (each.keys for each in values_in(question))
    keys = set(map(name_key, WORD.findall(question))).union(*values)
    return dict.fromkeys(terms_in(question[:_LONGEST_QUESTION]), _ASKED), keys
