"""The library, from the chat: what it holds, and adding, updating, removing and searching."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from textual import work
from textual.app import ComposeResult
from textual.containers import VerticalGroup, VerticalScroll
from textual.content import Content
from textual.widgets import OptionList

from eagle_tui.errors import EagleError
from eagle_tui.jobs import EventStream, Job
from eagle_tui.library.indexing import Indexing
from eagle_tui.library.store import Library, Place
from eagle_tui.library.walking import Skipped
from eagle_tui.library.wording import NOTHING_FOUND, describe_place, describe_update
from eagle_tui.text import printable
from eagle_tui.ui.dropped_path import dropped_path
from eagle_tui.ui.screens.dialogs import Chooser, Dialog, Prompt
from eagle_tui.ui.widgets.options import Options
from eagle_tui.ui.widgets.plain_text import PlainText

_T = TypeVar("_T")
_MOST_RESULTS, _MOST_SKIPPED_SHOWN = 5, 50
_EMPTY = "It is empty. Add a folder, and Eagle looks there whenever it is unsure of an answer."
_ADD, _SEARCH, _UPDATE, _REMOVE = "Add a folder or a file", "Search", "Update", "Remove"


class LibraryScreen(Dialog[None]):
    """Closing it stops the indexing, and Update goes on from there."""

    def __init__(self) -> None:
        super().__init__()
        self._library, self._places = Library(), list[Place]()
        self._listing, self._options, self._report = PlainText(), Options(), PlainText()

    def compose(self) -> ComposeResult:
        with VerticalGroup(classes="panel") as panel:
            panel.border_title, panel.border_subtitle = "Library", "Enter chooses · Esc closes"
            yield from (self._listing, self._options, VerticalScroll(self._report))

    def on_mount(self) -> None:
        self._carry_out(None)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self._carry_out((_ADD, _SEARCH, _UPDATE, _REMOVE)[event.option_index])

    @work
    async def _carry_out(self, command: str | None) -> None:
        self._options.disabled = True
        try:
            if command and (report := await self._report_of(command)):
                self._report.show(report)
            self._places = await self._in_thread(lambda _job: self._library.places())
        except EagleError as error:
            self._report.show(str(error))
        self._listing.show("\n".join(map(describe_place, self._places)) or _EMPTY)
        commands = (_ADD, _SEARCH, _UPDATE, _REMOVE) if self._places else (_ADD,)
        self._options.set_options(map(Content, commands))
        self._options.disabled, self._options.highlighted = False, 0
        self._options.focus()

    async def _report_of(self, command: str) -> str | None:
        library, ask = self._library, self.app.push_screen_wait
        if command == _UPDATE:
            return await self._index(library.update)
        if command == _ADD and (
            typed := await ask(Prompt(_ADD, "Type its path, or drop it here."))
        ):
            return await self._index(partial(library.add, [Path(dropped_path(typed))]))
        if command == _SEARCH and (text := await ask(Prompt("Search the library"))):
            matches = await self._in_thread(partial(library.search, text, _MOST_RESULTS))
            found = (f"{each.path}, {each.location}\n{each.text}" for each, _ in matches)
            return "\n\n".join(found) or NOTHING_FOUND
        paths = [place.path for place in self._places]
        if command == _REMOVE and (index := await ask(Chooser("Remove which?", paths))) is not None:
            await self._in_thread(lambda _job: library.remove(Path(paths[index])))
            return printable(f"Removed {paths[index]} from the library. Its files are untouched.")
        return None

    async def _index(self, indexing: Callable[[Job], Counter[str]]) -> str:
        stream, skipped = EventStream(indexing), []
        async for event in stream:
            if isinstance(event, Skipped):
                skipped.append(f"Skipped {event.path}: {event.reason}.")
            elif isinstance(event, Indexing) and event.total:
                self._report.show(
                    f"Indexing: {event.done / event.total:.0%} of {event.total:,} files"
                )
        return "\n".join([describe_update(stream.result()), *skipped[:_MOST_SKIPPED_SHOWN]])

    async def _in_thread(self, work: Callable[[Job], _T]) -> _T:
        return await EventStream(work).outcome()
