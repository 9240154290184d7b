"""The text of a document, or the true reason why there is none."""

import mimetypes
import re
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

import psutil

from eagle_tui.child import Child
from eagle_tui.errors import CancelledError, ChildDiedError
from eagle_tui.jobs import Job
from eagle_tui.library import limits
from eagle_tui.library.limits import UnreadableError, UnreadableNowError, require_within
from eagle_tui.library.passages import Document, Section
from eagle_tui.text_files import NotTextError, read_text

READER_VERSION = 1
_PARSED = (".pdf", ".docx", ".html", ".htm", ".xhtml")
_MARKDOWN = (".md", ".markdown")
_FENCE_OR_HEADING = re.compile(r"^(?:```|~~~|#{1,6} +(.+))", re.MULTILINE)
_FORMATS = "It reads text, Markdown, source code, HTML, PDF and .docx"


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
            if path.suffix.lower() in _PARSED:
                path.open("rb").close()  # or the parser would report it as damaged
                sections = self.in_child(path).sections
            else:
                sections = _text_sections(path)
        except OSError as error:
            raise UnreadableNowError(f"{error.strerror}. Check the path") from error
        if not any(section.text and not section.text.isspace() for section in sections):
            raise UnreadableError("it holds no text")
        return Document(sections)

    def in_child(self, request: Path | ArchiveSearch) -> Document:
        child = self._child = self._child or Child("eagle_tui.library.worker", "Its reader")
        deadline, excess = time.monotonic() + limits.SECONDS, ""

        def must_stop() -> bool:
            nonlocal excess
            if time.monotonic() > deadline:
                excess = f"{limits.SECONDS} seconds"
            with suppress(psutil.Error):
                if psutil.Process(child.pid).memory_info().rss > limits.MEMORY_BYTES:
                    excess = f"{limits.MEMORY_BYTES:,} bytes of memory"
            return bool(excess) or self._job.cancelled()

        try:
            return Document(child.wait(child.begin(request), Job(cancelled=must_stop)))
        except (CancelledError, ChildDiedError) as error:
            self.__exit__()
            if self._job.cancelled():
                raise
            cause = (
                f"reading it takes over {excess}. Split it" if excess else str(error).rstrip(".")
            )
            raise UnreadableNowError(cause) from error


def _text_sections(path: Path) -> list[Section]:
    try:
        text = read_text(path, "file", limits.CHARACTERS + 1)
    except NotTextError as error:
        if (mimetypes.guess_type(path.name)[0] or "").startswith("text/") or not path.suffix:
            raise UnreadableError("it is not UTF-8 text. Save it as UTF-8") from error
        raise UnreadableError(f"Eagle does not read {path.suffix} files. {_FORMATS}") from error
    require_within(len(text), limits.CHARACTERS, "characters")
    return list(_by_heading(text)) if path.suffix.lower() in _MARKDOWN else [Section(text)]


def _by_heading(text: str) -> Iterator[Section]:
    start, heading, in_code = 0, "", False
    for match in _FENCE_OR_HEADING.finditer(text):
        if match[1] is None:
            in_code = not in_code
        elif not in_code:
            if "\n" in text[start : match.start()].strip() or not heading:  # more than a heading
                yield Section(text[start : match.start()], heading)
                start = match.start()
            heading = match[1].strip("# ")
    yield Section(text[start:], heading)
