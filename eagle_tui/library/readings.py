"""What the second reader finds in each passage, and which passages are versions of one another."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from eagle_tui.checks.support_lines import lines_of, readable
from eagle_tui.claims.asking import telling_stems, telling_words
from eagle_tui.claims.words import stem, stems_in
from eagle_tui.helpers.client import Helpers
from eagle_tui.library.passages import QUOTED
from eagle_tui.messages import Source
from eagle_tui.system.jobs import Job

_LONGEST_SPAN, _SPANS_KEPT = 24, 30  # in tokens; and for each passage
_AROUND = " \n|*_,;:-"
_WIDEST_MARGIN, _LONGEST_UNIT = 15.0, 2
# Set on benchmarks/data/households. Twins share so much of their words that they are versions
# whatever the reader finds; passages that are only alike must also give different answers.
TWINS, ALIKE = 0.7, 0.4
LEAST_MARGIN, MARGIN_WEIGHT = -6.0, 0.25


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
        plain = (word.replace(",", "").removesuffix(".00") for word in telling_words(words))
        return {stem(word) for word in plain if word}

    return frozenset(stems(text) - stems(question))


def holds(said: frozenset[str], span: Span) -> bool:
    """All of the span's words; or, if the span is the longer, it has all of the answer's."""
    words = span.words
    if any(word[0].isdigit() for word in words):  # "lb" may have been written out
        words = frozenset(word for word in words if word[0].isdigit() or len(word) > _LONGEST_UNIT)
    return words <= said or bool(said and said <= span.words)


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


def are_versions(question: str, first: Reading, second: Reading) -> bool:
    """Whether they seem to say the same thing at different times.

    Two cars' records are alike too, but the question then names what only the first has.
    """
    if age(first) == age(second):
        return False
    if first.source.path == second.source.path:
        return differ(first, second)
    a, b = (stems_in(f"{PurePath(e.source.path).stem} {e.source.as_read}") for e in (first, second))
    words = [{word for word in each if word.isalpha()} for each in (a, b)]
    shared = len(words[0] & words[1]) / max(len(words[0] | words[1]), 1)
    is_alike = shared >= TWINS or (shared >= ALIKE and differ(first, second))
    return is_alike and telling_stems(question) & a <= b


def age(reading: Reading) -> tuple[str, bool]:
    """The newer is the greater."""
    return reading.source.date, not reading.source.location.endswith(QUOTED)


def differ(first: Reading, second: Reading) -> bool:
    """As two amounts or two names do, and not as an amount and a name."""
    if not all(each.spans and each.margin >= LEAST_MARGIN for each in (first, second)):
        return False
    a, b = first.spans[0], second.spans[0]
    has_digits = {any(word[0].isdigit() for word in span.words) for span in (a, b)}
    return len(has_digits) == 1 and not holds(a.words, b)
