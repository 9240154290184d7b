"""Reading question files. A fault is named by file and line before any model is loaded."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from eagle_tui.errors import EagleError
from eagle_tui.questions.fact_tables import Table, is_table_row
from eagle_tui.questions.faults import LineError, QuestionError
from eagle_tui.questions.question import Question, parse_question
from eagle_tui.questions.tables import table_records
from eagle_tui.system.files import read_text_file

_MAX_CHARACTERS = 400_000_000  # TriviaQA's own files carry their search results
_MOST_DIGITS = 100  # a longer number is kept as text, since `int` may refuse it
_NOT_SPACE = re.compile(r"\S")
_FENCED = re.compile(r"```\w*(\n.*\n)```\s*", re.DOTALL)  # as copied from a chat
_JSON_START = re.compile(r"\s*(\{|\[\s*[{\]])")


def read_questions(
    paths: Sequence[Path], after: Sequence[Question] = (), *, verbatim: bool = False
) -> list[Question]:
    """The built-in questions in `after`, then those of all the files. Their ids must differ.

    With `verbatim`, an answer's text is kept whole, and is not read as a list or as a working.
    It may also be empty, which gives a question without `answers`.
    """
    questions = list(after)
    places = {question.id: "a built-in question" for question in after}
    for path in paths:
        before = len(questions)
        records = list(read_records(path, verbatim=verbatim))
        parse = partial(parse_question, verbatim=verbatim)
        if records and not verbatim and is_table_row(records[0][1]):
            parse = partial(Table(path.stem, [record for _, record in records]).question)
        for place, record in records:
            try:
                question = parse(record, f"{path.stem}-{len(questions) - before}")
                if question.id in places:
                    raise QuestionError(
                        f"the id {question.id!r} is already used at {places[question.id]}"
                    )
            except QuestionError as error:
                raise _fault(place, error) from error
            places[question.id] = place
            questions.append(question)
        if len(questions) == before:
            raise EagleError(f"{path} holds no questions. Check that it is the right file.")
    return questions


def read_records(path: Path, *, verbatim: bool = False) -> Iterator[tuple[str, object]]:
    """Each with its place in the file."""
    text = read_text_file(path, "question file", _MAX_CHARACTERS)
    if fenced := _FENCED.fullmatch(text):
        text = fenced[1]
    try:
        if path.suffix.lower() in (".json", ".jsonl") or _JSON_START.match(text):
            for line, value in _json_values(text):
                items = value.get("Data") if isinstance(value, dict) else value  # TriviaQA
                if isinstance(items, list):
                    for number, item in enumerate(items, 1):
                        yield f"{path}, item {number} of the list at line {line}", item
                else:
                    yield f"{path}, line {line}", value
        elif text.strip():
            for line, record in table_records(text, verbatim=verbatim):
                yield f"{path}, line {line}", record
    except LineError as error:
        raise _fault(f"{path}, line {error.line}", error) from error


def _json_values(text: str) -> Iterator[tuple[int, object]]:
    """JSON values one after another, which covers both JSON and JSON Lines."""
    decoder = json.JSONDecoder(parse_int=lambda n: int(n) if len(n) < _MOST_DIGITS else n)
    line, counted, end = 1, 0, 0
    while match := _NOT_SPACE.search(text, end):
        line += text.count("\n", counted, match.start())
        counted = match.start()
        try:
            value, end = decoder.raw_decode(text, counted)
        except (json.JSONDecodeError, RecursionError) as error:
            raise LineError(line, f"the JSON that starts here is not valid ({error})") from error
        yield line, value


def _fault(place: str, problem: QuestionError) -> EagleError:
    return EagleError(f"{place}: {problem}. Correct the file and run it again.")
