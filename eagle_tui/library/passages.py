"""Cutting a document into the passages that are searched, and that the model is given."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from eagle_tui.library import limits

# Characters, without headings. The usual passage has some 130 tokens.
USUAL, _LONGEST_PROSE, LONGEST = 500, 620, 800
QUOTED = "Quoted from an earlier message"
UNDER = " › "
_SHORTEST_WORTH_A_BREAK = USUAL // 3
_LONGEST_TITLE, _LONGEST_HEADING, _LONGEST_CHAIN = 100, 200, 400
_PARAGRAPH_END = r"(?:(?<=[^\n]{40})|(?<=[.!?\d|)]))\n\n+"  # and no title's
_BREAKS = [re.compile(each) for each in (_PARAGRAPH_END, r"\.\n|\n\n", r"\. |。", r"\n", " ")]
_ROW_BREAKS = [re.compile(each) for each in (r"\n", r"\|", " ")]
_FENCE_OR_HEADING = re.compile(
    r"^(?P<fence>`{3,}+(?!.*`)|~{3,})"
    r"|^(?P<marks>#{1,6})[ \t]+(?P<title>.+)"
    r"|(?:\A|(?<=\n\n))(?P<underlined>\w.*+)\n(?P<rule>={3,}|-{3,}) *$",
    re.MULTILINE,
)
_TABLE = re.compile(
    r"^(?P<header>(?:\|.*+\n)?.*+\n(?=.*\|)[ |:]*+-[ |:-]*+\n)(?:[^|\n]*+\|.*+\n?)++", re.MULTILINE
)
# Python normalises a long run of accents in quadratic time.
_STRETCH = re.compile(r".{1,1000}\S{0,100}", re.DOTALL)
_TITLE = re.compile(r"(?!Slide 1$)[^|]*[^\W\d]")
_LIGATURE = re.compile("[\ufb00-\ufb06]")


class Section(NamedTuple):
    """The text under a chain of headings, on one page. Without either, lines tell the place.

    The first `body` characters of the text only spell headings that the chain holds.
    """

    text: str
    heading: str = ""
    page: int | None = None
    body: int = 0


@dataclass(frozen=True)
class Document:
    """`left_out` says what could not be read, as the end of a sentence about the file."""

    sections: list[Section]
    left_out: str = ""


class Passage(NamedTuple):
    """The text stands alone: it opens with its headings, and with its table's header."""

    location: str
    heading: str
    text: str

    @property
    def body(self) -> str:
        return self.text.removeprefix(self.heading)


def normalised(text: str) -> str:
    """One spelling for what looks the same, so that a search finds it."""
    text = _LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    text = text.replace("\N{SOFT HYPHEN}", "")
    return _STRETCH.sub(lambda match: unicodedata.normalize("NFC", match[0]), text)


def sections_of(
    markdown: str, page: int | None = None, chain: dict[int, str] | None = None
) -> list[Section]:
    """`chain` has the heading of each level, and carries them from one page to the next."""
    text, chain = normalised(markdown), {} if chain is None else chain
    sections, start, body, end = list[Section](), 0, 0, 0

    def close(stop: int) -> None:
        heading = UNDER.join(chain.values())
        if len(heading) > _LONGEST_CHAIN:
            sections.append(Section(text[start:stop], f"…{heading[-_LONGEST_CHAIN:]}", page))
        else:
            sections.append(Section(text[start:stop], heading, page, body - start))
        limits.require_within(len(sections), limits.HEADINGS, "headings")

    for level, title, match in _headings(text):
        if text[end : match.start()].strip() or level <= max(chain, default=0) or body < end:
            close(match.start())
            start = body = match.start()
        for deeper in range(level, 7):
            chain.pop(deeper, None)
        end, chain[level] = match.end(), title
        if len(title) > _LONGEST_HEADING:
            chain[level] = f"{title[:_LONGEST_HEADING]}…"
        else:
            body = end
    close(len(text))
    return sections


def _headings(text: str) -> Iterator[tuple[int, str, re.Match[str]]]:
    fence = ""
    for match in _FENCE_OR_HEADING.finditer(text):
        if fence:
            fence = "" if (match["fence"] or "").startswith(fence) else fence
        elif match["fence"]:
            fence = match["fence"]
        elif match["marks"]:
            title = match["title"].strip()
            bare = title.rstrip("#")  # closing marks follow a space, unlike the one in C#
            yield len(match["marks"]), bare.strip() if bare.endswith(" ") else title, match
        else:
            yield 1 if "=" in match["rule"] else 2, match["underlined"].strip(), match


def passages_of(sections: Iterable[Section]) -> Iterator[Passage]:
    line = 1
    for text, heading, page, body in sections:
        line += text.count("\n", 0, body)
        if body and not text[body:].strip():
            yield Passage(f"page {page}" if page else heading, heading, heading)
        for table_header, piece in _pieces(text[body:]):
            if words := piece.strip():
                first = line + piece.count("\n", 0, piece.index(words[0]))
                location = f"page {page}" if page else heading or f"line {first}"
                whole = "\n".join(filter(None, (heading, table_header, words)))
                yield Passage(location, heading, whole)
            line += piece.count("\n")


def titled(passages: Iterable[Passage]) -> Iterator[Passage]:
    """Each opens with the document's first line too, if that is short enough to be its title."""
    title = None
    for location, heading, text in passages:
        if title is None:
            title = text.partition("\n")[0].partition(UNDER)[0].strip()
            title = "" if len(title) > _LONGEST_TITLE or not _TITLE.match(title) else title
        if text.startswith(title):
            yield Passage(location, heading, text)
        else:
            opening = title + (UNDER if heading else "\n")
            yield Passage(location, opening + heading if heading else title, opening + text)


def _pieces(text: str) -> Iterator[tuple[str, str]]:
    """Each with its table's header. It ends at the best break that leaves it long enough."""
    tables = _TABLE.finditer(text)
    start, header, table = 0, "", next(tables, None)
    while len(text) - start > _LONGEST_PROSE:
        end = start + USUAL
        while table and table.end() <= end:
            table = next(tables, None)
        end = _break(text, start, in_table=bool(table and table.start() < end))
        if table and start < table.start() < end <= table.end("header"):
            end = table.start()
        yield header, text[start:end]
        start, header = end, ""
        if table and table.start() < start:
            header = text[table.start() : min(table.end("header"), table.start() + LONGEST)].strip()
    yield header, text[start:]


def _break(text: str, start: int, *, in_table: bool) -> int:
    """A row or a paragraph may run over, to stay whole. A short line stays with what follows it."""
    earliest, usual = start + _SHORTEST_WORTH_A_BREAK, start + USUAL
    best, *others = _ROW_BREAKS if in_table else _BREAKS
    latest = start + (LONGEST if in_table else _LONGEST_PROSE)
    if ends := [each.end() for each in best.finditer(text, earliest, latest)]:
        return max((end for end in ends if end <= usual), default=ends[0])
    for mark in others:
        if ends := [each.end() for each in mark.finditer(text, earliest, usual)]:
            return ends[-1]
    return usual
