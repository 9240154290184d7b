"""Question records from CSV and TSV text."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

from eagle_tui.claims.numbers import NUMERAL, decimal_marks, with_decimal_points
from eagle_tui.questions.faults import LineError
from eagle_tui.questions.field_names import (
    field_of,
    fields_of,
    found_and_accepted,
    is_assertion,
    names_a_table,
    plain_name,
)

Record = dict[str, object]

_AMOUNT = re.compile(rf"[^\w(\[]{{0,3}}{NUMERAL}\D{{0,20}}")
_SEPARATORS = ",\t;|"
_ROWS_SEARCHED_FOR_HEADER = 20
_CHOICE_COLUMN = re.compile(r"(choice|option)?[ _]?([a-z])", re.I | re.A)


def table_records(text: str, *, verbatim: bool) -> list[tuple[int, Record]]:
    """Each row as a record, with the line that it starts on. Unless it is read `verbatim`, an
    answer with a decimal comma gains its spelling with a point.
    """
    # The limit of a field is checked later, and only for the columns that are read.
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    separator, header_line, titles = _layout(text)
    records = list(_records(text, separator, header_line, titles))
    if not verbatim:
        _add_points(records, separator, is_of_things=names_a_table(titles))
    return records


def _add_points(records: list[tuple[int, Record]], separator: str, *, is_of_things: bool) -> None:
    """`1.000` is one or a thousand, so the file's other numbers must show its decimal mark."""
    numeric = [
        (line, record, title, cells)
        for line, record in records
        if "choices" not in record
        for title in (record if is_of_things else _answer_titles(record))
        if plain_name(title) not in ("id", "name") and (cells := _numeric(record[title]))
    ]
    marks = {
        (line, number): decimal_marks(number)
        for line, _, _, cells in numeric
        for cell in cells
        for number in re.findall(NUMERAL, cell)
        if not number.isdigit()
    }
    shown = {mark for each in marks.values() if len(each) == 1 for mark in each}
    # Spreadsheets write semicolons where the comma is the decimal mark.
    if separator != ";" and ("." in shown or not any("," in number for _, number in marks)):
        return
    if separator == ";" and len(shown) != 1:
        for (line, number), possible in marks.items():
            if len(possible) > 1:
                raise LineError(
                    line,
                    f"the file does not show whether {number} has decimals or thousands; "
                    "write a whole number without separators, or add a 0 to its decimals",
                )
    for _, record, title, cells in numeric if "," in shown else ():
        pointed = list(map(with_decimal_points, cells))
        record[title] = pointed if is_of_things else pointed + cells


def _answer_titles(record: Record) -> list[str]:
    titles = (title for title, field in fields_of(record).items() if field == "answers")
    return [t for t in titles if not is_assertion(t) and plain_name(t) != "solution"]


def _numeric(value: object) -> list[str]:
    """The answers in a field, if it holds numbers."""
    cells = value if isinstance(value, list) else [str(value)]
    return cells if any(map(_AMOUNT.fullmatch, cells)) else []


def _records(
    text: str, separator: str, header_line: int, titles: list[str]
) -> Iterator[tuple[int, Record]]:
    columns = {} if names_a_table(titles) else _choice_columns(titles, header_line)
    for line, cells in _rows(text, separator, strict=True, after=header_line):
        if _is_header(cells) or cells == titles:  # joined files, or a title like a header
            titles, columns = cells, _choice_columns(cells, line)
            continue
        if any(cells[len(titles) :]):
            raise LineError(
                line,
                f"there are more cells than the {len(titles)} columns; "
                f"put quotes around a text that contains {separator!r}",
            )
        pairs = list(zip(titles, cells, strict=False))
        record: Record = {**dict.fromkeys(titles, ""), **dict(pairs)}
        if choices := _trimmed([cells[n] if n < len(cells) else "" for n in columns.values()]):
            record["choices"] = dict(zip(columns, choices, strict=False))
        # Columns with one title are alternatives.
        answers = [cell for title, cell in pairs if field_of(title) == "answers" and cell]
        if len(answers) > 1:
            record = {key: value for key, value in record.items() if field_of(key) != "answers"}
            record["answers"] = answers
        yield line, record


def _choice_columns(titles: list[str], line: int) -> dict[str, int]:
    """Where each letter's column is, in the alphabet's order."""
    fields = fields_of(titles)
    lettered = sorted(
        (match[2].upper(), index, bool(match[1]))
        for index, title in enumerate(titles)
        if title not in fields and (match := _CHOICE_COLUMN.fullmatch(title))
    )
    columns: dict[str, int] = {}
    for letter, index, says_choice in lettered:
        # Beside A to D, a column called N or X is something else. Some tests skip I or O.
        goes_on = max(columns, default="") >= max("H", chr(ord(letter) - 2))
        if (letter <= "H" or goes_on or says_choice) and columns.setdefault(letter, index) != index:
            raise LineError(line, f"two columns are the choice {letter}; keep one")
    return columns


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
    for separator, rows in openings.items():
        for line, cells in rows:
            if {"question", "answers"} <= set(fields_of(cells).values()):
                return separator, line, cells
    for separator, rows in openings.items():
        for line, cells in rows:
            if names_a_table(cells):
                return separator, line, cells
    candidates = (row for rows in openings.values() for row in rows)
    line, cells = min(candidates, key=_unlike_header, default=(1, []))
    raise LineError(
        line, f"there is no header that names a question and an answer. {found_and_accepted(cells)}"
    )


def _unlike_header(row: tuple[int, list[str]]) -> tuple[bool, bool, int]:
    line, cells = row
    return len(cells) < 2, not any(map(field_of, cells)), line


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
