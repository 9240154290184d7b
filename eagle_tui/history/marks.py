"""The user's own record: answers that they marked right or wrong, against the meter."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from eagle_tui.confidence.bands import NAMES, band_of
from eagle_tui.history.rows import ANSWER
from eagle_tui.history.tree import Mark

_NO_FREQUENCY = "no frequency"


@dataclass(frozen=True)
class Marked:
    """`question` is None where it came with files, which a question file cannot carry."""

    id: int
    question: str | None
    model: str
    probability: float | None
    mark: Mark


def read_marks(connection: sqlite3.Connection) -> list[Marked]:
    rows = connection.execute(
        "SELECT message, iif(json_array_length(q.details, '$.attachments'), NULL, q.text),"
        " a.details, is_right, expected FROM marks"
        " JOIN messages a ON a.id = message JOIN messages q ON q.id = a.parent ORDER BY message"
    )
    marks = []
    for number, question, stored, right, expected in rows:
        details, mark = ANSWER.decode(stored), Mark(bool(right), expected)
        marks.append(Marked(number, question, details.model, details.confidence.probability, mark))
    return marks + list(_marked_facts(connection))


def _marked_facts(connection: sqlite3.Connection) -> Iterator[Marked]:
    rows = connection.execute(
        "SELECT id, details FROM messages WHERE json_array_length(details, '$.fact_marks')"
    )
    for number, stored in rows:
        details = ANSWER.decode(stored)
        shown = {fact.start: fact.probability for fact in details.confidence.facts}
        for mark in details.fact_marks:
            table = f"{details.model}, single facts"
            yield Marked(number, None, table, shown.get(mark.start), Mark(mark.right))


def comparison(marks: list[Marked]) -> str:
    """For each model, a table of what the meter said against what the user found."""
    tables = []
    for model in dict.fromkeys(each.model for each in marks):
        lines = [model, f"  {'The meter said':<16}{'Marked':>7}{'Right':>7}{'It expected':>13}"]
        for band in (*reversed(NAMES), _NO_FREQUENCY):
            if group := [m for m in marks if m.model == model and _band(m) == band]:
                right = sum(m.mark.right for m in group)
                expected = f"about {sum(m.probability or 0 for m in group):.0f}"
                said = "" if band == _NO_FREQUENCY else f"{expected:>13}"
                lines.append(f"  {band:<16}{len(group):>7}{right:>7}{said}")
        tables.append("\n".join(lines))
    return "\n\n".join(tables) or "No answer is marked yet."


def question_lines(marks: Iterable[Marked]) -> list[str]:
    """JSON Lines for `eagle calibrate`: each question whose right answer the user has given."""
    known: dict[str, list[Marked]] = {}
    for each in marks:
        if each.question and each.mark.expected:
            known.setdefault(each.question, []).append(each)
    return [
        json.dumps(
            {
                "id": f"marked-{group[0].id}",
                "question": question,
                "answers": list(dict.fromkeys(each.mark.expected for each in group)),
            }
        )
        for question, group in known.items()
    ]


def _band(marked: Marked) -> str:
    return _NO_FREQUENCY if marked.probability is None else NAMES[band_of(marked.probability)]
