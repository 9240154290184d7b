"""The text of PDF, Word and HTML files. It runs in a child, where time and memory are watched."""

import zipfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import docx
import pypdf
from bs4 import BeautifulSoup
from docx.table import Table

from eagle_tui.library import limits
from eagle_tui.library.limits import UnreadableError, require_within
from eagle_tui.library.passages import Section

_ENCRYPTED = "it is encrypted. Save a copy without the password"
_OFFICE_CONTAINER = b"\xd0\xcf\x11\xe0"  # of an encrypted .docx, and of the older .doc
_HEADINGS = ["h1", "h2", "h3", "h4", "h5", "h6"]
_UNSEEN = ["head", "script", "style", "template", "noscript", "nav", "svg"]
_BLOCKS = ["p", "div", "li", "tr", "br", "pre", "blockquote", "dt", "dd", "caption", "section"]
_HEADING_MARK, _BREAK = "\0", "\1"


def read_sections(path: Path) -> list[Section]:
    sections, size = [], 0
    try:
        for section in _READERS[path.suffix.lower()](path):
            require_within(size := size + len(section.text), limits.CHARACTERS, "characters")
            text, heading = (each.encode(errors="replace").decode() for each in section[:2])
            sections.append(Section(text.replace("\0", ""), heading, section.page))
    except (UnreadableError, MemoryError):
        raise
    except Exception as error:  # the parsers raise dozens of kinds on a damaged file
        kind = path.suffix.lower()
        raise UnreadableError(f"it is damaged, or is no {kind} file. Save it again") from error
    return sections


def html_sections(markup: bytes) -> Iterator[Section]:
    page = BeautifulSoup(markup, "lxml")
    for tag in page(_UNSEEN):
        tag.decompose()
    for tag in page(_HEADINGS):
        tag.replace_with(f"{_HEADING_MARK}{tag.get_text()}{_BREAK}")
    for tag in page([*_BLOCKS, "td", "th"]):
        tag.append(_BREAK if tag.name in _BLOCKS else " | ")
    for index, part in enumerate(page.get_text().split(_HEADING_MARK)):
        lines = [" ".join(line.split()) for line in part.split(_BREAK)]
        yield Section("\n".join(filter(None, lines)), lines[0] if index else "")


def _pdf(path: Path) -> Iterator[Section]:
    with path.open("rb") as file:
        document = pypdf.PdfReader(file)
        if document.is_encrypted and not document.decrypt(""):
            raise UnreadableError(_ENCRYPTED)
        require_within(len(document.pages), limits.PAGES, "pages")
        has_text = False
        for number, page in enumerate(document.pages, 1):
            text = page.extract_text()
            has_text |= bool(text.strip())
            yield Section(text, page=number)
        if not has_text and any(len(page.images) for page in document.pages):
            raise UnreadableError("it is a scan, with no text. Run it through text recognition")


def _word(path: Path) -> Iterator[Section]:
    with path.open("rb") as file:
        if file.read(len(_OFFICE_CONTAINER)) == _OFFICE_CONTAINER:
            raise UnreadableError(f"{_ENCRYPTED}; or, if it is an older .doc file, as .docx")
    with zipfile.ZipFile(path) as archive:  # which reads no more of a part than its stated size
        unpacked = sum(part.file_size for part in archive.infolist())
    require_within(unpacked, limits.UNPACKED_BYTES, "bytes when unpacked")
    heading, lines = "", list[str]()
    for block in docx.Document(str(path)).iter_inner_content():
        if isinstance(block, Table):
            lines.append("\n".join(" | ".join(c.text for c in row.cells) for row in block.rows))
            continue
        style = (block.style and block.style.name) or ""
        if style.startswith(("Heading", "Title")):
            yield Section("\n\n".join(lines), heading)
            heading, lines = " ".join(block.text.split()), []
        lines.append(block.text)
    yield Section("\n\n".join(lines), heading)


def _html(path: Path) -> Iterator[Section]:
    return html_sections(path.read_bytes())


_READERS: dict[str, Callable[[Path], Iterable[Section]]] = {
    ".pdf": _pdf,
    ".docx": _word,
    ".html": _html,
    ".htm": _html,
    ".xhtml": _html,
}
