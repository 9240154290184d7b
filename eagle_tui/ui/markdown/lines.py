"""What each line of an answer is. That depends on the lines before it, and on one line after."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import pairwise

from rich.style import Style

from eagle_tui.ui.markdown.inline import (
    BOLD,
    DIM,
    ITALIC,
    PLAIN,
    Piece,
    formatted,
    is_wide,
    literals,
)

BAR, BULLET = "▌", "•"

_QUOTES = re.compile(r"(?:[ \t]*+>(?= |$))*+")
_ITEM = re.compile(r"[ \t]*+(?:([-+*•]|\d{1,9}[.)])[ \t]++(?=\S))?")
_FENCE = re.compile(r"(`{3,9})[^`]*|(~~~) ?\w*\s*")
_HEADING = re.compile(r"(#{1,6}) +(?=\S)")
_SHEBANG = re.compile(r"#! ?/")
_TABLE_RULE = re.compile(r":?-+:?")
_NO_DIVIDER = re.compile(r"\\\||(?<= )\|{2,}")
_FIRST_WORD = re.compile(r"[*`\"'(\u201c]{0,3}([^\W\d_]++)(?![-(\d^_]|\s*[-+=/<>^]|\s+\* )")
_WORD = re.compile(r"[^\W\d_]{3}|[\u3040-\ud7a3]")
_NOT_WORDS = re.compile(r"[\d=+^/<>(_\\]| [-*]|\.\w|-[A-Z]")
_COMMAND = re.compile(r"\$ |[a-z./~]")
_FULL_STOP = re.compile(r"\S[.!?:]\s*$")
_MATHS_ENDS = {"$$": "$$", r"\[": r"\]", r"\(": r"\)"}


class LineKind(Enum):
    BLANK = auto()
    PROSE = auto()
    HEADING = auto()
    MATHS = auto()
    RULE = auto()
    FENCE = auto()
    CODE = auto()
    FENCE_END = auto()
    INDENTED = auto()
    TABLE_HEAD = auto()
    TABLE_RULE = auto()
    TABLE_ROW = auto()


@dataclass(frozen=True)
class Fence:
    mark: str
    language: str
    indent: int
    quotes: int


@dataclass(frozen=True)
class State:
    """What the lines so far leave open. `columns` holds a table's rules, such as `--:`."""

    previous: LineKind | None = None
    fence: Fence | None = None
    maths_end: str = ""
    columns: tuple[str, ...] = ()
    outer_pipes: bool = False
    quoted: bool = False
    listed: bool = False
    script: bool = False


@dataclass
class Line:
    """`lead` is what wrapped text hangs from: quote bars, indentation and a list's marker."""

    text: str
    start: int
    before: State
    kind: LineKind = LineKind.PROSE
    lead: list[Piece] = field(default_factory=list)
    body: list[Piece] = field(default_factory=list)
    cells: list[list[Piece]] = field(default_factory=list)
    columns: tuple[str, ...] = ()

    def piece(self, first: int, end: int | None = None, style: Style = PLAIN) -> Piece:
        return Piece(self.text[first:end], self.start + first, style)


def read(text: str, start: int = 0, state: State | None = None) -> Iterator[Line]:
    """`text` begins at offset `start` of its answer, where `state` held."""
    state = state or State()
    for source, following in pairwise([*text.split("\n"), ""]):
        line = Line(source.rstrip("\r"), start, state)
        inside = _in_fence(line) or _in_script(line) or _in_table(line) or _in_maths(line)
        state = inside or _other(line, following)
        if state.previous is not line.kind:
            state = replace(state, previous=line.kind)
        yield line
        start += len(source) + 1


def is_prose(text: str) -> bool:
    """Whether a sign before `text` is plainly no operator."""
    word = _FIRST_WORD.match(text)
    if word and (is_wide(word[1][0]) or (word[1][0].isupper() and len(word[1]) > 2)):
        return True
    return bool(_WORD.search(text)) and not _NOT_WORDS.search(text)


def _in_fence(line: Line) -> State | None:
    if not (fence := line.before.fence):
        return None
    quotes = re.match(rf"(?:[ \t]*+>){{{fence.quotes}}} ?" if fence.quotes else "", line.text)
    if not quotes:
        return None
    code = line.text[quotes.end() :]
    mark, indent = code.strip(), len(code) - len(code.lstrip())
    if mark.startswith(fence.mark) and not mark.strip(mark[0]) and indent < fence.indent + 4:
        line.kind = LineKind.FENCE_END
        return replace(line.before, fence=None)
    line.kind, line.lead, line.body = (
        LineKind.CODE,
        _bars(line, quotes.end()),
        [line.piece(quotes.end())],
    )
    return line.before


def _in_script(line: Line) -> State | None:
    """Nothing marks the end of a script that has no fence, so it runs on to the next one."""
    if not (line.before.script or _SHEBANG.match(line.text)) or _FENCE.fullmatch(line.text.strip()):
        return None
    if line.text.strip():
        line.kind, line.body = LineKind.INDENTED, [line.piece(0)]
    else:
        line.kind = LineKind.BLANK
    return State(script=True)


def _in_table(line: Line) -> State | None:
    state = line.before
    if not state.columns:
        return None
    line.columns = state.columns
    if state.previous is LineKind.TABLE_HEAD:
        line.kind = LineKind.TABLE_RULE
        return state
    cells = _cells(line.text, len(state.columns))
    if line.text.lstrip().startswith("|") if state.outer_pipes else len(cells) > 1:
        line.kind = LineKind.TABLE_ROW
        line.cells = [formatted(line.text[a:b], line.start + a) for a, b in cells]
        return state
    return None


def _in_maths(line: Line) -> State | None:
    """An empty line or a fence ends it too, since `$$` may have been a price or a process id."""
    end, text = line.before.maths_end, line.text.strip()
    if not end or not text or _FENCE.fullmatch(text):
        return None
    line.kind, line.body = LineKind.MATHS, [line.piece(0)]
    return replace(line.before, maths_end="") if end in text else line.before


def _other(line: Line, following: str) -> State:
    text, state = line.text, line.before
    if not text.strip():
        line.kind = LineKind.BLANK
        return State(state.previous and LineKind.BLANK, listed=state.listed)
    after_gap = state.previous in (None, LineKind.BLANK)
    quotes = _quote_end(text, state)
    item = _ITEM.match(text, quotes)
    assert item is not None
    at, marker, rest = item.end(), item[1], text[item.end() :]
    listed = bool(marker) or (state.listed and at > 0)
    line.lead = _bars(line, quotes) + _marker(line, item)
    after = State(quoted=quotes > 0, listed=listed)

    if fence := _FENCE.fullmatch(rest):
        mark = fence[1] or fence[2]
        line.kind, line.body = LineKind.FENCE, [line.piece(at + len(mark), style=DIM)]
        language = "".join(rest[len(mark) :].lower().split()[:1])
        indent = max(at - quotes - bool(quotes), 0)
        return replace(after, fence=Fence(mark, language, indent, text.count(">", 0, quotes)))
    may_be_code = not state.listed and (after_gap or state.previous is LineKind.INDENTED)
    if may_be_code and text.startswith(("    ", "\t")):
        line.kind, line.lead, line.body = LineKind.INDENTED, [], [line.piece(0)]
        return State()
    if not quotes and not marker and (columns := _columns(text, following)):
        line.kind, line.columns = LineKind.TABLE_HEAD, columns
        line.cells = [formatted(text[a:b], line.start + a, BOLD) for a, b in _cells(text)]
        return replace(after, columns=columns, outer_pipes=rest.startswith("|"))
    if state.previous is LineKind.BLANK and text.rstrip() == "---":
        line.kind = LineKind.RULE
    elif (heading := _HEADING.match(rest)) and not at and _is_title(rest[heading.end() :]):
        # One # also begins a comment, so it goes only from a line that stands alone.
        plain = len(heading[1]) > 1 or (after_gap and following.strip()[:2] in ("", "##"))
        first = heading.end() if plain else 0
        line.kind = LineKind.HEADING if plain else LineKind.PROSE
        style = BOLD + Style(underline=True) if plain and len(heading[1]) == 1 else BOLD
        line.body = formatted(text[first:], line.start + first, style)
    else:
        command = not marker and _may_be_command(rest)
        line.body = formatted(rest, line.start + at, ITALIC if quotes else PLAIN, command=command)
        return replace(after, maths_end=_open_maths(rest))
    return after


def _is_title(text: str) -> bool:
    return not text[0].islower() and any(map(str.isalpha, text))


def _may_be_command(text: str) -> bool:
    return bool(_COMMAND.match(text)) and not _FULL_STOP.search(text)


def _open_maths(text: str) -> str:
    if r"\begin{" in text and r"\end{" not in text and not text.lstrip().startswith(("$$", r"\[")):
        return r"\end{"
    return "".join(_MATHS_ENDS.get(s.delimiter, "") for s in literals(text) if not s.closed)


def _quote_end(text: str, state: State) -> int:
    """`> 5` is a comparison, and `> make` a prompt."""
    quotes = _QUOTES.match(text)
    if not quotes or not quotes.end() or not (item := _ITEM.match(text, quotes.end())):
        return 0
    rest = text[item.end() :]
    if state.quoted:
        plain = not rest or _WORD.search(rest) or _FENCE.fullmatch(rest)
    else:
        plain = (is_prose(rest) and not _may_be_command(rest)) or _FENCE.fullmatch(rest)
    return quotes.end() if plain and not rest[:1].isdigit() else 0


def _bars(line: Line, end: int) -> list[Piece]:
    return [Piece(line.text[:end].replace(">", BAR), line.start, DIM)]


def _marker(line: Line, item: re.Match[str]) -> list[Piece]:
    """Numbers and signs stay. A star becomes a bullet before words, but not in a product."""
    if not item[1]:
        return [line.piece(*item.span())]
    marker, rest = line.piece(*item.span(1), BOLD), line.text[item.end() :]
    worded = _WORD.search(rest) or rest.startswith(("`", "**"))
    if item[1] == "*" and worded and rest[0] not in "(-:=" and "*" not in rest.split():
        marker = marker._replace(text=BULLET)
    return [line.piece(item.start(), item.start(1)), marker, line.piece(item.end(1), item.end())]


def _columns(head: str, following: str) -> tuple[str, ...]:
    if "|" not in head or "|" not in following:
        return ()
    rules = [following[a:b] for a, b in _cells(following)]
    count = len(_cells(head))
    if (
        all(map(_TABLE_RULE.fullmatch, rules))
        and rules
        and (len(rules) == count or "--" in rules[0])
    ):
        return tuple((rules + ["-"] * count)[:count])
    return ()


def _cells(text: str, most: int | None = None) -> list[tuple[int, int]]:
    """Where each starts and ends. A row with too many keeps its spare pipes, as in `P(A|B)`."""
    masked = list(text)
    for span in literals(text):
        if span.closed:
            masked[span.start : span.end] = "x" * (span.end - span.start)
    row = _NO_DIVIDER.sub(lambda pipes: "x" * len(pipes[0]), "".join(masked)).rstrip()
    first = len(row) - len(row.lstrip())
    first += row.startswith("|", first)
    end = len(row) - (row.endswith("|") and len(row) > first)
    pipes = [at for at in range(first, end) if row[at] == "|"]
    if most and len(pipes) >= most:
        spaced = [at for at in pipes if row[at - 1] == " " == row[at + 1 : at + 2]]
        pipes = (spaced if len(spaced) >= most - 1 else pipes)[: most - 1]
    bounds = [(a + 1, row[a + 1 : b]) for a, b in pairwise([first - 1, *pipes, end])]
    return [(a + len(cell) - len(cell.lstrip()), a + len(cell.rstrip())) for a, cell in bounds]
