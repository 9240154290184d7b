"""An answer as rows, kept up while it grows, with the map from the screen to its text."""

from textual.geometry import Offset

from eagle_tui.ui.markdown import drawing
from eagle_tui.ui.markdown.lines import State, read
from eagle_tui.ui.markdown.rows import Row

# About the most that is drawn again for each new token.
_LONGEST_OPEN_TEXT = 1200


class Page:
    """Only the end is drawn again, so a token costs the same however long the text is.

    For that, long code and tables come in portions, which may show a seam, and a very long line is
    shown as written until it ends.
    """

    def __init__(self, width: int, dark: bool, raw: bool = False) -> None:
        self.look = (width, dark, raw)
        self.rows: list[Row] = []
        self._width, self._dark, self._raw = max(width, 1), dark, raw
        # The text whose rows may still change, its offset, and what came before it.
        self._open_text, self._open_start = "", 0
        self._state, self._sealed_rows = State(), 0
        # Where the last row starts, if that row is part of a line shown as written.
        self._tail: int | None = None

    def add(self, text: str, *, whole: bool = False) -> None:
        """With `whole`, nothing will follow, and nothing is drawn in portions."""
        self._open_text += text
        if self._raw:
            self._add_as_written(self._tail or 0)
        elif self._tail is not None and "\n" not in text and not whole:
            self._add_as_written(self._tail)
        else:
            self._add_formatted(whole)

    def offset_at(self, place: Offset) -> int | None:
        return self.rows[place.y].offset_at(place.x) if 0 <= place.y < len(self.rows) else None

    def _add_formatted(self, whole: bool) -> None:
        del self.rows[self._sealed_rows :]
        text, start, self._tail = self._open_text, self._open_start, None
        *ended, last = read(text, start, self._state)
        too_long = not whole and len(text) > 2 * _LONGEST_OPEN_TEXT and bool(last.text)
        lines = ended if too_long or not last.text else [*ended, last]
        # What the last whole line is may depend on the line after it.
        unsure = ended[-1].start if ended else start
        for block in drawing.blocks(lines, None if whole else _LONGEST_OPEN_TEXT) if lines else ():
            if block[0].start <= unsure:
                self._open_start, self._state = block[0].start, block[0].before
                self._sealed_rows = len(self.rows)
            if drawing.stands_apart(block[0]) and self.rows and self.rows[-1].glyphs:
                self.rows.append(Row())
            self.rows += drawing.draw(block, self._width, self._dark)
        self._open_text = text[self._open_start - start :]
        while len(self.rows) > self._sealed_rows and not self.rows[-1].glyphs:
            self.rows.pop()
        if too_long:
            self._add_as_written(last.start)
        elif whole and not start and not any(row.text.strip() for row in self.rows):
            self.rows, self._open_text, self._open_start = [], text.rstrip(), 0
            self._add_as_written(0)  # nothing but marks

    def _add_as_written(self, start: int) -> None:
        if self._tail is not None:
            self.rows.pop()
        for line in self._open_text[start - self._open_start :].split("\n"):
            self.rows += drawing.as_written(line, start, self._width)
            self._tail = min(self.rows[-1].offsets, default=start)
            start += len(line) + 1
