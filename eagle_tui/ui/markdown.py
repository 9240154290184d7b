"""An answer's Markdown as lines of a given width, and the parts of it that can be picked."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import ClassVar

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Heading, Markdown, MarkdownElement
from rich.syntax import Syntax
from rich.text import Text
from rich.theme import Theme
from textual.strip import Strip

# The most that is drawn again for each new token.
_LONGEST_OPEN_TEXT = 1200
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[A-Z][a-z]\.)\s+(?![a-z])|(?<=[。\uff01\uff1f])|\n"
)
_STYLES = {
    **{f"markdown.h{level}": "bold" for level in range(2, 7)},
    **dict.fromkeys(["markdown.code_block", "markdown.list"], "none"),
    "markdown.code": "bold",
    "markdown.item.number": "bold",
    "markdown.block_quote": "italic",
    "markdown.table.border": "dim",
    "markdown.table.header": "bold",
}
_CONSOLE = Console(theme=Theme(_STYLES), markup=False, emoji=False, highlight=False)


def _keep_line_breaks(state: StateCore) -> None:
    """Models end a line of verse, or of an address, with a single newline."""
    for block in state.tokens:
        for token in block.children or ():
            if token.type == "softbreak":
                token.type = "hardbreak"


def _make_parser() -> MarkdownIt:
    # With these rules off, tags stay visible, no link hides its address, and a character
    # reference cannot bring back what `printable` took out.
    parser = MarkdownIt("gfm-like", {"html": False, "linkify": False})
    parser.disable(["link", "image", "autolink", "reference", "entity"])
    parser.core.ruler.push("keep_line_breaks", _keep_line_breaks)
    return parser


_PARSER = _make_parser()


class _LeftHeading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield self.text


class _Code(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        # Long lines wrap: there is no key that would scroll a block sideways.
        code = str(self.text).rstrip()
        yield Syntax(code, self.lexer_name, theme=self.theme, word_wrap=True, padding=(0, 0, 0, 2))


class _Renderer(Markdown):
    elements: ClassVar[dict[str, type[MarkdownElement]]] = Markdown.elements | {
        "heading_open": _LeftHeading,
        "fence": _Code,
        "code_block": _Code,
    }


@lru_cache(maxsize=2048)
def block_lines(source: str, width: int, dark: bool) -> list[Strip]:
    renderer = _Renderer("", code_theme="ansi_dark" if dark else "ansi_light")
    renderer.parsed = _PARSER.parse(source)
    options = _CONSOLE.options.update_width(width)
    lines = [Strip(line) for line in _CONSOLE.render_lines(renderer, options, pad=False)]
    filled = [number for number, line in enumerate(lines) if line.text.strip()]
    return lines[filled[0] : filled[-1] + 1] if filled else []


def blocks(text: str) -> list[tuple[str, Token]]:
    """The source of each outermost block, with its first token. They add up to `text`."""
    lines = text.split("\n")
    openers = [t for t in _PARSER.parse(text) if t.level == 0 and t.nesting >= 0 and t.map]
    starts = [0, *(token.map[0] for token in openers[1:] if token.map)]
    sources = ["\n".join([*lines[a:b], ""]) for a, b in pairwise(starts)]
    return list(zip([*sources, "\n".join(lines[starts[-1] :])], openers, strict=False))


class GrowingLines:
    """A text that grows at its end. Only the last block is drawn again, and a long block is cut
    into pieces, so a token costs the same however long the text is. A cut may show as a seam.
    """

    def __init__(self, width: int, dark: bool, raw: bool = False) -> None:
        self.look = (width, dark)
        self.raw = raw
        self.lines: list[Strip] = []
        self._sealed_lines = 0
        self._open_text = ""

    def add(self, text: str, *, whole: bool = False) -> None:
        """With `whole`, nothing will follow, and no block is cut."""
        del self.lines[self._sealed_lines :]
        self._open_text += text
        if self.raw:
            rows = Text(self._open_text).wrap(_CONSOLE, max(self.look[0], 2), overflow="fold")
            self.lines = [Strip(row.render(_CONSOLE)) for row in rows]
            return
        if not (found := blocks(self._open_text)):
            return
        *closed, (self._open_text, opener) = found
        for source, _ in closed:
            self.lines += [*block_lines(source, *self.look), Strip([])]
        if not whole and len(self._open_text) > _LONGEST_OPEN_TEXT:
            piece, self._open_text = _cut(self._open_text, opener)
            self.lines += block_lines(piece, *self.look)
        self._sealed_lines = len(self.lines)
        draw = block_lines if whole else block_lines.__wrapped__
        self.lines += draw(self._open_text, *self.look)


def _cut(source: str, opener: Token) -> tuple[str, str]:
    """Before the last line or word, with the rest reopened as the same kind of block."""
    head = source.partition("\n")[0] + "\n" if opener.type == "fence" else ""
    if opener.type == "table_open":
        head = "\n".join([*source.split("\n", 2)[:2], ""])
    body = source.rstrip()
    places = (body.rfind(mark, len(source) // 2) + 1 for mark in "\n ")
    place = next(filter(None, places), len(body))
    return source[:place], head[: _LONGEST_OPEN_TEXT // 2] + source[place:]


def code_blocks(text: str) -> list[str]:
    return [t.content for t in _PARSER.parse(text) if t.type in ("fence", "code_block")]


def sentences(text: str) -> Iterator[str]:
    """Those of the prose, without its formatting."""
    for block in _PARSER.parse(text):
        prose = "".join("\n" if t.type == "hardbreak" else t.content for t in block.children or ())
        yield from filter(None, map(str.strip, _SENTENCE_END.split(prose)))
