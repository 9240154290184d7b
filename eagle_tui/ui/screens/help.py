"""The keys, and how to read the meter."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Static

from eagle_tui.ui.chat_settings import REROLL_COUNT

_KEYS = (
    ("Enter", "Send. Ctrl+J or Shift+Enter starts a new line"),
    ("Esc", "Stop, and keep what was written"),
    ("Ctrl+R", f"Reroll: sample {REROLL_COUNT} more, show the most confident"),
    ("Tab, Shift+Tab", "Browse the answers; the chat goes on from the one shown"),
    ("PgUp, PgDn", "Scroll"),
    ("Ctrl+N", "New chat (chats are not saved)"),
    ("Ctrl+O", "Choose a model"),
    ("F2", "Calibrate a model that needs it, or pause that"),
    ("Ctrl+T", "Light or dark"),
    ("Ctrl+C", "Stop; or copy the selection; or, twice, quit"),
    ("Ctrl+Q", "Quit"),
)

_METER = """\
[b]likely · about 7 in 10[/] means that, on questions with known answers, about 7 in 10 of this \
model's answers that looked like this one were right.

[b]Not calibrated[/] means that no such check covers this answer. The self-rating is then the \
model's opinion from 0 to 9, not a probability; a small model often rates a wrong answer highly."""


class HelpScreen(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,f1,q", "dismiss", "Close")]

    def compose(self) -> ComposeResult:
        keys = "\n".join(f"[b $accent]{key:<16}[/]{meaning}" for key, meaning in _KEYS)
        with VerticalScroll() as panel:
            panel.border_title = "Help"
            panel.border_subtitle = "Esc closes"
            yield Static(f"{keys}\n\n{_METER}")
