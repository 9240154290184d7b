"""The plain Markdown that every format is turned into: headings, tables, and text as it was."""

import re
from collections.abc import Iterable

# Unicode keeps these for a program's own use. Each goes before the text that it marks.
RAISED, LOWERED, SLIDE = "\ufdd0", "\ufdd1", "\ufdd2"
_LONGEST_REPEATED_CELL = 200

_LIKE_MARKUP = re.compile(r"^(?=#|```|~~~|===|---)", re.MULTILINE)
_SPLIT_EXPONENT = re.compile(rf"{RAISED}[-\u2212\d,.{RAISED}]+")
_EXPONENT = re.compile(rf"{RAISED}(?!(?:st|nd|rd|th)\b)(?=[-+\u2212]?\w)")
_INDEX = re.compile(rf"(?<=\d){LOWERED}(?=\d)")
_UNSEEN = re.compile(f"[{RAISED}{LOWERED}\0\ufeff\u200b]")
_LETTER = re.compile(r"[^\W\d]")
_BREAK_IN_FIGURES = re.compile(r"(?<=\d) *+\n\s*+(?=\d)")


def finished(text: str) -> str:
    """Raised and lowered text is set apart, or 10³ would read as 103."""
    text = _SPLIT_EXPONENT.sub(lambda match: RAISED + match[0].replace(RAISED, ""), text)
    text = _UNSEEN.sub("", _INDEX.sub("_", _EXPONENT.sub("^", text)))
    return text.encode(errors="replace").decode().replace("\N{NO-BREAK SPACE}", " ")


def literal(text: str) -> str:
    """A space keeps a line from being taken for a heading or a fence."""
    return _LIKE_MARKUP.sub(" ", text)


def heading(level: int, text: str) -> str:
    return f"{'#' * min(level, 6)} {one_line(text)}" if text.strip() else ""


def struck(text: str) -> str:
    return f" [struck out: {text.strip()}] " if text.strip() else text


def checkbox(is_checked: bool) -> str:
    return " [x] " if is_checked else " [ ] "


def repeated(cell: str) -> str:
    """What the later rows show of a cell that spans several, so that each row stands alone."""
    return cell if len(cell) <= _LONGEST_REPEATED_CELL else ""


def one_line(text: str) -> str:
    return " ".join(_BREAK_IN_FIGURES.sub("; ", text).split())


def table(grid: Iterable[Iterable[str]]) -> str:
    """Its header is the first row that is mostly filled. The rows above that are a title."""
    rows = [[one_line(cell).replace("|", r"\|") for cell in row] for row in grid]
    used = {column for row in rows for column, cell in enumerate(row) if cell}
    rows = [[cell for column, cell in enumerate(row) if column in used] for row in rows if any(row)]
    if not rows:
        return ""
    filled = [sum(map(bool, row)) for row in rows]
    most = max(filled)
    first = next(index for index, count in enumerate(filled) if 2 * count > most)
    titles = [literal(" | ".join(filter(None, row))) + "\n" for row in rows[:first]]
    lines = [f"| {' | '.join(row)} |" for row in rows[first:]]
    if len(lines) > 1:
        # Labels with gaps may group a second row of labels.
        is_grouped = filled[first] < filled[first + 1] and all(map(_LETTER.search, rows[first + 1]))
        lines.insert(1 + is_grouped, "|" + "-|" * len(rows[first]))
    return "\n".join(titles + lines)
