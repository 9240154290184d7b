"""An answer's Markdown on the screen. Only marks that are plainly formatting are taken away.

`lines` and `inline` read the text, `drawing` and `rows` lay it out, and `page` keeps the result.
"""

from eagle_tui.ui.markdown.code import code_blocks
from eagle_tui.ui.markdown.page import Page

__all__ = ["Page", "code_blocks"]
