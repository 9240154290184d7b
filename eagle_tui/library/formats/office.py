"""Documents, spreadsheets and slides, through anydoc. Its call here has no way to the network."""

import re
from collections.abc import Iterable, Iterator
from itertools import count, groupby

import anydoc

from eagle_tui.library import limits
from eagle_tui.library.formats import markdown, office_marks
from eagle_tui.library.limits import UnreadableError
from eagle_tui.library.passages import LONGEST, Document, sections_of
from eagle_tui.system.files import decode

_OLD_CONTAINER = b"\xd0\xcf\x11\xe0"  # of an encrypted file too
_SEPARATOR_LINE = re.compile(r"\Asep=.\n")  # Excel does not show it
_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}


def read(data: bytes, suffix: str) -> Document:
    left_out, is_table = "", suffix in (".csv", ".tsv")
    if is_table:
        text = decode(data, "table", limits.CHARACTERS + 1)
        limits.require_within(len(text), limits.CHARACTERS, "characters")
        data = _SEPARATOR_LINE.sub("", text).encode()
    elif data.startswith(_OLD_CONTAINER):
        raise UnreadableError(f"{limits.ENCRYPTED}; or, if it is in an older format, as {suffix}")
    elif suffix == ".rtf":
        data = office_marks.marked_rtf(data)
    else:
        data, left_out = office_marks.marked_archive(data)
    try:
        document = anydoc.to_document(data, "csv" if is_table else None)
    except anydoc.EncryptedError as error:
        raise UnreadableError(limits.ENCRYPTED) from error
    except anydoc.ResourceLimitError as error:
        raise UnreadableError(
            "it has too many parts, or they are nested too deeply. Split it"
        ) from error
    return Document(sections_of(markdown.finished(_Writer(document).text())), left_out)


class _Writer:
    def __init__(self, document: anydoc.Document) -> None:
        self._document, self._slides, self._depth = document, count(1), 0
        self._notes = {note.id: note.blocks for note in document.notes}

    def text(self) -> str:
        return self._blocks(self._document.blocks) + "\n"

    def _blocks(self, blocks: Iterable[anydoc.Block] | None, between: str = "\n\n") -> str:
        return between.join(filter(str.strip, map(self._block, blocks or ())))

    def _block(self, block: anydoc.Block) -> str:
        if table := block.table:
            return self._table(table)
        if items := block.list:
            return "\n".join(self._items(items))
        text = self._inlines(block.content) or block.text or ""
        if markdown.SLIDE in text:
            return markdown.heading(1, f"Slide {next(self._slides)}")
        if block.kind == "heading":
            return markdown.heading(block.level or 1, text)
        return markdown.literal(text) or self._blocks(block.blocks)

    def _items(self, items: anydoc.List) -> Iterator[str]:
        for number, item in enumerate(items.items, items.start):
            label = item.marker_label or _label(items.marker, number)
            yield f"{label} " + self._blocks(item.blocks, "\n").replace("\n", "\n  ")

    def _table(self, table: anydoc.Table) -> str:
        grid: list[list[str]] = []
        self._depth += 1
        for slots in table.grid:
            grid.append(row := [])
            for column, slot in enumerate(slots):
                if cell := slot.cell:
                    row.append(self._blocks(cell.blocks))
                else:
                    above = grid[slot.origin_row or 0][column] if slot.origin_col == column else ""
                    row.append(markdown.repeated(above))
        self._depth -= 1
        is_frame = len(grid) == 1 and (len(row) == 1 or sum(map(len, row)) > LONGEST)
        if table.kind == "layout" or is_frame:
            return "\n\n".join(cell for row in grid for cell in row if cell)
        if self._depth:
            return " ".join(f"({'; '.join(row)})" for row in grid if any(row))
        return markdown.table(grid)

    def _inlines(self, inlines: Iterable[anydoc.Inline] | None) -> str:
        runs = groupby(inlines or (), lambda each: bool(each.style and each.style.strike))
        texts = ((is_struck, "".join(map(self._inline, run))) for is_struck, run in runs)
        return "".join(markdown.struck(text) if is_struck else text for is_struck, text in texts)

    def _inline(self, inline: anydoc.Inline) -> str:
        match inline.kind:
            case "text":
                return inline.text or ""
            case "line_break":
                return "\n"
            case "math":
                return f" {inline.text} "
            case "checkbox":
                return markdown.checkbox(bool(inline.checked))
            case "note_ref":  # in its place, or a passage would have the rule without its exception
                note = self._blocks(self._notes.pop(inline.note_id or "", None))
                return f" [note: {markdown.one_line(note)}]" if note else ""
        return self._inlines(inline.content)


def _label(marker: str, number: int) -> str:
    """A contract refers to its clauses by these."""
    label = str(number)
    if marker.endswith("alpha") and 0 < number < 1000:
        label = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif marker.endswith("roman") and 0 < number < 4000:
        label = ""
        for numeral, value in _ROMAN.items():
            label, number = label + numeral * (number // value), number % value
    return "-" if marker == "bullet" else f"{label.upper() if 'upper' in marker else label}."
