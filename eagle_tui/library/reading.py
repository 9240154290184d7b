"""The text of a document, or the true reason why there is none."""

import re
import stat
import time
from contextlib import suppress
from pathlib import Path, PurePath
from typing import NamedTuple, Self, cast

import psutil

from eagle_tui.errors import CancelledError, EagleError
from eagle_tui.library import limits
from eagle_tui.library.dates import message_date
from eagle_tui.library.formats import READERS, UNTITLED, suffix_of
from eagle_tui.library.limits import UnreadableError, UnreadableNowError, require_within
from eagle_tui.library.passages import (
    Document,
    Passage,
    Section,
    normalised,
    passages_of,
    sections_of,
    titled,
)
from eagle_tui.system.child import Child
from eagle_tui.system.files import NotTextError, read_text
from eagle_tui.system.jobs import Job

READER_VERSION = 3  # raise it when the same file would give other passages
_INLINE_FILE = re.compile(r"data:[\w/+.-]{1,99};base64,[\w+/=%-]+", re.ASCII)
_FORMATS = "a document that Eagle reads. Save it as PDF, .docx, .xlsx, .pptx or text"


class ArchiveSearch(NamedTuple):
    path: Path
    words: tuple[str, ...]


class DocumentReader:
    """Close it after use. Its methods raise UnreadableError."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._child: Child | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        if self._child:
            self._child.close()
            self._child = None

    def read(self, path: Path) -> Document:
        try:
            status = path.stat()
            if not stat.S_ISREG(status.st_mode):  # reading a pipe or a device might never end
                raise UnreadableError("it is not a file. Check the path")
            require_within(status.st_size, limits.FILE_BYTES, "bytes")
            document = self.in_child(path) if suffix_of(path) in READERS else _text(path)
        except OSError as error:
            raise UnreadableNowError(f"{error.strerror}. Check the path") from error
        if not any(section.text.strip() for section in document.sections):
            raise UnreadableError(document.left_out or "it holds no text")
        return document

    def in_child(self, request: Path | ArchiveSearch) -> Document:
        child = self._child = self._child or Child("eagle_tui.library.worker", "Its reader")
        deadline = time.monotonic() + limits.SECONDS

        def must_stop() -> bool:
            if time.monotonic() > deadline:
                raise UnreadableNowError(
                    f"reading it takes over {limits.SECONDS} seconds. Split it"
                )
            with suppress(psutil.Error):
                memory = psutil.Process(child.pid).memory_info().rss
                require_within(memory, limits.MEMORY_BYTES, "bytes of memory")
            return self._job.cancelled()

        try:
            outcome = child.wait(child.begin(request), Job(cancelled=must_stop))
        except EagleError as error:
            self.__exit__()
            if isinstance(error, UnreadableError | CancelledError):
                raise
            raise UnreadableNowError(str(error).rstrip(".")) from error
        if isinstance(outcome, str):
            raise UnreadableError(outcome)
        return cast(Document, outcome)


def _text(path: Path) -> Document:
    try:
        text = read_text(path, "file", limits.CHARACTERS + 1)
    except NotTextError as error:
        raise UnreadableError(f"it is neither text nor {_FORMATS}") from error
    require_within(len(text), limits.CHARACTERS, "characters")
    if is_plain(path.name):
        return Document([Section(normalised(text))])
    return Document(sections_of(_INLINE_FILE.sub("", text)))


def standing_alone(sections: list[Section], name: str) -> list[Passage]:
    """The passages of a file of this name."""
    passages = list(passages_of(sections))
    is_mail = any(message_date(each.heading, "") for each in passages[:1])  # it may have no suffix
    is_untitled = is_mail or PurePath(name).suffix.lower() in UNTITLED
    return passages if is_untitled else list(titled(passages))


def is_plain(name: str) -> bool:
    """Whether the text of such a file has no headings, whatever its lines begin with."""
    return PurePath(name).suffix.lower() not in (*READERS, ".md", ".markdown")
