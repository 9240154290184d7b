"""The library, from the chat: what it holds, and adding, updating, removing and searching."""

import os
import shlex
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from glob import glob
from pathlib import Path
from typing import TypeVar

from textual import work
from textual.app import ComposeResult
from textual.containers import VerticalGroup, VerticalScroll
from textual.content import Content
from textual.widgets import OptionList

from eagle_tui.errors import EagleError
from eagle_tui.helpers import lack_notice
from eagle_tui.helpers.offer import is_due, offer
from eagle_tui.library.indexing import Indexing, Skipped
from eagle_tui.library.store import Library, Place
from eagle_tui.library.vectors import Embedding
from eagle_tui.library.wording import (
    NOTHING_FOUND,
    describe_passages,
    describe_place,
    describe_update,
)
from eagle_tui.models.helper_files import missing_helpers
from eagle_tui.system.jobs import EventStream, Job
from eagle_tui.text import printable
from eagle_tui.ui.dropped_path import dropped_path
from eagle_tui.ui.screens.dialogs import Chooser, Dialog, Prompt
from eagle_tui.ui.widgets.options import Options
from eagle_tui.ui.widgets.plain_text import PlainText

_T = TypeVar("_T")
_MOST_RESULTS, _MOST_SKIPPED_SHOWN = 5, 50
_EMPTY = "It is empty. Add a folder, and Eagle looks there whenever it is unsure of an answer."
_COMMANDS = {
    "add": "Add a folder or a file",
    "search": "Search",
    "update": "Update",
    "remove": "Remove",
    "helpers": "Download the helpers",
}
_WITH_SECRETS = "--with-secrets"
_USAGE = "/library takes add PATH, search TEXT, update, remove PATH or list."


class LibraryScreen(Dialog[None]):
    """`words` are those typed after /library. Closing it stops the indexing."""

    def __init__(self, words: str) -> None:
        super().__init__()
        self._words = words
        self._library, self._places = Library(), list[Place]()
        self._listing, self._options, self._report = PlainText(), Options(), PlainText()

    def compose(self) -> ComposeResult:
        with VerticalGroup(classes="panel") as panel:
            panel.border_title, panel.border_subtitle = "Library", "Enter chooses · Esc closes"
            yield from (self._listing, self._options, VerticalScroll(self._report))

    def on_mount(self) -> None:
        words = self._words.split(maxsplit=1)
        is_named = not words or words[0].lower() in (*_COMMANDS, "list")
        if not is_named and os.path.lexists(dropped_path(self._words)):
            words = ["add", self._words]
        self._carry_out(*words)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if (command := list(_COMMANDS)[event.option_index]) != "helpers":
            self._carry_out(command)
        elif self.is_active:  # the chat does that in the background
            chat = self.app.screen_stack[0]
            chat.call_later(chat.run_action, "helpers(False)")
            self.dismiss(None)

    @work
    async def _carry_out(self, command: str = "list", typed: str = "") -> None:
        self._options.disabled = True
        try:
            await self._list()
            self._report.show(await self._report_of(command.lower(), typed.strip()))
        except EagleError as error:
            self._report.show(str(error))
        with suppress(EagleError):  # it has just been shown
            await self._list()
        labels = [
            label for name, label in _COMMANDS.items() if name != "helpers" or missing_helpers()
        ]
        self._options.set_options(map(Content, labels if self._places else labels[:1]))
        self._options.disabled, self._options.highlighted = False, 0
        self._options.focus()

    async def _list(self) -> None:
        self._places = await self._in_thread(lambda _job: self._library.places())
        self._listing.show("\n".join(describe_place(each, 0) for each in self._places) or _EMPTY)

    async def _report_of(self, command: str, typed: str) -> str:
        library = self._library
        match command, typed or await self._ask_for(command):
            case "update", "":
                return await self._index(library.update)
            case "list", "":
                partial_ones = (each for each in self._places if each.skipped or each.in_part)
                return "\n".join(describe_place(each, _MOST_SKIPPED_SHOWN) for each in partial_ones)
            case "add" | "search" | "remove", "":
                return ""
            case "add", words:
                paths = _paths(words.replace(_WITH_SECRETS, "").strip() or words)
                adding = partial(library.add, paths, with_secrets=_WITH_SECRETS in words.split())
                report = await self._index(adding)
                await self._list()
                if self._places and is_due("first_add"):
                    return f"{offer()} To get them, choose “{_COMMANDS['helpers']}”.\n\n{report}"
                return report
            case "search", text:
                stream = EventStream(partial(library.search, text, _MOST_RESULTS))
                notices = [notice.text async for notice in stream]
                found = describe_passages([match.source for match in stream.result()])
                return "\n\n".join(filter(None, [*notices, lack_notice(), found or NOTHING_FOUND]))
            case "remove", path:
                await self._in_thread(lambda _job: library.remove(Path(dropped_path(path))))
                return printable(f"Removed {path} from the library. Its files are untouched.")
        return _USAGE

    async def _ask_for(self, command: str) -> str:
        ask, paths = self.app.push_screen_wait, [place.path for place in self._places]
        if command == "add":
            return await ask(Prompt(_COMMANDS["add"], "Type its path, or drop it here.")) or ""
        if command == "search":
            return await ask(Prompt("Search the library")) or ""
        if command == "remove" and (row := await ask(Chooser("Remove which?", paths))) is not None:
            return paths[row]
        return ""

    async def _index(self, indexing: Callable[[Job], Counter[str]]) -> str:
        stream, skipped = EventStream(indexing), []
        async for event in stream:
            if isinstance(event, Skipped):
                skipped.append(event.sentence)
            elif isinstance(event, Embedding):
                self._report.show(
                    f"Indexing meaning: {event.done / event.total:.0%} of {event.total:,} passages"
                    "\nWords can be searched now. After Esc, this goes on in the background."
                )
            elif isinstance(event, Indexing) and event.total:
                self._report.show(
                    f"Indexing: {event.done / event.total:.0%} of {event.total:,} files"
                )
        try:
            outcome = describe_update(stream.result())
        except EagleError as error:
            outcome = str(error)
        if (more := len(skipped) - _MOST_SKIPPED_SHOWN) > 0:
            skipped[_MOST_SKIPPED_SHOWN:] = [f"`eagle library list` names {more:,} more."]
        return "\n".join([outcome, *skipped])

    async def _in_thread(self, work: Callable[[Job], _T]) -> _T:
        return await EventStream(work).outcome()


def _paths(typed: str) -> list[Path]:
    """One path, which may hold spaces; or else several, as a shell would part them."""
    paths = [dropped_path(typed)]
    if not os.path.lexists(paths[0]):
        with suppress(ValueError):  # a quote is left open
            words = [dropped_path(word) for word in shlex.split(typed, posix=os.name != "nt")]
            several = [path for word in words for path in sorted(glob(word)) or [word]]
            paths = several if any(map(os.path.lexists, several)) else paths
    return list(map(Path, paths))
