"""An answer as Markdown, drawn while it streams."""

from collections.abc import Iterable
from typing import ClassVar

from rich.segment import Segment
from rich.text import Text
from textual.geometry import Offset, Size
from textual.selection import Selection
from textual.strip import Strip
from textual.widget import Widget

from eagle_tui.messages import Fact
from eagle_tui.ui.markdown import Page


class AnswerText(Widget):
    """One widget however long the text, of which only the visible lines are painted."""

    COMPONENT_CLASSES: ClassVar[set[str]] = {"answer-text--doubtful"}

    def __init__(self, classes: str | None = None) -> None:
        super().__init__(classes=classes)
        self.text = ""
        self.raw = False
        self._growing = False
        self._marked = set[int]()
        self._drawn: Page | None = None
        self.display = False

    def grow_to(self, text: str) -> None:
        """`text` begins with what is shown."""
        if len(text) > len(self.text):
            new, self.text, self._growing = text[len(self.text) :], text, True
            self.display = True
            height = len(self._drawn.rows) if self._drawn else None
            if self._drawn:
                self._drawn.add(new)
            self.refresh(layout=not self._drawn or len(self._drawn.rows) != height)

    def settle_on(self, text: str) -> None:
        """Draw afresh: a long block that came in portions may have seams."""
        if self._growing or text != self.text:
            self.text, self._growing, self._drawn = text, False, None
            self.display = bool(text)
            self.refresh(layout=True)

    def mark(self, facts: Iterable[Fact]) -> None:
        marked = {offset for fact in facts for offset in range(fact.start, fact.end)}
        if marked != self._marked:
            self._marked = marked
            self.refresh()

    def show_raw(self, raw: bool) -> None:
        """Show the text as it was written, or formatted again."""
        if raw != self.raw:
            self.raw, self._drawn = raw, None
            self.refresh(layout=True)

    def offset_at(self, place: Offset) -> int | None:
        """The offset in `text` of what is drawn at `place`; None for padding and rules."""
        return self._page(self.size.width).offset_at(place)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._page(width).rows)

    def render_line(self, y: int) -> Strip:
        width, style = self.size.width, self.rich_style
        rows = self._page(width).rows
        if y >= len(rows):
            return Strip.blank(width, style)
        row = rows[y]
        if self._marked and not self._marked.isdisjoint(row.offsets):
            mark = self.get_component_rich_style("answer-text--doubtful", partial=True)
            row = row.restyled(self._marked, mark)
        line = row.strip.apply_style(style)
        if self.text_selection and (span := self.text_selection.get_span(y)):
            text = Text.assemble(*((part.text, part.style or "") for part in line))
            selected = self.screen.get_component_rich_style("screen--selection")
            text.stylize(selected, span[0], None if span[1] < 0 else span[1])
            line = Strip(Segment.apply_style(text.render(self.app.console), style))
        return line.adjust_cell_length(width, style).apply_offsets(0, y)

    def get_selection(self, selection: Selection) -> tuple[str, str]:
        rows = self._page(self.size.width).rows
        return selection.extract("\n".join(row.text.rstrip() for row in rows)), "\n"

    def _page(self, width: int) -> Page:
        look = (width, self.app.current_theme.dark, self.raw)
        if self._drawn is None or self._drawn.look != look:
            self._drawn = Page(*look)
            self._drawn.add(self.text, whole=not self._growing)
        return self._drawn
