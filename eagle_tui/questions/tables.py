"""Question records from CSV and TSV text."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

from eagle_tui.questions.question import field_of

_SEPARATORS = ",\t;|"
_ROWS_SEARCHED_FOR_HEADER = 20
_CHOICE_COLUMN = re.compile(r"(choice|option)?[ _]?[a-h]", re.I)

Record = dict[str, object]


class LineError(ValueError):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line


def table_records(text: str) -> Iterator[tuple[int, Record]]:
    """Each row as a record, with the line that it starts on."""
    separator, header_line, titles = _layout(text)
    for line, cells in _rows(text, separator, strict=True, after=header_line):
        if _is_header(cells):  # files were joined, or a title only looked like the header
            titles = cells
            continue
        if any(cells[len(titles) :]):
            raise LineError(
                line,
                f"there are more cells than the {len(titles)} columns; "
                f"put quotes around a text that contains {separator!r}",
            )
        pairs = list(zip(titles, cells, strict=False))
        record: Record = {**dict.fromkeys(titles, ""), **dict(pairs)}
        if choices := _trimmed([cell for title, cell in pairs if _CHOICE_COLUMN.fullmatch(title)]):
            record["choices"] = choices
        # Columns with one title are alternatives.
        answers = [cell for title, cell in pairs if field_of(title) == "answers" and cell]
        if len(answers) > 1:
            record = {key: value for key, value in record.items() if field_of(key) != "answers"}
            record["answers"] = answers
        yield line, record


def _is_header(cells: list[str]) -> bool:
    return {"question", "answers"} <= {field_of(cell) for cell in cells}


def _layout(text: str) -> tuple[str, int, list[str]]:
    """The separator, the header's line (0 if there is none), and the column titles."""
    openings = {
        separator: list(islice(_rows(text, separator, strict=False), _ROWS_SEARCHED_FOR_HEADER))
        for separator in _SEPARATORS
    }
    for separator, rows in openings.items():
        for line, cells in rows:
            if _is_header(cells):
                return separator, line, cells
    for separator, rows in openings.items():
        for line, cells in rows[:1]:
            if len(cells) == 6 and cells[5].upper() in ("A", "B", "C", "D"):  # MMLU
                return separator, line - 1, ["question", "A", "B", "C", "D", "answer"]
            if len(cells) == 2 and cells[1].startswith(("['", '["')):  # the DPR export of TriviaQA
                return separator, line - 1, ["question", "answers"]
    raise LineError(1, "there is no header; add a row with the titles 'question' and 'answer'")


def _rows(
    text: str, separator: str, *, strict: bool, after: int = 0
) -> Iterator[tuple[int, list[str]]]:
    """Rows that are not empty, without their empty last cells."""
    lines = islice(io.StringIO(text), after, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = after + 1
    try:
        for row in reader:
            if cells := _trimmed([cell.strip() for cell in row]):
                yield line, cells
            line = after + reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise LineError(
                line, f'{error}; put the whole cell in quotes, and write a quote inside it as ""'
            ) from error


def _trimmed(cells: list[str]) -> list[str]:
    while cells and not cells[-1]:
        cells.pop()
    return cells
