"""What was written in the chat and has not reached the history, kept across a quit or a kill.

A draft is the file `drafts/CHAT.OWNER.json`. Only its owner writes to it, and another Eagle takes
it over, by renaming it, only once that owner has ended.
"""

import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Literal

import msgspec
import psutil

from eagle_tui.history.tree import Conversation, Turn
from eagle_tui.messages import Attachment
from eagle_tui.system.digest import digest
from eagle_tui.system.files import write_whole
from eagle_tui.system.paths import home

NEW_CHAT = ""  # stands for any conversation of which nothing is saved yet
_NOBODY = "0"


@dataclass(frozen=True)
class Unsent:
    text: str = ""
    attachments: tuple[Attachment, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.text.strip() or self.attachments)

    def __add__(self, later: "Unsent") -> "Unsent":
        text = "\n".join(filter(None, (self.text, later.text)))
        return Unsent(text, self.attachments + later.attachments)


@dataclass(frozen=True)
class Draft:
    """`edit` is a new version of the turn `edited`, for which `question` was set aside."""

    conversation: str
    question: Unsent = Unsent()
    edit: Unsent = Unsent()
    edited: int | None = None
    version: Literal[1] = 1

    def __bool__(self) -> bool:
        return bool(self.question or self.edit)


def draft_of(
    conversation: Conversation,
    box: Unsent,
    edited: Turn | None,
    set_aside: Unsent,
    waiting: Turn | None,
) -> Draft:
    """`waiting` was sent, and is not saved until the model begins on it."""
    question, edit = (set_aside, box) if edited else (box, Unsent())
    if waiting:
        sent = Unsent(waiting.question, waiting.attachments)
        versions = [turn for turn in conversation.versions(waiting) if turn is not waiting]
        if versions and not edited:
            edit, edited = sent, max(versions, key=lambda turn: turn.chosen)
        else:
            question = sent + question
    saved = conversation.id if conversation.title else NEW_CHAT
    return Draft(saved, question, edit, edited.id if edited else None)


class DraftKeeper:
    """One Eagle's draft. `later` runs the writes, in order, on another thread."""

    def __init__(self, later: Callable[[Callable[[], None]], object]) -> None:
        self.problem: OSError | None = None
        self.draft = self._written = Draft(NEW_CHAT)
        self._later = later
        self._ignored: tuple[Unsent, Unsent] | None = None
        self._token = secrets.token_hex(4)

    def take(self, conversation: Conversation) -> Draft | None:
        """The newest draft that was left in this conversation becomes this Eagle's."""
        unsaved = () if conversation.title else _left(_chat(NEW_CHAT))
        for _, path, draft in chain(_left(_chat(conversation.id)), unsaved):
            with suppress(OSError):  # another Eagle was quicker
                path.replace(self._path(draft.conversation, self._process))
                self.draft = self._written = draft
                for torn in _folder().glob(f"{path.name}.*.tmp"):
                    torn.unlink()
                return draft
        return None

    def keep(self, draft: Draft | None) -> None:
        if draft is not None and (draft.question, draft.edit) != self._ignored:
            self._ignored = None
        if not draft or self._ignored:
            draft = Draft(NEW_CHAT)
        if draft != self.draft:
            self.draft = draft
            self._later(self._write)

    def ignore(self, draft: Draft) -> None:
        """Store nothing for as long as it stays as it is."""
        if draft:
            self._ignored = (draft.question, draft.edit)
            self.keep(draft)

    @property
    def was_removed(self) -> bool:
        """With its conversation, and it has not changed since."""
        path = self._path(self.draft.conversation, self._process)
        return self.draft is self._written and not os.path.exists(path)

    def close(self) -> None:
        if self.draft or self.problem:
            self._later(lambda: self._write(leaving=True))

    @cached_property
    def _process(self) -> str:
        return _running(os.getpid())

    def _path(self, conversation: str, process: str) -> Path:
        return _folder() / f"{_chat(conversation)}.{process}_{self._token}.json"

    def _write(self, *, leaving: bool = False) -> None:
        """Always the newest draft, so that a slow disk skips those in between."""
        draft = self.draft
        if draft is self._written and (not leaving or (draft and self.was_removed)):
            return
        path = self._path(draft.conversation, _NOBODY if leaving else self._process)
        try:
            if draft:
                home().mkdir(0o700, parents=True, exist_ok=True)
                _folder().mkdir(0o700, exist_ok=True)
                write_whole(path, msgspec.json.encode(draft).decode())
            for earlier in _folder().glob(f"*_{self._token}.json"):
                if earlier != path or not draft:
                    earlier.unlink(missing_ok=True)
        except OSError as error:
            self.problem = error
        else:
            self.problem, self._written = None, draft


def newest_draft(since: float) -> Draft | None:
    """Of those that were left after the time `since`, in any conversation."""
    return next((draft for written, _, draft in _left("*") if written > since), None)


def remove_drafts(conversation: str) -> None:
    for path in _folder().glob(f"{_chat(conversation)}.*"):
        path.unlink(missing_ok=True)


def _left(chat: str) -> Iterator[tuple[float, Path, Draft]]:
    """Newest first. A file that is damaged, or a newer Eagle's, stays as it is."""
    files = []
    with suppress(OSError):
        for path in _folder().glob(f"{chat}.*.json"):
            process = path.name.split(".")[1].partition("_")[0]
            pid = process.partition("-")[0]
            if pid.isdecimal() and _running(int(pid)) != process:
                with suppress(OSError):
                    files.append((path.stat().st_mtime, path))
    for written, path in sorted(files, reverse=True):
        try:
            draft = msgspec.json.decode(path.read_bytes(), type=Draft)
        except (OSError, UnicodeDecodeError, msgspec.DecodeError):
            continue
        yield written, path, draft


def _running(pid: int) -> str:
    """A name for the process that a later one with its number does not have; empty if it ended."""
    with suppress(psutil.Error):
        if (process := psutil.Process(pid)).status() != psutil.STATUS_ZOMBIE:
            return f"{pid}-{process.create_time():.0f}"
    return ""


def _folder() -> Path:
    return home() / "drafts"


def _chat(conversation: str) -> str:
    return digest(conversation)[:16]
