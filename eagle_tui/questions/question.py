"""A question with known answers, from a record in our format or a publisher's."""

import ast
import re
import unicodedata
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any

MAX_FIELD_CHARACTERS = 100_000

_FIELD_NAMES = {
    "id": ("id", "questionid"),
    "question": ("question", "questions", "prompt", "query"),
    "answers": ("answers", "answer", "answerkey", "correctanswer", "expectedanswer", "target"),
    "choices": ("choices", "options"),
}
_FIELD_OF = {name: field for field, names in _FIELD_NAMES.items() for name in names}
_LIST_OF_TEXTS = re.compile(r"\[\s*['\"].*['\"][\s,]*\]", re.DOTALL)


@dataclass(frozen=True)
class Question:
    """With `choices`, each of `answers` is a letter, and A is the first choice."""

    id: str
    question: str
    answers: tuple[str, ...]
    choices: tuple[str, ...] = ()

    @property
    def prompt(self) -> str:
        """What the model is asked."""
        lines = (f"{ascii_uppercase[index]}. {text}" for index, text in enumerate(self.choices))
        return "\n".join([self.question, *lines])


def field_of(name: str) -> str | None:
    """Which of our fields a key or a column title means, whatever its case and spacing."""
    return _FIELD_OF.get(re.sub(r"[\W_]", "", name).lower())


def parse_question(record: object, default_id: str, *, verbatim: bool = False) -> Question:
    """Raises ValueError with what is wrong with the record."""
    if not isinstance(record, dict):
        raise ValueError("this is not an object with a question and an answer")
    fields: dict[str, Any] = {}
    for key, value in record.items():
        field = field_of(key)
        if field and value not in (None, "") and fields.setdefault(field, value) != value:
            raise ValueError(f"two fields give the {field}; keep one")
    question, answers = fields.get("question"), fields.get("answers")
    choices, labels = _listed(fields.get("choices")), []
    if isinstance(question, dict):  # ARC
        entries = [entry for entry in _listed(question.get("choices")) if isinstance(entry, dict)]
        choices = [entry.get("text") for entry in entries]
        labels = [_text(entry.get("label"), "label") for entry in entries]
        question = question.get("stem")
    text = _text(question, "question")
    if not text:
        raise ValueError("the question is missing")
    options = tuple(_text(choice, "choice") for choice in choices)
    if options and not 2 <= len(options) <= len(ascii_uppercase):
        raise ValueError("the choices must be a list of 2 to 26 texts")
    if not all(options):
        raise ValueError("a choice is empty")
    if options and type(answers) is int and 0 <= answers < len(options):  # MMLU on the hub
        answers = ascii_uppercase[answers]
    accepted = _accepted([answers] if verbatim and isinstance(answers, str) else answers)
    if not accepted and not (verbatim and "answers" in map(field_of, record)):
        raise ValueError("the answer is missing")
    if options:
        accepted = tuple(_letter(answer, options, labels) for answer in accepted)
    return Question(_text(fields.get("id"), "id") or default_id, text, accepted, options)


def _accepted(answers: object) -> tuple[str, ...]:
    if isinstance(answers, dict):  # TriviaQA
        parts = {key.lower(): value for key, value in answers.items()}
        answers = [parts.get("value"), *_listed(parts.get("aliases"))]
    elif isinstance(answers, str) and "#### " in answers:  # GSM8K: the working, then the result
        answers = answers.rpartition("#### ")[2].replace(",", "")
    texts = (_text(answer, "answer") for answer in _listed(answers))
    return tuple(dict.fromkeys(text for text in texts if text))


def _letter(answer: str, choices: tuple[str, ...], labels: list[str]) -> str:
    letters = list(ascii_uppercase[: len(choices)])
    for names in (labels, letters, choices):
        folded = [name.casefold() for name in names]
        if answer.casefold() in folded:
            return letters[folded.index(answer.casefold())]
    raise ValueError(f"the answer {answer[:40]!r} is not one of A to {letters[-1]}")


def _listed(value: object) -> list[Any]:
    """A list as it is; one written out in a table cell, parsed; anything else, alone."""
    if isinstance(value, str) and _LIST_OF_TEXTS.fullmatch(
        text := _text(value, "answer or choice")
    ):
        try:
            value = ast.literal_eval(text)
        except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError) as error:
            raise ValueError(f"the list {text[:40]!r} has a fault in its quotes") from error
    if isinstance(value, list):
        return value
    return [] if value is None else [value]


def _text(value: object, name: str) -> str:
    if value is None:
        return ""
    if not isinstance(value, str | int | float):
        raise ValueError(f"the {name} must be text or a number")
    text = str(value).replace("\r\n", "\n").replace("\xa0", " ").strip()
    if len(text) > MAX_FIELD_CHARACTERS:
        raise ValueError(f"the {name} is over the limit of {MAX_FIELD_CHARACTERS:,} characters")
    return unicodedata.normalize("NFC", text)  # a separate accent would be other tokens
