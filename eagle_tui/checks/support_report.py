"""A text from anywhere against its source, sentence by sentence: for `eagle score` and `/check`."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field

from eagle_tui.checks.support import Support, quote
from eagle_tui.checks.support_lines import lines_of, readable
from eagle_tui.messages import Evidence, Source

CAUTION = "Only names, numbers and dates are compared. Read each sentence against its line."
_LONGEST_QUOTE = 240


@dataclass
class Reported:
    """A sentence, with the lines that it and its facts point to, and the facts that failed."""

    start: int
    end: int
    lines: dict[Source, str] = field(default_factory=dict)
    marks: list[Evidence] = field(default_factory=list)

    def notes(self, text: str) -> list[tuple[str, bool]]:
        """Each with whether it is a mark."""
        quotes = [
            f"{quote(source, fact, _LONGEST_QUOTE)}{', ' * bool(source.location)}{source.location}"
            for source, fact in self.lines.items()
        ]
        marks = [_in_words(each, readable(text[each.start : each.end])) for each in self.marks]
        notes = [(each, False) for each in quotes or ["No line of the source is like this."]]
        return notes + [(each, True) for each in marks]


def report(text: str, evidence: Sequence[Evidence]) -> list[Reported]:
    sentences = [Reported(line.start, line.end) for line in lines_of(text)]
    for each in (each for each in evidence if each.check == Support.name):
        sentence = sentences[bisect_right(sentences, each.start, key=lambda s: s.start) - 1]
        is_in_sight = any(text[each.start : each.end] in line.text for line in sentence.lines)
        if each.source and not (each.verdict == "confirmed" and is_in_sight):
            sentence.lines.setdefault(each.source, each.correction or text[each.start : each.end])
        if each.verdict in ("contradicted", "not_found"):
            sentence.marks.append(each)
    return sentences


def total(evidence: Sequence[Evidence]) -> str:
    verdicts = [each.verdict for each in evidence if each.check == Support.name and each.verdict]
    if not verdicts:
        return "It has no names, numbers or dates to compare."
    found, other = verdicts.count("confirmed"), verdicts.count("contradicted")
    missing = verdicts.count("not_found")
    return f"Names, numbers and dates: {found} found, {other} different, {missing} not found."


def _in_words(mark: Evidence, said: str) -> str:
    if mark.correction:
        return f"✗ {said}: the source has {mark.correction} there"
    return f"? {said}: not found in the source"
