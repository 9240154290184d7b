"""What the second reader finds in each passage, and which passages are versions of one another."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from eagle_tui.checks.support_lines import lines_of, readable
from eagle_tui.claims.words import FILLER, stem, stems_in, words_in
from eagle_tui.helpers.client import Helpers
from eagle_tui.library.passages import QUOTED
from eagle_tui.messages import Source
from eagle_tui.system.jobs import Job

_LONGEST_SPAN, _SPANS_KEPT = 24, 30  # in tokens; and for each passage
_AROUND = " \n|*_,;:-"
_WIDEST_MARGIN = 15.0
# `benchmarks/look_up.py choosing` tries these. Versions share this much of their words.
ALIKE, SURE_MARGIN, MARGIN_WEIGHT = 0.3, -3.0, 0.25


class Span(NamedTuple):
    """`share` is its part of the belief that the reader gives to all spans of the passage."""

    text: str
    start: int
    share: float
    words: frozenset[str]


@dataclass(frozen=True)
class Reading:
    """`margin` is the log-odds that the passage answers at all.

    The `spans` add something to the question, and the likeliest is the first.
    """

    source: Source
    margin: float
    spans: tuple[Span, ...]

    @property
    def is_sure(self) -> bool:
        return bool(self.spans) and self.margin >= SURE_MARGIN

    @property
    def promise(self) -> float:
        return (self.source.score or 0) + MARGIN_WEIGHT * self.margin

    @property
    def line(self) -> Source:
        """That of the likeliest span."""
        source, text = self.source, self.source.as_read
        ends = (line for line in lines_of(text) if line.end > self.spans[0].start)
        line = next((text[each.start : each.end] for each in ends), text)
        return Source(source.path, source.location, readable(line), date=source.date)

    def share_held_by(self, said: frozenset[str]) -> float:
        return sum(span.share for span in self.spans if holds(said, span))


def new_stems(question: str, text: str) -> frozenset[str]:
    """Amounts are alike with and without their separators and their zero cents."""

    def stems(words: str) -> set[str]:
        plain = (word.replace(",", "").removesuffix(".00") for word in words_in(words) - FILLER)
        return {stem(word) for word in plain if word}

    return frozenset(stems(text) - stems(question))


def holds(said: frozenset[str], span: Span) -> bool:
    """All of the span's words; or, if the span is the longer, it has all of the answer's."""
    return span.words <= said or bool(said and said <= span.words)


def read(models: Helpers, question: str, source: Source) -> Reading:
    """With the file's name, which may be all that says whose a document is."""
    return Reading(source, *_read(models, question, PurePath(source.path).stem, source.as_read))


@lru_cache(256)  # a passage is read before the model answers, and again after
def _read(models: Helpers, question: str, name: str, text: str) -> tuple[float, tuple[Span, ...]]:
    logits = models.read(question, f"{name}\n{text}", Job())
    count, offsets = len(logits.start), logits.offsets - len(name) - 1
    length = np.arange(count)[None, :] - np.arange(count)[:, None]
    is_allowed = (length >= 0) & (length < _LONGEST_SPAN) & (offsets[:, :1] >= 0)
    if not is_allowed.any():
        return -_WIDEST_MARGIN, ()
    scores = np.where(is_allowed, logits.start[:, None] + logits.end[None, :], -np.inf)
    total, spans = float(np.logaddexp.reduce(scores, axis=None)), []
    for first, last in zip(*np.divmod(np.argsort(-scores, None)[:_SPANS_KEPT], count), strict=True):
        start = int(offsets[first, 0])
        said = " ".join(text[start : offsets[last, 1]].strip(_AROUND).split())
        if is_allowed[first, last] and (words := new_stems(question, said)):
            spans.append(Span(said, start, float(np.exp(scores[first, last] - total)), words))
    return float(np.clip(total - logits.no_answer, -_WIDEST_MARGIN, _WIDEST_MARGIN)), tuple(spans)


def versions_of(question: str, reading: Reading, others: Sequence[Reading]) -> list[Reading]:
    """Those that seem to be about the same thing, and give another answer."""
    return [
        other
        for other in others
        if reading.is_sure and other.is_sure
        if _differ(reading, other) and _are_versions(question, reading.source, other.source)
    ]


def age(reading: Reading) -> tuple[str, bool]:
    """The newer is the greater."""
    return reading.source.date, not _is_quoted(reading.source)


def _differ(first: Reading, second: Reading) -> bool:
    """As two amounts or two names do, and not as an amount and a name."""
    a, b = first.spans[0], second.spans[0]
    has_digits = {any(word[0].isdigit() for word in span.words) for span in (a, b)}
    return len(has_digits) == 1 and not holds(a.words, b)


def _is_quoted(source: Source) -> bool:
    return source.location.endswith(QUOTED)


def _are_versions(question: str, first: Source, second: Source) -> bool:
    """Two cars' records are alike too, but the question then names what only one of them has."""
    if first.path == second.path:
        return _is_quoted(first) != _is_quoted(second)
    a, b = (stems_in(f"{PurePath(each.path).stem} {each.as_read}") for each in (first, second))
    asked = stems_in(" ".join(words_in(question) - FILLER))
    words = [{word for word in each if word.isalpha()} for each in (a, b)]
    is_alike = len(words[0] & words[1]) >= ALIKE * len(words[0] | words[1])
    return is_alike and asked & a <= b
