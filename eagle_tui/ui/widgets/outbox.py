"""Questions that were sent, and wait for their files to be read or for the model to be free."""

from dataclasses import dataclass
from pathlib import Path

from eagle_tui.history.drafts import Unsent
from eagle_tui.history.tree import Turn
from eagle_tui.messages import Attachment
from eagle_tui.ui.widgets.plain_text import PlainText
from eagle_tui.ui.widgets.turn_view import question_text


@dataclass
class Waiting:
    """`unread` are files still to join its attachments. `after_stop`: sent just after Esc."""

    text: str
    attachments: tuple[Attachment, ...]
    unread: list[Path]
    edited: Turn | None
    after_stop: bool


class Outbox(PlainText):
    def __init__(self) -> None:
        super().__init__()
        self.questions: list[Waiting] = []

    @property
    def unsent(self) -> Unsent:
        return sum((Unsent(each.text, each.attachments) for each in self.questions), Unsent())

    def redraw(self) -> None:
        self.show("\n\n".join(map(_describe, self.questions)))


def _describe(waiting: Waiting) -> str:
    names = ", ".join(path.name for path in waiting.unread)
    text = question_text(Turn(waiting.text, None, waiting.attachments))
    return f"{text}\n{f'Reading {names}' if names else 'Waiting'}…"
