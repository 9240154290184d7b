"""Each format's text, as a person sees it. Parsers run in a child that is watched."""

import re
from importlib import import_module
from pathlib import Path

from eagle_tui.library import limits
from eagle_tui.library.limits import UnreadableError, require_within
from eagle_tui.library.passages import Document
from eagle_tui.system.files import NotTextError

# The module whose `read` takes each suffix. They are named, so that only the child imports parsers.
READERS = {
    ".pdf": "pdf",
    ".epub": "epub",
    **dict.fromkeys((".docx", ".docm", ".xlsx", ".xlsm", ".pptx"), "office"),
    **dict.fromkeys((".odt", ".ods", ".odp", ".rtf", ".csv", ".tsv"), "office"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".eml", ".mbox"), "mail"),
}
# What opens one of these names only its first message or sheet.
UNTITLED = (".eml", ".mbox", ".xlsx", ".xlsm", ".ods", ".csv", ".tsv")
MAILBOX_LINE = re.compile(rb"^From \S++ .{0,99}\d\d:\d\d.*\n(?=[!-9;-~]+:)", re.MULTILINE)


def suffix_of(path: Path) -> str:
    """Mail programs give their mailboxes none."""
    if not path.suffix:
        with path.open("rb") as file:
            return ".mbox" if MAILBOX_LINE.match(file.read(1000)) else ""
    return path.suffix.lower()


def parse(data: bytes, suffix: str) -> Document:
    if not data:
        return Document([])
    reader = import_module(f"{__name__}.{READERS[suffix]}")
    try:
        document: Document = reader.read(data, suffix)
    except (UnreadableError, MemoryError):
        raise
    except NotTextError as error:
        raise UnreadableError("it holds bytes that are not text. Save it again") from error
    except RecursionError as error:
        raise UnreadableError("its parts are nested too deeply. Save it as PDF") from error
    except (
        BaseException
    ) as error:  # parsers raise dozens of kinds, and Rust's panic is no Exception
        raise UnreadableError(f"it is damaged, or is no {suffix} file. Save it again") from error
    size = sum(len(section.text) for section in document.sections)
    require_within(size, limits.CHARACTERS, "characters")
    return document
