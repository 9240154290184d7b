"""A box for several lines of text."""

from textual.geometry import Offset
from textual.widgets import TextArea


class TextBox(TextArea):
    def scroll_cursor_visible(self, center: bool = False, animate: bool = False) -> Offset:
        """An undo that takes the scrollbar away calls this before it has moved the cursor."""
        if self.cursor_location != self.clamp_visitable(self.cursor_location):
            return Offset()
        return super().scroll_cursor_visible(center, animate)
