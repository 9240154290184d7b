"""Lines of an answer as rows of a given width."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import zip_longest
from typing import Any

from rich.style import Style
from rich.syntax import Syntax

from eagle_tui.ui.markdown.inline import DIM, PLAIN, Piece
from eagle_tui.ui.markdown.lines import BAR, Line, LineKind
from eagle_tui.ui.markdown.rows import SPACE, Glyph, Row, glyphs, width_of, wrap

_TABLE = (LineKind.TABLE_HEAD, LineKind.TABLE_RULE, LineKind.TABLE_ROW)
_NARROWEST_COLUMN = 4
# Some lexers take far more than linear time, so they get code in portions, and no long line.
_MOST_HIGHLIGHTED, _LONGEST_HIGHLIGHTED_LINE = 8000, 400


def blocks(lines: Iterable[Line], longest: int | None) -> Iterator[list[Line]]:
    """Lines that are drawn together: a table, or code, in portions of about `longest`."""
    block: list[Line] = []
    for line in lines:
        if block:
            size = line.start - block[0].start
            code = block[0].kind is line.kind is LineKind.CODE and size < _MOST_HIGHLIGHTED
            if not (code or line.kind in _TABLE[1:]) or (longest and size > longest):
                yield block
                block = []
        block.append(line)
    yield block


def stands_apart(line: Line) -> bool:
    """Whether an empty row goes before it."""
    if (
        line.kind in (LineKind.FENCE, LineKind.HEADING, LineKind.TABLE_HEAD)
        and not line.before.quoted
    ):
        return True
    ended = line.before.previous in (LineKind.BLANK, LineKind.FENCE_END, *_TABLE)
    return ended and line.kind not in _TABLE and not line.before.quoted


def draw(block: list[Line], width: int, dark: bool) -> list[Row]:
    line = block[0]
    match line.kind:
        case LineKind.BLANK | LineKind.FENCE_END:
            return []
        case LineKind.FENCE if not "".join(piece.text for piece in line.lead + line.body).strip():
            return []
        case LineKind.RULE:
            return [Row(glyphs([Piece("─" * width, style=DIM)]))]
        case LineKind.CODE:
            return _code(block, width, dark)
        case kind if kind in _TABLE:
            return _table(block, width)
    return _hanging(glyphs(line.lead), glyphs(line.body), width)


def as_written(text: str, start: int, width: int) -> list[Row]:
    """`text` is one line."""
    return [Row(row) for row in wrap(glyphs([Piece(text, start)]), width)]


def _hanging(lead: list[Glyph], body: list[Glyph], width: int) -> list[Row]:
    if lead and width_of(lead) <= width // 2 and width > 3:
        lead = wrap(lead, width)[0]
    else:
        lead, body = [], lead + body
    hang = [Glyph(BAR, 1, DIM) if g.text == BAR else Glyph(" " * g.width, g.width) for g in lead]
    first, *others = wrap(body, width - width_of(lead))
    return [Row(lead + first), *(Row(hang + row) for row in others)]


def _code(block: list[Line], width: int, dark: bool) -> list[Row]:
    """Long lines wrap: there is no key that would scroll a block sideways."""
    fence = block[0].before.fence
    texts = [line.body[0].text for line in block]
    coloured = [text if len(text) <= _LONGEST_HIGHLIGHTED_LINE else "" for text in texts]
    styles = _highlight("\n".join([*coloured, ""]), fence.language if fence else "", dark)
    rows, at = [], 0
    for line, text, seen in zip(block, texts, coloured, strict=True):
        code, first = glyphs(line.body), line.start + len(line.text) - len(text)
        if seen and styles:
            code = [g._replace(style=styles[at + g.source.start - first]) for g in code]
        at += len(seen) + 1
        margin = glyphs(line.lead) + [SPACE] * (2 if width > 8 else 0)
        rows += _hanging(margin, code, width)
    return rows


def _highlight(code: str, language: str, dark: bool) -> list[Style]:
    """A style for each character. Only styles are taken from the lexer, never text."""
    if not (lexer := _lexer(language)):
        return []
    theme = Syntax.get_theme("ansi_dark" if dark else "ansi_light")
    styles: list[Style] = []
    for _, token, text in lexer.get_tokens_unprocessed(code):
        styles += [theme.get_style_for_token(token)] * len(text)
    return styles + [PLAIN] * (len(code) - len(styles))


@lru_cache(maxsize=64)
def _lexer(language: str) -> Any:
    """Looking for a language that does not exist is slow."""
    return Syntax("", language).lexer


def _table(block: list[Line], width: int) -> list[Row]:
    rules = block[0].columns
    widths = None
    if 3 * len(rules) <= width:
        cells = [[glyphs(cell) for cell in line.cells] for line in block]
        needs = [max(1, *map(width_of, each)) for each in zip_longest(*cells, fillvalue=[])]
        needs += [1] * (len(rules) - len(needs))
        widths = _share(needs, width - 3 * (len(rules) - 1))
    if not widths:
        return [row for line in block for row in as_written(line.text, line.start, width)]
    rule = Row(glyphs([Piece("─┼─".join("─" * each for each in widths), style=DIM)]))
    divider = glyphs([Piece(" │ ", style=DIM)])
    rows = []
    for line, its_cells in zip(block, cells, strict=True):
        # Where cells fold, rules tell one row from the next.
        if line.kind is LineKind.TABLE_RULE or (
            widths != needs and line.before.previous is LineKind.TABLE_ROW
        ):
            rows.append(rule)
        folded = [wrap(cell, each) for cell, each in zip(its_cells, widths, strict=False)]
        for parts in zip_longest(*folded, fillvalue=[]):
            row: list[Glyph] = []
            for part, room, align in zip(parts, widths, rules, strict=False):
                spare = room - width_of(part)
                left = 0 if align[-1] != ":" else spare // 2 if align[0] == ":" else spare
                row += [*divider, *[SPACE] * left, *part, *[SPACE] * (spare - left)]
            rows.append(Row(row[len(divider) :]))
    return rows


def _share(needs: list[int], room: int) -> list[int] | None:
    """Narrow columns get what they need, and the others equal shares; None if too thin."""
    widths = list(needs)
    for done, column in enumerate(sorted(range(len(needs)), key=needs.__getitem__)):
        widths[column] = min(needs[column], room // (len(needs) - done))
        room -= widths[column]
        if widths[column] < min(needs[column], _NARROWEST_COLUMN):
            return None
    return widths
