"""PDF files. pdf-inspector finds headings, tables and form values, and PDFium checks its words."""

import re
import unicodedata
from collections import Counter
from contextlib import closing, suppress
from itertools import groupby

import pdf_inspector
import pypdfium2

from eagle_tui.library import limits
from eagle_tui.library.formats import markdown
from eagle_tui.library.passages import Document, Section, sections_of

_WORD = re.compile(r"[^\W_]+")
_PAGE_NUMBER = re.compile(r"\A\s*+\d{1,4} *+\n|\n *+\d{1,4}\s*+\Z")
_BROKEN_WORD = re.compile(r"\b(\w++)\ufffe(\w+)")  # as PDFium marks a hyphen that ends a line
_HYPHENATED = re.compile(r"\b(\w++)-(\s*+)(?=(\w+))")
_LINK = re.compile(r"\[([^\[\]]*+)\]\((?:https?|mailto):[^()\s]*+\)")
_STYLE = re.compile(r"\*\*|</?u>|</su[bp]>")
_STRUCK = re.compile(r"<s>([^<]*+)</s>")
_RAISED_DIGITS = re.compile("[⁰¹²³⁴-⁹]+")
_SHIFT = re.compile(f"[{markdown.RAISED}{markdown.LOWERED}]")
_RAISED_FIGURE = re.compile(rf"\b\w++{markdown.RAISED}\d+")
_SCAN_COVERS = 0.5  # of its page
_MOST_STAMPED = 100  # characters, such as a scanner's name or a date


def read(data: bytes, _suffix: str) -> Document:
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise limits.UnreadableError(limits.ENCRYPTED) from error
        raise
    with closing(document):
        limits.require_within(len(document), limits.PAGES, "pages")
        document.init_forms()
        texts, scans = zip(*map(_text, document), strict=True)
        overlays = [_overlay(document, index, text) for index, text in enumerate(texts)]
        has_files = document.count_attachments()
    layouts: dict[int, str] = {}
    with suppress(ValueError):  # PDFium opens more files
        pages = pdf_inspector.extract_pages_markdown_bytes(data).pages
        layouts = {page.page: _unstyled(page.markdown) for page in pages}
    compounds = {
        f"{a}-{b}".lower() for text in texts for a, gap, b in _HYPHENATED.findall(text) if not gap
    }
    sections, chain = list[Section](), dict[int, str]()
    for index, text in enumerate(texts):
        layout = _rejoined(layouts.get(index, ""), text, compounds)
        text = _rejoined(text.replace("\ufffe", "-\n"), text, compounds)
        if not _holds_words(layout, _PAGE_NUMBER.sub("", text)):
            chain.clear()  # the page may begin another chapter
            layout = markdown.literal(_with_raised_figures(text, layout))
        held = set(_WORD.findall(layout))
        added = [line for line in overlays[index] if not held.issuperset(_WORD.findall(line))]
        layout = "\n".join([layout.strip(), *map(markdown.literal, added)])
        sections += sections_of(markdown.finished(layout.strip()) + "\n\n", index + 1, chain)
    left_out = [
        _describe_scans(scans),
        "Eagle does not read the files attached to it" * bool(has_files),
    ]
    return Document(sections, ". ".join(filter(None, left_out)))


def _text(page: pypdfium2.PdfPage) -> tuple[str, bool]:
    """And whether the page is a scan."""
    with closing(page):
        text = page.get_textpage().get_text_range().replace("\r\n", "\n")
        if len(text.strip()) > _MOST_STAMPED:
            return text, False
        if not text.strip():  # it may be drawn, too, letter by letter
            return text, any(page.get_objects(max_depth=1))
        pictures = page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])
        area = sum((x2 - x) * (y2 - y) for x, y, x2, y2 in (each.get_bounds() for each in pictures))
        return text, area > _SCAN_COVERS * page.get_width() * page.get_height()


def _overlay(document: pypdfium2.PdfDocument, index: int, text: str) -> list[str]:
    """The lines that were typed onto a page, which become its text when it is flattened."""
    with closing(document[index]) as page:
        if not pypdfium2.raw.FPDFPage_GetAnnotCount(page):
            return []
        pypdfium2.raw.FPDFPage_Flatten(page, pypdfium2.raw.FLAT_NORMALDISPLAY)
    own = set(text.splitlines())
    return [line for line in _text(document[index])[0].splitlines() if line not in own]


def _unstyled(layout: str) -> str:
    layout = _STRUCK.sub(
        lambda match: markdown.struck(match[1]), _STYLE.sub("", _LINK.sub(r"\1", layout))
    )
    layout = _RAISED_DIGITS.sub(
        lambda match: "<sup>" + unicodedata.normalize("NFKC", match[0]), layout
    )
    return layout.replace("<sup>", markdown.RAISED).replace("<sub>", markdown.LOWERED)


def _rejoined(layout: str, text: str, compounds: set[str]) -> str:
    """A hyphen that ends a line stays in a name, and in a word that has it elsewhere too."""
    broken = set(_BROKEN_WORD.findall(text))

    def join(match: re.Match[str]) -> str:
        first, gap, second = match.groups()
        if not gap or (first, second) not in broken:
            return match[0]
        return first + "-" * (not second.islower() or f"{first}-{second}".lower() in compounds)

    return _HYPHENATED.sub(join, layout)


def _holds_words(layout: str, text: str) -> bool:
    """It may part a word that PDFium has run together, but not a number."""
    layout, text = (unicodedata.normalize("NFKC", each) for each in (layout, text))
    found = _WORD.findall(layout)
    held = Counter(found) | Counter(_WORD.findall(_SHIFT.sub("", layout)))
    spaced = " ".join(found)
    return all(
        not word.isdigit() and word not in held and re.search(rf"\b{' ?'.join(word)}\b", spaced)
        for word in Counter(_WORD.findall(text)) - held
    )


def _with_raised_figures(text: str, layout: str) -> str:
    """PDFium runs a footnote's mark into the number before it."""
    raised = {_SHIFT.sub("", each): each for each in _RAISED_FIGURE.findall(layout)}
    return _WORD.sub(lambda word: raised.get(word[0], word[0]), text)


def _describe_scans(scans: tuple[bool, ...]) -> str:
    numbers = [number for number, is_scan in enumerate(scans, 1) if is_scan]
    if not numbers:
        return ""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda x: x[1] - x[0])]
    pages = ", ".join(
        f"{run[0]} to {run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs
    )
    what = (
        f"pages {pages} are scans or pictures"
        if len(numbers) > 1
        else f"page {pages} is a scan or a picture"
    )
    return f"{what}, with no text. Run the file through text recognition"
