"""The meter against the user's own marks."""

from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll

from eagle_tui.errors import EagleError
from eagle_tui.history.marks import Marked, comparison, question_lines
from eagle_tui.system.files import write_new
from eagle_tui.ui.actions import key_name
from eagle_tui.ui.screens.dialogs import Dialog, Prompt
from eagle_tui.ui.widgets.key_footer import KeyFooter
from eagle_tui.ui.widgets.plain_text import PlainText

_READING = (
    "Where the meter is true for your questions, Right is close to what it expected. A few marks "
    "prove little, and marking only the surprises makes the meter look worse than it is."
)


class RecordScreen(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("e", "export", "Export the questions")]

    def __init__(self, marks: list[Marked]) -> None:
        super().__init__()
        self._marks, self._lines = marks, question_lines(marks)
        self._outcome = PlainText(classes="message")

    def compose(self) -> ComposeResult:
        right, wrong = key_name(self, "mark_right"), key_name(self, "mark_wrong")
        keys = f"{right} marks an answer right, {wrong} wrong."
        exportable = f"Questions with a right answer from you, to export: {len(self._lines):,}."
        with VerticalScroll(classes="panel") as panel:
            panel.border_title = "Your record"
            yield PlainText(
                "\n\n".join([comparison(self._marks), f"{keys} {_READING}", exportable])
            )
            yield self._outcome
        yield KeyFooter()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self._lines) if action == "export" else True

    @work
    async def action_export(self) -> None:
        if not (name := await self.app.push_screen_wait(Prompt("Export to", value="marked.jsonl"))):
            return
        try:
            path = write_new(name, "".join(f"{line}\n" for line in self._lines))
        except EagleError as error:
            self._outcome.show(str(error))
        else:
            self._outcome.show(f"Written. To use it: eagle calibrate built-in {path}")
