"""The sidebar of saved conversations."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import ClassVar, TypeVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import OptionList
from textual.worker import WorkerCancelled

from eagle_tui.errors import EagleError
from eagle_tui.history.rows import conversation_writes
from eagle_tui.history.saver import Saver
from eagle_tui.history.search import Found
from eagle_tui.history.store import History
from eagle_tui.history.tree import Conversation, Opened
from eagle_tui.text import printable
from eagle_tui.ui.screens.dialogs import ListDialog, Prompt
from eagle_tui.ui.widgets.key_footer import KeyFooter
from eagle_tui.ui.widgets.plain_text import PlainText

_T = TypeVar("_T")
_PAGE = 100


class HistoryScreen(ListDialog[Opened]):
    """A deletion is real at once. Undoing it writes the conversation back from `deleted`."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("f2", "rename", "Rename", priority=True),
        Binding("ctrl+d", "delete", "Delete", priority=True),
        Binding("ctrl+z", "undo", "Undo", priority=True),
    ]

    def __init__(
        self, saver: Saver, deleted: list[Conversation], on_delete: Callable[[str], None]
    ) -> None:
        super().__init__("Chats", "Search")
        self._saver, self._deleted, self._on_delete = saver, deleted, on_delete
        self._found: list[Found] = []
        self._limit = _PAGE
        self._message = PlainText(classes="message")

    def compose(self) -> ComposeResult:
        with Vertical(classes="panel") as panel:
            panel.border_title = self.heading
            yield from (self.box, self._message, self.options)
        yield KeyFooter()

    def on_mount(self) -> None:
        self._search()

    def on_input_changed(self) -> None:
        self._limit = _PAGE
        self._search()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self._deleted) if action == "undo" else True

    async def on_input_submitted(self) -> None:  # type: ignore[override]
        """Runs before the list's choice is taken, which must be from this search's results."""
        with suppress(WorkerCancelled):  # by the search that follows a deletion
            await self._search(self.options.highlighted or 0).wait()

    async def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if (found := self._highlighted) is None:
            self._limit *= 2
            self._search(event.option_index)
        elif (opened := await self._do(lambda history: history.open(found.id))) and self.is_active:
            self.dismiss(Opened(opened, found.message))

    @work(group="change")
    async def action_rename(self) -> None:
        if found := self._highlighted:
            title = await self.app.push_screen_wait(Prompt("Rename", value=found.title))
            if title:
                await self._change(lambda history: history.rename(found.id, title), "")

    @work(group="change")
    async def action_delete(self) -> None:
        def delete(history: History) -> None:
            assert found is not None
            conversation = history.open(found.id)
            history.remove(found.id)
            self._deleted.append(conversation)

        if found := self._highlighted:
            self._message.show("Deleting…")
            self._on_delete(found.id)
            await self._change(delete, f"Deleted “{found.title}”. Ctrl+Z undoes it.")

    @work(group="change")
    async def action_undo(self) -> None:
        def restore(history: History) -> None:
            if self._deleted:
                history.write(conversation_writes(self._deleted[-1]))
                self._deleted.pop()

        await self._change(restore, "Restored.")

    @property
    def _highlighted(self) -> Found | None:
        index = self.options.highlighted
        return self._found[index] if index is not None and index < len(self._found) else None

    async def _change(self, change: Callable[[History], None], done: str) -> None:
        def changed(history: History) -> bool:
            change(history)
            return True

        if await self._do(changed):
            self._search(self.options.highlighted or 0, done)
        self.refresh_bindings()

    @work(exclusive=True)
    async def _search(self, highlighted: int = 0, message: str = "") -> None:
        text, limit = self.box.value, self._limit
        found = await self._do(lambda history: history.find(text, limit))
        self._found = found or []
        more = [Content.styled("Show more…", "italic")] if len(self._found) == limit else []
        self.offer([*map(_describe, self._found), *more], highlighted)
        if found is not None:
            nothing = "Nothing matches." if text.strip() else "No chat is saved yet."
            self._message.show(message or ("" if found else nothing))

    async def _do(self, task: Callable[[History], _T]) -> _T | None:
        try:
            return await asyncio.wrap_future(self._saver.then(task))
        except EagleError as error:
            self._message.show(str(error))
            return None


def _describe(found: Found) -> Content:
    when = f"{datetime.fromtimestamp(found.updated):%Y-%m-%d %H:%M}"
    detail = f"{when[:10]} {found.excerpt}" if found.excerpt else when
    return Content.assemble((printable(found.title), "bold"), (f"\n{printable(detail)}", "dim"))
