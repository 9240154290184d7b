"""The keys, and how to read the meter."""

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.widgets import Static

from eagle_tui.ui.actions import ACTIONS, key_name, slash_name
from eagle_tui.ui.screens.dialogs import Dialog
from eagle_tui.ui.widgets.plain_text import PlainText

_METER = """\
[b]likely · about 7 in 10[/] means that, on questions with known answers, about 7 in 10 of this \
model's answers that looked like this one were right.

An [u]underlined[/] name, date or number is more likely wrong than right. One without a line is \
not verified: the model was only surer of it.

[b]Not checked on …[/] means that no such check covers this kind of answer. [b]Not calibrated[/] \
means that the model has had none, and the [b]rough guide[/] then only says how much it hesitated.
The [b]self-rating[/] is the model's opinion from 0 to 9, not a probability. A small model often \
rates a wrong answer highly."""


class HelpScreen(Dialog[None]):
    def compose(self) -> ComposeResult:
        keys = [
            (key_name(self, name), slash_name(name), action.title)
            for name, action in ACTIONS.items()
        ]
        keys += [
            ("", "@path", "In a question: attach that file"),
            ("Up, Down", "", "Earlier questions"),
            ("Ctrl+C", "", "Stop; copy a selection; twice, quit"),
        ]
        with VerticalScroll(classes="panel") as panel:
            panel.border_title = "Help"
            panel.border_subtitle = "↑ ↓ scroll · Esc closes"
            yield Static(f"{_METER}\n")
            yield PlainText("\n".join(f"{key:<11}{word:<12}{title}" for key, word, title in keys))
