"""A question with known answers, from a record in our format or a publisher's."""

import ast
import math
import re
import unicodedata
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any

from eagle_tui.questions.faults import QuestionError
from eagle_tui.questions.field_names import fields_of, found_and_accepted, is_assertion, plain_name
from eagle_tui.questions.notation import last_boxed
from eagle_tui.questions.promptfoo import expected_answers

MAX_FIELD_CHARACTERS = 100_000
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


def parse_question(record: object, default_id: str, *, verbatim: bool = False) -> Question:
    if not isinstance(record, dict):
        raise QuestionError("this is not an object with a question and an answer")
    fields = _fields(record, verbatim)
    question, answers = fields["question"], fields["answers"]
    choices, labels = _choices(fields.get("choices"))
    if isinstance(question, dict):  # ARC
        entries = [entry for entry in _listed(question.get("choices")) if isinstance(entry, dict)]
        choices = [entry.get("text") for entry in entries]
        labels = [_text(entry.get("label"), "label") for entry in entries]
        question = question.get("stem")
    text = _text(question, "question")
    if not text:
        raise QuestionError("the question is missing")
    options = tuple(_text(choice, "choice") for choice in choices)
    if options and not 2 <= len(options) <= len(ascii_uppercase):
        raise QuestionError("the choices must be a list of 2 to 26 texts")
    if not all(options):
        raise QuestionError("a choice is empty")
    if options and type(answers) is int and 0 <= answers < len(options):  # MMLU on the hub
        answers = ascii_uppercase[answers]
    accepted = _accepted([answers] if verbatim and isinstance(answers, str) else answers)
    if not accepted and not verbatim:
        raise QuestionError("the answer is missing")
    if options:
        accepted = tuple(_letter(answer, options, labels) for answer in accepted)
    return Question(_text(fields.get("id"), "id") or default_id, text, accepted, options)


def _fields(record: dict[str, Any], verbatim: bool) -> dict[str, Any]:
    """The record's values under our names. It has at least "question" and "answers"."""
    names = fields_of(record)
    for field in ("question", "answers"):
        if field not in names.values():
            raise QuestionError(f"the {field.rstrip('s')} is missing. {found_and_accepted(record)}")
    fields: dict[str, Any] = dict.fromkeys(names.values())
    assertions = []
    for name, field in names.items():
        value = record[name]
        if value in (None, ""):
            continue
        if is_assertion(name):
            assertions.append(_text(value, "answer"))
        elif fields[field] not in (None, value):
            raise QuestionError(f"two fields give the {field}; keep one")
        elif plain_name(name) == "solution" and not verbatim:
            fields[field] = _result_of(_text(value, "solution"))
        elif fields[field] is None:
            fields[field] = value
    if assertions:
        fields["answers"] = expected_answers(assertions)
    if "input" in map(plain_name, names):  # Inspect
        if isinstance(fields["question"], list):
            fields["question"] = _only_message(fields["question"])
        if isinstance(text := fields.get("choices"), str) and _listed(text) == [text]:
            fields["choices"] = text.split("," if "," in text else None)
    return fields


def _result_of(solution: str) -> str:
    if result := last_boxed(solution):  # MATH
        return result
    raise QuestionError("the solution has no \\boxed{} result; give it in a field named 'answer'")


def _only_message(messages: list[object]) -> object:
    match messages:
        case [{"role": "user", "content": content}]:
            return content
    raise QuestionError("the input must be text, or a list of one message from the user")


def _choices(choices: object) -> tuple[list[Any], list[str]]:
    """The texts, and the file's own labels for them if it has any."""
    if not isinstance(choices, dict):
        return _listed(choices), []
    if choices.keys() == {"text", "label"}:  # ARC on the hub
        texts, labels = _listed(choices["text"]), _listed(choices["label"])
        return texts, [_text(label, "label") for label in labels[: len(texts)]]
    return list(choices.values()), list(choices)


def _accepted(answers: object) -> tuple[str, ...]:
    if isinstance(answers, dict):  # TriviaQA
        parts = {key.lower(): value for key, value in answers.items()}
        answers = [parts.get("value"), *_listed(parts.get("aliases"), "answer")]
    elif isinstance(answers, str) and "#### " in answers:  # GSM8K: the working, then the result
        answers = answers.rpartition("#### ")[2].replace(",", "")
    texts = (_text(answer, "answer") for answer in _listed(answers, "answer"))
    return tuple(dict.fromkeys(text for text in texts if text))


def _letter(answer: str, choices: tuple[str, ...], labels: list[str]) -> str:
    letters = list(ascii_uppercase[: len(choices)])
    for names in (labels, letters, choices):
        folded = [name.casefold() for name in names]
        if answer.casefold() in folded:
            return letters[folded.index(answer.casefold())]
    raise QuestionError(f"the answer {answer[:40]!r} is not one of A to {letters[-1]}")


def _listed(value: object, name: str = "list of choices") -> list[Any]:
    """A list as it is; one written out in a table cell, parsed; anything else, alone."""
    if isinstance(value, str) and _LIST_OF_TEXTS.fullmatch(text := _text(value, name)):
        try:
            value = ast.literal_eval(text)
            str(value)  # fails here, and not later, on a number of thousands of digits
        except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError) as error:
            raise QuestionError(f"the list {text[:40]!r} has a fault in its quotes") from error
    if isinstance(value, list):
        return value
    return [] if value is None else [value]


def _text(value: object, name: str) -> str:
    if value is None:
        return ""
    if not isinstance(value, str | int | float):
        raise QuestionError(f"the {name} must be text or a number")
    if isinstance(value, float) and not math.isfinite(value):
        kind = "NaN, the mark of a missing value" if math.isnan(value) else "Infinity"
        raise QuestionError(f"the {name} is {kind}; write a finite number, or text in quotes")
    text = str(value).replace("\r\n", "\n").replace("\xa0", " ").strip()
    if len(text) > MAX_FIELD_CHARACTERS:
        raise QuestionError(f"the {name} is over the limit of {MAX_FIELD_CHARACTERS:,} characters")
    return unicodedata.normalize("NFC", text)  # a separate accent would be other tokens
