"""The box that questions are written in."""

import os
from collections.abc import Callable
from dataclasses import dataclass

from textual import events
from textual.message import Message

from eagle_tui.errors import EagleError
from eagle_tui.settings.schema import MAX_MESSAGE_CHARACTERS
from eagle_tui.text import printable
from eagle_tui.ui.actions import key_name, keys_of
from eagle_tui.ui.typed_commands import Command, Completion, command_in, completions
from eagle_tui.ui.widgets.text_box import TextBox


class Composer(TextBox):
    @dataclass
    class Sent(Message):
        text: str

    @dataclass
    class Commanded(Message):
        command: Command

    def __init__(self, can_send: Callable[[], bool]) -> None:
        super().__init__(highlight_cursor_line=False)
        self._earlier: list[str] = []
        self._steps_back = 0
        self._draft = ""
        self.on_its_way: list[str] = []  # sent, until whoever gets the message takes it from here
        self._can_send = can_send
        self.cursor_blink = False  # each blink would take the processor from the model

    def on_mount(self) -> None:
        send, newline = key_name(self, "send"), key_name(self, "newline")
        self.placeholder = (
            f"Ask anything. {send} sends; {newline} starts a new line; / lists commands."
        )

    @property
    def unsent(self) -> str:
        """With the draft that Up has set aside, which replaces an unchanged earlier question."""
        texts = [self.text]
        if self._steps_back and self._draft:
            texts = [self._draft] + texts * (self.text != self._earlier[-self._steps_back])
        return "\n".join(filter(None, [*self.on_its_way, *texts]))

    def offer_earlier(self, questions: list[str]) -> None:
        """What Up brings back, oldest first."""
        self._earlier, self._steps_back = list(dict.fromkeys(questions[::-1]))[::-1], 0

    def action_cursor_up(self, select: bool = False) -> None:
        at_top = self.navigator.is_first_wrapped_line(self.cursor_location)
        if select or not at_top or not self._recall(1):
            super().action_cursor_up(select)

    def action_cursor_down(self, select: bool = False) -> None:
        at_bottom = self.navigator.is_last_wrapped_line(self.cursor_location)
        if select or not at_bottom or not self._recall(-1):
            super().action_cursor_down(select)

    def _recall(self, step: int) -> bool:
        """The draft is kept, below the newest question; so is a change to a recalled one."""
        if not 0 <= self._steps_back + step <= len(self._earlier):
            return False
        if self._steps_back:
            self._earlier[-self._steps_back] = self.text
        else:
            self._draft = self.text
        self._steps_back += step
        self.write(self._earlier[-self._steps_back] if self._steps_back else self._draft)
        if step > 0 and self.wrapped_document.height > 1:
            self.move_cursor((0, 0))
        return True

    def write(self, text: str) -> None:
        self.text = printable(text)
        self.move_cursor(self.document.end)

    def on_key(self, event: events.Key) -> None:
        """Not bindings, which would overtake or trail the characters typed around them."""
        if event.key in keys_of(self, "newline"):
            self.replace("\n", *self.selection, maintain_selection_offset=False)
        elif event.key == "tab" and (found := self.completions):
            self._complete(found)
        elif event.key in keys_of(self, "send"):
            self._send()
        else:
            return
        event.stop()
        event.prevent_default()

    @property
    def completions(self) -> list[Completion]:
        return completions(self.text) if self.cursor_location == self.document.end else []

    def _complete(self, found: list[Completion]) -> None:
        """As far as all of them agree; or else to the first."""
        texts, (row, column) = [each.text for each in found], self.document.end
        common = os.path.commonprefix(texts)  # noqa: RUF071 (letter by letter is what is wanted)
        text = common if len(common) > found[0].replaces else texts[0]
        start = row, column - found[0].replaces
        self.replace(printable(text), start, (row, column), maintain_selection_offset=False)

    def _send(self) -> None:
        try:
            command = command_in(self.text)
        except EagleError as error:
            self.notify(printable(str(error)), severity="error", markup=False)
            return
        if command:
            self.post_message(self.Commanded(command))
        elif self.text.strip() and self._can_send():
            self.on_its_way.append(self.text.strip("\n").rstrip())
            self.post_message(self.Sent(self.on_its_way[-1]))
        else:
            return
        self.offer_earlier([*self._earlier, self.text])
        self.clear()

    def restore(self, question: str) -> None:
        """Put back a question that could not be answered, ahead of anything typed since."""
        self.write(f"{question}\n{self.text}" if self.text else question)

    def on_paste(self, event: events.Paste) -> None:
        """Runs before TextArea inserts the text."""
        event.stop()
        if len(self.text) + len(event.text) > MAX_MESSAGE_CHARACTERS:
            event.prevent_default()
            limit = f"A question can have {MAX_MESSAGE_CHARACTERS:,} characters. Paste less."
            self.notify(limit, severity="error")
        else:
            event.text = printable(event.text.replace("\r\n", "\n").replace("\r", "\n"))
