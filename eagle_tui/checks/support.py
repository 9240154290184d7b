"""Whether the names, dates and numbers of an answer stand in what it was written from."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from eagle_tui.claims.spans import find_spans
from eagle_tui.claims.words import words_in
from eagle_tui.messages import Evidence, Message, Source


class Support:
    """It goes by the words alone, so a passage that confirms a name may not be about it."""

    name, is_weighed = "support", False

    def examine(
        self, answer: str, context: Sequence[Message], sources: Sequence[Source]
    ) -> Iterator[Evidence]:
        question = context[-1]
        if not (sources := sources or [Source(f.name, "", f.text) for f in question.files]):
            return
        for span in find_spans(answer, words_in(question.typed)):
            pattern = as_whole_words(span.text)
            lines = (
                Source(source.path, source.location, _line_at(source.text, match))
                for source in sources
                if (match := pattern.search(source.text))
            )
            line = next(lines, None)
            yield Evidence(self.name, *span[:2], "confirmed" if line else "not_found", source=line)

    def line(self, answer: str, found: Sequence[Evidence]) -> str:
        source = next((each.source for each in found if each.source), None)
        return f"“{source.text}” · {PurePath(source.path).name}" if source else ""


def as_whole_words(text: str) -> re.Pattern[str]:
    """4 does not stand in 4.5, nor 500 in 1,500."""
    words = r"\s+".join(map(re.escape, text.split()))
    return re.compile(rf"(?<!\w)(?<!\d[.,]){words}(?!\w|[.,]\d)", re.IGNORECASE)


def _line_at(text: str, match: re.Match[str], most: int = 200) -> str:
    before = text[max(match.start() - most, 0) : match.start()].rpartition("\n")[2]
    return (before + match[0] + text[match.end() : match.end() + most].partition("\n")[0]).strip()
