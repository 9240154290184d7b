"""The form for the settings that a chat can change."""

from typing import Any

from textual import work
from textual.app import ComposeResult
from textual.containers import Grid, Horizontal, VerticalScroll
from textual.widgets import Button, Checkbox, Label

from eagle_tui.chat.settings import ChatSettings
from eagle_tui.errors import EagleError
from eagle_tui.settings.file import SettingsFile
from eagle_tui.settings.kinds import PRESET_SETTINGS, convert
from eagle_tui.settings.schema import DEFAULT_WINDOW
from eagle_tui.text import printable
from eagle_tui.ui.screens.dialogs import Dialog, LineInput, Prompt
from eagle_tui.ui.widgets.plain_text import PlainText
from eagle_tui.ui.widgets.text_box import TextBox

# Each field's label, and what leaving it empty means where that is no number.
_FIELDS = {
    "temperature": ("Temperature", "0.3"),
    "seed": ("Seed", "random"),
    "top_k": ("Top-k", ""),
    "top_p": ("Top-p", ""),
    "min_p": ("Min-p", ""),
    "repeat_penalty": ("Repeat penalty", ""),
    "max_tokens": ("Longest answer", ""),
    "reroll_below": ("Reroll below", "off; 0 to 1"),
    "reroll_budget": ("Reroll budget", ""),
    "window": ("Window", ""),
}
_ON_OR_OFF = {True: "on", False: "off"}  # the box alone tells it by colour
_DEFAULTS: dict[str, Any] = ChatSettings().changeable | {"window": DEFAULT_WINDOW}


class SettingsScreen(Dialog[dict[str, Any]]):
    def __init__(self, values: dict[str, Any]) -> None:
        super().__init__()
        self._system = TextBox(printable(values["system"]), highlight_cursor_line=False)
        self._thinking = Checkbox(_ON_OR_OFF[values["thinking"]], values["thinking"], compact=True)
        self._inputs = {
            name: LineInput(
                "" if values[name] is None else str(values[name]), empty or str(_DEFAULTS[name])
            )
            for name, (_, empty) in _FIELDS.items()
        }
        self._problem = PlainText(classes="message")

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="panel", can_focus=False) as panel:
            panel.border_title, panel.border_subtitle = "Settings", "Tab moves · Esc cancels"
            yield Label("System prompt")
            yield self._system
            with Grid():
                for name, (label, _) in _FIELDS.items():
                    yield from (Label(label), self._inputs[name])
                yield from (Label("Thinking"), self._thinking)
            yield self._problem
            with Horizontal():
                yield Button("Use for now", id="use", compact=True, variant="primary")
                yield Button("Save as default", id="default", compact=True)
                yield Button("Save as preset…", id="preset", compact=True)
                yield Button("Reset", id="reset", compact=True)

    def on_checkbox_changed(self) -> None:
        self._thinking.label = _ON_OR_OFF[self._thinking.value]

    def on_input_submitted(self) -> None:
        self._finish("use")

    def on_button_pressed(self, event: Button.Pressed) -> None:
        if event.button.id != "reset":
            self._finish(event.button.id)
            return
        self._system.text, self._thinking.value = _DEFAULTS["system"], _DEFAULTS["thinking"]
        for box in self._inputs.values():
            box.value = ""

    @work(exclusive=True)
    async def _finish(self, how: str | None) -> None:
        try:
            values = self._values()
            if how == "default":
                SettingsFile().save(
                    {k: None if v == _DEFAULTS[k] else v for k, v in values.items()}
                )
            elif how == "preset":
                if not (name := await self.app.push_screen_wait(Prompt("Name of the preset"))):
                    return
                SettingsFile().save({key: values[key] for key in PRESET_SETTINGS}, name)
        except EagleError as error:
            self._problem.show(str(error))
        else:
            self.dismiss(values)

    def _values(self) -> dict[str, Any]:
        system = convert("system", self._system.text)
        typed = {name: box.value.strip() for name, box in self._inputs.items()}
        numbers = {name: convert(name, text) for name, text in typed.items() if text}
        return _DEFAULTS | numbers | {"system": system, "thinking": self._thinking.value}
