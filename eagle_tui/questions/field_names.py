"""What a question file may call its fields."""

import re
from collections.abc import Iterable

_NAMES = {
    "id": ("id", "questionid"),
    "question": ("question", "questions", "prompt", "query"),
    "answers": ("answers", "answer", "answerkey", "correctanswer", "expectedanswer", "target"),
    "choices": ("choices", "options"),
    "passage": ("passage",),
    "history": ("history",),
    "system": ("system", "systemprompt"),
    "given": ("given",),
    "kind": ("kind",),
}
_FIELD_OF = {name: field for field, names in _NAMES.items() for name in names}
# These mean other things too, so the first of them counts only where none of the above is there.
_SECOND_NAMES = {"question": ("input", "problem", "q"), "answers": ("expected", "solution", "a")}
_MOST_NAMES_SHOWN = 12


def plain_name(name: str) -> str:
    """Whatever its case and spacing. promptfoo numbers its `__expected` columns."""
    if re.fullmatch(r"[Oo]ptionS|(?i:option[ _]s)", name):  # the 19th choice, and not "options"
        return name
    return "expected" if is_assertion(name) else re.sub(r"[\W_]", "", name).lower()


def is_assertion(name: str) -> bool:
    return name.strip().lower().startswith("__expected")


def field_of(name: str) -> str | None:
    """Which of our fields a key or a column title always means."""
    return _FIELD_OF.get(plain_name(name))


def fields_of(names: Iterable[str]) -> dict[str, str]:
    """The field of each key or title that gives one, in a record that has all of `names`."""
    plain = {name: plain_name(name) for name in names}
    fields = {name: _FIELD_OF[key] for name, key in plain.items() if key in _FIELD_OF}
    present = set(plain.values())
    if "b" in present:  # then A is a choice
        present.discard("a")
    for field, second in _SECOND_NAMES.items():
        if field not in fields.values():
            first = next((key for key in second if key in present), None)
            fields |= {name: field for name, key in plain.items() if key == first}
    return fields


def names_a_table(names: Iterable[str]) -> bool:
    """A table of facts has a `name`, something more, and neither a question nor an answer."""
    titles = [name for name in names if name]
    asks = {"question", "answers"} & set(fields_of(titles).values())
    return len(titles) > 1 and "name" in map(plain_name, titles) and not asks


def found_and_accepted(names: Iterable[str]) -> str:
    shown = [repr(name[:40]) for name in names if name]
    found = ", ".join(shown[:_MOST_NAMES_SHOWN]) + ", ..." * (len(shown) > _MOST_NAMES_SHOWN)
    question, answer = (
        ", ".join(_NAMES[field] + second) for field, second in _SECOND_NAMES.items()
    )
    return (
        f"Found: {found or 'nothing'}. Accepted for the question: {question}. "
        f"For the answer: {answer.replace(' expected,', ' expected, __expected,')}"
    )
