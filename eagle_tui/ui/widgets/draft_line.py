"""What goes with the question that is being written: its files, and the turn that it replaces."""

from textual.message import Message

from eagle_tui.history.drafts import Unsent
from eagle_tui.history.tree import Turn
from eagle_tui.messages import Attachment
from eagle_tui.ui.actions import key_name
from eagle_tui.ui.widgets.plain_text import PlainText


class DraftLine(PlainText):
    class Changed(Message):
        pass

    def __init__(self) -> None:
        super().__init__()
        self.attachments: tuple[Attachment, ...] = ()
        self.edited: Turn | None = None
        self.set_aside = Unsent()

    def attach(self, *attachments: Attachment, instead: bool = False) -> None:
        self.attachments = attachments if instead else self.attachments + attachments
        parts = [f"+ {each.name}" for each in self.attachments]
        if self.edited:
            parts.insert(0, f"Editing, as a new branch. {key_name(self, 'stop')} leaves it.")
        self.show("  ".join(parts))
        self.post_message(self.Changed())
        self.refresh_bindings()

    def take_attachments(self) -> tuple[Attachment, ...]:
        taken = self.attachments
        self.attach(instead=True)
        return taken

    def begin_edit(self, turn: Turn, draft: str) -> None:
        self.edited, self.set_aside = turn, Unsent(draft, self.attachments)
        self.attach(*turn.attachments, instead=True)

    def end_edit(self) -> str:
        """Returns the draft that the edit had set aside."""
        self.edited = None
        self.attach(*self.set_aside.attachments, instead=True)
        return self.set_aside.text
