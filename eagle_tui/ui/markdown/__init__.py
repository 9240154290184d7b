"""An answer's Markdown on the screen. Only marks that are plainly formatting are taken away.

`lines` and `inline` read the text, `drawing` and `rows` lay it out, and `page` keeps the result.
"""

from eagle_tui.ui.markdown.page import Page
from eagle_tui.ui.markdown.parts import code_blocks, sentences

__all__ = ["Page", "code_blocks", "sentences"]
