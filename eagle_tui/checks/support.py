"""A text against its source: the line that each sentence rests on, and whether its facts stand.

It goes by the words alone, so a sentence gets a line but no verdict.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import PurePath

from eagle_tui.checks.support_index import Index, terms_in
from eagle_tui.checks.support_lines import lines_of, readable
from eagle_tui.checks.support_mentions import mentions_in
from eagle_tui.checks.support_sentence import Sentence
from eagle_tui.messages import Evidence, Message, Source

_LONGEST_QUOTE, _LONGEST_SHORT_ANSWER, _MOST_NAMED = 110, 250, 3
_index_of = lru_cache(1)(Index)  # every sample of an answer is checked against the same files


class Support:
    name, is_weighed = "support", False

    def examine(
        self, answer: str, context: Sequence[Message], sources: Sequence[Source]
    ) -> list[Evidence]:
        """A file from an earlier turn counts only if most of the answer rests on it."""
        question = context[-1]
        files = next((each.files for each in reversed(context) if each.files), ())
        passages = {each.attachment for each in sources}
        documents = (*sources, *(Source(f.name, "", f.text) for f in files if f not in passages))
        if not documents or any(each.is_manual for each in documents):
            return []
        index, found = _index_of(documents, is_numbered=bool(question.files)), list[Evidence]()
        lines = list(lines_of(answer))
        for line in lines:
            sentence = Sentence(answer[line.start : line.end], question.typed, index)
            found += sentence.evidence(self.name, line.start)
        if sources or question.files:
            return found
        added = terms_in(answer) - terms_in(question.typed)
        resting = sum(
            bool(e.source and added & terms_in(e.source.text)) for e in found if not e.verdict
        )
        return found if 2 * resting > len(lines) else []

    def line(self, answer: str, found: Sequence[Evidence]) -> str:
        facts = [each for each in found if each.verdict]
        parts = list(_failures(answer, facts))
        is_short = len(answer) <= _LONGEST_SHORT_ANSWER and len(list(lines_of(answer))) <= 2
        if is_short and (quoted := _very_line(answer, found)):
            return " · ".join([quoted, *parts])
        names = {PurePath(each.source.path).name for each in found if each.source}
        where = names.pop() if len(names) == 1 else "the sources" if names else "the source"
        if facts:
            count = sum(each.verdict == "confirmed" for each in facts)
            parts.insert(0, f"Names, numbers and dates: {count} of {len(facts)} found in {where}")
        return " · ".join(parts)


def as_whole_words(text: str) -> re.Pattern[str]:
    """4 does not stand in 4.5, nor 500 in 1,500."""
    words = r"\s+".join(map(re.escape, text.split()))
    return re.compile(rf"(?<!\w)(?<!\d[.,]){words}(?!\w|[.,]\d)", re.IGNORECASE)


def quote(source: Source, fact: str, most: int = _LONGEST_QUOTE) -> str:
    """The line with its file's name, cut at words to about `most` characters around the fact."""
    text, keys = source.text, {key for each in mentions_in(fact) for key in each.readings}
    middle = next((each.start for each in mentions_in(text) if each.keys & keys), 0)
    start = max(min(middle - most // 2, len(text) - most), 0)
    start = text.rfind(" ", max(start - 15, 0), start) + 1 or start
    end = max(text.find(" ", start + most, start + most + 15), start + most)
    end = len(text) if len(text) - end < 15 else end
    cut = "…" * (start > 0) + text[start:end] + "…" * (end < len(text))
    return f"“{cut}” · {PurePath(source.path).name}"


def _very_line(answer: str, found: Sequence[Evidence]) -> str:
    """The one that says otherwise; or else the one that most of the answer points to."""
    counts = Counter(each.source for each in found)

    def rank(each: Evidence) -> tuple[bool, bool, int]:
        return each.verdict == "contradicted", bool(each.verdict), counts[each.source]

    best = max((each for each in found if each.source), key=rank, default=None)
    if not (best and best.source):
        return ""
    return quote(best.source, best.correction or answer[best.start : best.end])


def _failures(answer: str, facts: Sequence[Evidence]) -> Iterator[str]:
    said = [(each, readable(answer[each.start : each.end])) for each in facts]
    wrong = [f"{each.correction}, not {text}" for each, text in said if each.correction]
    missing = [text for each, text in said if each.verdict == "not_found"]
    for label, texts in (("✗ it has", wrong), ("? not found:", missing)):
        if named := list(dict.fromkeys(texts)):
            more = f" and {len(named) - _MOST_NAMED} more" * (len(named) > _MOST_NAMED)
            yield f"{label} {'; '.join(named[:_MOST_NAMED])}{more}"
