"""The scrolling conversation."""

from textual.app import ComposeResult
from textual.containers import VerticalGroup, VerticalScroll
from textual.widgets import Static

from eagle_tui.ui.conversation import Turn
from eagle_tui.ui.widgets.plain_text import PlainText
from eagle_tui.ui.widgets.turn_view import TurnView

_WELCOME = """\
[b $accent]E A G L E[/]

A private assistant that scores its own answers.
Nothing that you type leaves this computer.

[b]Ctrl+R[/] rerolls an answer   [b]Esc[/] stops   [b]F1[/] explains the meter"""


class Transcript(VerticalScroll, can_focus=False):
    def __init__(self) -> None:
        super().__init__()
        self.views: list[TurnView] = []
        self._welcome = Static(_WELCOME, id="welcome")
        self._column = VerticalGroup(classes="column")

    def compose(self) -> ComposeResult:
        yield self._welcome
        yield self._column

    async def add_turn(self, turn: Turn) -> None:
        self._welcome.display = False
        self.views.append(TurnView(turn))
        await self._column.mount(self.views[-1])
        self.anchor()

    async def remove_last_turn(self) -> None:
        await self.views.pop().remove()

    async def add_notice(self, text: str, *, error: bool = False, news: bool = False) -> None:
        self._welcome.display = False
        await self._column.mount(
            PlainText(text, classes=f"notice {'error' * error} {'news' * news}")
        )
        self.anchor()

    async def mark_dropped(self, dropped: int) -> None:
        """Dim the turns that the model no longer sees, and say so above the newest question."""
        for view in self.views[:dropped]:
            view.add_class("dropped")
        turns = "first turn" if dropped == 1 else f"first {dropped} turns"
        notice = f"The window is full: the model no longer sees the {turns}, now dimmed."
        await self._column.mount(PlainText(notice, classes="notice"), before=self.views[-1])

    async def clear(self) -> None:
        self.views.clear()
        self._welcome.display = True
        await self._column.remove_children()
