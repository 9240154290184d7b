"""Small windows over the chat. Whatever they are given is shown as plain text."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalGroup
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList

from eagle_tui.text import printable
from eagle_tui.ui.dropped_path import dropped_path, names_like
from eagle_tui.ui.widgets.options import Options
from eagle_tui.ui.widgets.plain_text import PlainText

_T = TypeVar("_T")
_MOST_FILES = 300
_MAX_INPUT = 4096
_MOVES = {"up": "cursor_up", "down": "cursor_down", "pageup": "page_up", "pagedown": "page_down"}
LIST_KEYS = [Binding(key, f"move('{action}')", show=False) for key, action in _MOVES.items()]


class Dialog(ModalScreen[_T | None]):
    """Esc, or a click outside it, closes it with None."""

    CSS_PATH = "screens.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "close", "Close")]

    def action_close(self) -> None:
        if self.is_active:
            self.dismiss(None)

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:
            self.action_close()


class LineInput(Input):
    def __init__(self, value: str = "", placeholder: str = "") -> None:
        super().__init__(printable(value), placeholder)
        self.cursor_blink = False

    def on_paste(self, event: events.Paste) -> None:
        """Runs before Input inserts the text."""
        if len(self.value) + len(event.text) > _MAX_INPUT:
            event.prevent_default()
            event.stop()
            self.notify(f"This box holds {_MAX_INPUT:,} characters. Paste less.", severity="error")
        event.text = printable(event.text.replace("\r", "\n"))


class ListDialog(Dialog[_T]):
    """A box to type in, above a list that the arrows move through."""

    BINDINGS: ClassVar[list[BindingType]] = [*LIST_KEYS]

    def __init__(self, heading: str, placeholder: str) -> None:
        super().__init__()
        self.heading = heading
        self.box = LineInput(placeholder=placeholder)
        self.options = Options()
        self.options.can_focus = False

    def compose(self) -> ComposeResult:
        with VerticalGroup(classes="panel") as panel:
            panel.border_title = Content(self.heading)
            yield from (self.box, self.options)

    async def action_move(self, action: str) -> None:
        if self.options.option_count:
            await self.options.run_action(action)

    def on_input_submitted(self) -> None:
        self.options.action_select()

    def offer(self, labels: Sequence[Content], highlighted: int = 0) -> None:
        self.options.set_options(labels)
        self.options.highlighted = min(highlighted, len(labels) - 1) if labels else None


class Chooser(ListDialog[int]):
    """Gives the index of the chosen label. Typing narrows the list."""

    def __init__(self, heading: str, labels: Sequence[str], notes: Sequence[str] = ()) -> None:
        super().__init__(heading, "Type to narrow the list")
        self._labels, self._notes = labels, notes or [""] * len(labels)
        self._matching: list[int] = []

    def on_mount(self) -> None:
        self.on_input_changed()

    def on_input_changed(self) -> None:
        words = self.box.value.casefold().split()
        self._matching = [
            index
            for index, label in enumerate(self._labels)
            if all(word in label.casefold() for word in words)
        ]
        self.offer(
            [
                Content.assemble(printable(self._labels[i]), (f"  {self._notes[i]}", "dim"))
                for i in self._matching
            ]
        )

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if self.is_active and event.option_index < len(self._matching):
            self.dismiss(self._matching[event.option_index])


class FileChooser(ListDialog[Path]):
    def __init__(self) -> None:
        super().__init__("Attach a document", "Type a path, drop a file, or choose below")
        self._choices: list[str] = []

    def on_mount(self) -> None:
        self.on_input_changed()

    def on_input_changed(self) -> None:
        typed = dropped_path(self.box.value)
        folder, start = os.path.split(typed)
        names = [name for name in names_like(typed) if start or not name.startswith(".")]
        names.sort(key=lambda name: (name != start, name.lower()))
        paths = [
            os.path.join(folder, n) for n in [*names[:_MOST_FILES], *([] if start else [".."])]
        ]
        self._choices = [os.path.join(p, "") if os.path.isdir(p) else p for p in paths] or [typed]
        self.offer(
            [Content(printable(path.removeprefix(folder).lstrip(os.sep))) for path in self._choices]
        )

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        choice = self._choices[min(event.option_index, len(self._choices) - 1)]
        if os.path.isdir(choice):
            self.box.value = printable(choice)
            self.box.action_end()
        elif self.is_active:
            self.dismiss(Path(choice))


class Prompt(Dialog[str]):
    def __init__(self, heading: str, explanation: str = "", value: str = "") -> None:
        super().__init__()
        self._heading, self._explanation, self._value = heading, explanation, value

    def compose(self) -> ComposeResult:
        with VerticalGroup(classes="panel") as panel:
            panel.border_title = Content(self._heading)
            panel.border_subtitle = "Enter confirms · Esc skips"
            yield PlainText(self._explanation)
            yield LineInput(self._value)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if self.is_active:
            self.dismiss(event.value.strip())
