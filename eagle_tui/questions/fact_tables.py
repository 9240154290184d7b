"""Questions made from a table of things: each asks for several attributes of one row."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from eagle_tui.questions.faults import QuestionError
from eagle_tui.questions.field_names import names_a_table
from eagle_tui.questions.question import Attribute, Question, field_text
from eagle_tui.system.digest import digest

# A column with so few values, which recur, holds most of those that a model would say.
_MOST_CATEGORIES = 200
_MOST_ATTRIBUTES = 20
_FORMS = (
    'Tell me about the {thing} "{name}" in a sentence or two. Include: {attributes}.',
    "What do you know about {name} (the {thing})? I need: {attributes}.",
    "Write two sentences on the {thing} {name}, covering: {attributes}.",
    "{name}, the {thing}: {attributes}?",
)
_WHOLE = re.compile(r"\A(\d+)\.0+\Z")  # as a data frame writes a column of years with a gap
_SINGULARS = ((r"^people$", "person"), (r"ies$", "y"), (r"(?<!s)s$", ""))


def is_table_row(record: object) -> bool:
    return isinstance(record, dict) and names_a_table(map(str, record))


class Table:
    """Its `title`, such as `films`, says what its rows are."""

    def __init__(self, title: str, records: Iterable[object]) -> None:
        thing = _in_words(title)
        singulars = (re.sub(end, new, thing) for end, new in _SINGULARS if re.search(end, thing))
        self._thing = next(singulars, thing)
        columns = defaultdict[str, list[str]](list)
        for record in records:
            with suppress(QuestionError):  # `question` reports it, with its line
                for name, values in _cells(record).items():
                    columns[name] += values
        self._categories = {
            name: frozenset(values)
            for name, values in columns.items()
            if len(set(values)) <= min(_MOST_CATEGORIES, len(values) / 2)
        }

    def question(self, record: object, default_id: str) -> Question:
        cells = _cells(record)
        name, own_id, system = ("|".join(cells.pop(key, ())) for key in ("name", "id", "system"))
        if not (name and 0 < len(cells) <= _MOST_ATTRIBUTES):
            raise QuestionError(f"a row needs a name, and 1 to {_MOST_ATTRIBUTES} other values")
        form = _FORMS[int(digest(name), 16) % len(_FORMS)]
        return Question(
            own_id or default_id,
            form.format(thing=self._thing, name=name, attributes=", ".join(cells)),
            tuple(values[0] for values in cells.values()),
            system=system or None,
            kind="other",
            attributes=tuple(
                Attribute(title, values, self._categories.get(title, frozenset()))
                for title, values in cells.items()
            ),
        )


def _cells(record: object) -> dict[str, tuple[str, ...]]:
    """Those that are not empty. Several values are a list, or have `|` between them."""
    if not isinstance(record, dict):
        raise QuestionError("this is not a row with a name and its values")
    cells = {}
    for title, cell in record.items():
        texts = (field_text(each, "value") for each in (cell if isinstance(cell, list) else [cell]))
        parts = (_WHOLE.sub(r"\1", part.strip()) for text in texts for part in text.split("|"))
        if (values := tuple(filter(None, parts))) and (name := _in_words(str(title))):
            cells[name] = values
    return cells


def _in_words(title: str) -> str:
    return re.sub(r"[\W_]+", " ", title).strip().lower()
