"""A question with known answers, from a record in our format or a publisher's."""

import ast
import math
import re
import unicodedata
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any

from eagle_tui.claims.numbers import as_number, last_boxed, numbers_in, with_decimal_points
from eagle_tui.confidence.kinds import KINDS, LATER_KINDS, Kind
from eagle_tui.messages import Attachment, Message, Source, from_pairs, from_user, with_sources
from eagle_tui.questions.faults import QuestionError
from eagle_tui.questions.field_names import fields_of, found_and_accepted, is_assertion, plain_name
from eagle_tui.questions.promptfoo import expected_answers

History = tuple[tuple[str, str], ...]

PASSAGE_PLACE = "{passage}"
MAX_FIELD_CHARACTERS = 100_000
_MOST_EARLIER_TURNS = 1000
_LIST_OF_TEXTS = re.compile(r"\[\s*['\"].*['\"][\s,]*\]", re.DOTALL)


@dataclass(frozen=True)
class Attribute:
    """One thing that a table knows of a row. Any of `values` is right.

    `categories` are the whole column's values, where they are few.
    """

    name: str
    values: tuple[str, ...]
    categories: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Question:
    """With `choices`, each of `answers` is a letter, and A is the first choice.

    A `passage` without `answers` does not hold the answer. Where an answer of the `history` is
    empty, the model writes it first. A `given` answer is judged in place of the model's. `kind`
    overrides the kind that its shape suggests. One that was `added` to the built-in questions
    after the first release is no part of a run's digest, so that earlier runs still resume. One
    that was made from a table asks for its `attributes`.
    """

    id: str
    question: str
    answers: tuple[str, ...]
    choices: tuple[str, ...] = ()
    passage: str = ""
    history: History = ()
    system: str | None = None
    given: str = ""
    kind: Kind | None = None
    added: bool = False
    attributes: tuple[Attribute, ...] = ()
    sources: tuple[Source, ...] = ()

    @property
    def prompt(self) -> str:
        """What the model is asked."""
        lines = (f"{ascii_uppercase[index]}. {text}" for index, text in enumerate(self.choices))
        return "\n".join([self.question, *lines])

    @property
    def pointed_answers(self) -> tuple[str, ...]:
        """Without one such as `2,5` or `1.000` that only respells another, `2.5` or `1000`."""
        pointed = {answer: with_decimal_points(answer) for answer in self.answers}
        return tuple(a for a in self.answers if pointed[a] == a or pointed[a] not in pointed)

    @property
    def messages(self) -> tuple[Message, ...]:
        if self.passage and PASSAGE_PLACE not in self.prompt:
            asked = from_user(Attachment("passage.txt", self.passage), self.prompt)
        else:
            asked = from_user(self.prompt.replace(PASSAGE_PLACE, self.passage or PASSAGE_PLACE, 1))
        return with_sources((*from_pairs(self.history), asked), self.sources)

    @property
    def label(self) -> Kind:
        """The kind that calibration teaches the meter to see in it."""
        shapes: dict[Kind, object] = {
            "given": self.given,
            "documents": self.passage,
            "follow_ups": self.history,
            "choices": self.choices,
        }
        if kind := self.kind or next((kind for kind, fits in shapes.items() if fits), None):
            return kind
        is_sum = len(numbers_in(self.question)) > 1 and all(map(as_number, self.pointed_answers))
        return "sums" if is_sum else "facts"

    @property
    def identity(self) -> str:
        """The same under any system prompt, and after any chat that it does not depend on."""
        earlier = [asked for asked, _ in self.history if self.label in LATER_KINDS]
        return "\n".join(filter(None, [*earlier, self.passage, self.prompt]))

    @property
    def subject(self) -> str:
        """What it shares with the questions that must not test a fit that has seen it."""
        if self.history and self.label in LATER_KINDS:
            return self.history[0][0]
        return self.passage or self.prompt


def parse_question(record: object, default_id: str, *, verbatim: bool) -> Question:
    if not isinstance(record, dict):
        raise QuestionError("this is not an object with a question and an answer")
    fields = _fields(record, verbatim)
    question, answers = fields["question"], fields["answers"]
    choices, labels = _choices(fields.get("choices"))
    if isinstance(question, dict):  # ARC
        entries = [entry for entry in _listed(question.get("choices")) if isinstance(entry, dict)]
        choices = [entry.get("text") for entry in entries]
        labels = [field_text(entry.get("label"), "label") for entry in entries]
        question = question.get("stem")
    text = field_text(question, "question")
    if not text:
        raise QuestionError("the question is missing")
    options = tuple(field_text(choice, "choice") for choice in choices)
    if options and not 2 <= len(options) <= len(ascii_uppercase):
        raise QuestionError("the choices must be a list of 2 to 26 texts")
    if not all(options):
        raise QuestionError("a choice is empty")
    if options and type(answers) is int and 0 <= answers < len(options):  # MMLU on the hub
        answers = ascii_uppercase[answers]
    accepted = _accepted([answers] if verbatim and isinstance(answers, str) else answers)
    passage = field_text(fields.get("passage"), "passage")
    # Only an empty list says that the passage lacks the answer. An empty cell may be an oversight.
    if not accepted and not verbatim and not (passage and _is_empty_list(answers)):
        raise QuestionError("the answer is missing")
    if options:
        accepted = tuple(_letter(answer, options, labels) for answer in accepted)
    history, opening_system = _history(fields.get("history"))
    return Question(
        field_text(fields.get("id"), "id") or default_id,
        text,
        accepted,
        options,
        passage,
        history,
        field_text(fields.get("system"), "system prompt") or opening_system,
        field_text(fields.get("given"), "given answer"),
        _kind(fields.get("kind")),
    )


def _is_empty_list(answers: object) -> bool:
    return (answers.get("text") if isinstance(answers, dict) else answers) in ([], "[]")


def _kind(value: object) -> Kind | None:
    """Any other value is the file's own way to sort its questions."""
    return next((kind for kind in KINDS if kind == str(value).strip().lower()), None)


def _history(value: object) -> tuple[History, str | None]:
    """From pairs, OpenAI's messages or questions alone; with the system prompt that opens it."""
    if isinstance(value, str) and value.lstrip().startswith("["):  # a table's cell
        try:
            value = ast.literal_eval(field_text(value, "history"))
        except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError) as error:
            raise QuestionError("the history has a fault in its quotes or brackets") from error
    pairs: list[tuple[str, str]] = []
    system = None
    for turn in _listed(value):
        if isinstance(turn, dict):
            turn = {plain_name(str(name)): each for name, each in turn.items()}
        match turn:
            case {"role": "system", "content": text} if not pairs:
                system = field_text(text, "system prompt")
            case {"role": "assistant", "content": said} if pairs and not pairs[-1][1]:
                pairs[-1] = pairs[-1][0], field_text(said, "history")
            case {"role": "user", "content": asked} | (str() as asked) | [asked]:
                pairs.append((field_text(asked, "history"), ""))
            case (
                [asked, said]
                | {"question": asked, "answer": said}
                | {"user": asked, "assistant": said}
            ):
                pairs.append((field_text(asked, "history"), field_text(said, "history")))
            case _:
                raise QuestionError(
                    "the history must be a list of [question, answer] pairs, or of messages with "
                    "a role and a content in which the user and the assistant take turns"
                )
    if not all(asked for asked, _ in pairs):
        raise QuestionError("a question in the history is empty")
    if len(pairs) > _MOST_EARLIER_TURNS:
        raise QuestionError(f"the history is over the limit of {_MOST_EARLIER_TURNS:,} turns")
    return tuple(pairs), system


def _fields(record: dict[str, Any], verbatim: bool) -> dict[str, Any]:
    """The record's values under our names. It has at least "question" and "answers"."""
    names = fields_of(record)
    for name in ("question", "answers"):
        if name not in names.values():
            raise QuestionError(f"the {name.rstrip('s')} is missing. {found_and_accepted(record)}")
    fields: dict[str, Any] = dict.fromkeys(names.values())
    assertions = []
    for name, field in names.items():
        value = record[name]
        if value in (None, ""):
            continue
        if is_assertion(name):
            assertions.append(field_text(value, "answer"))
        elif fields[field] not in (None, value):
            raise QuestionError(f"two fields give the {field}; keep one")
        elif plain_name(name) == "solution" and not verbatim:
            fields[field] = _result_of(field_text(value, "solution"))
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
        return texts, [field_text(label, "label") for label in labels[: len(texts)]]
    return list(choices.values()), list(choices)


def _accepted(answers: object) -> tuple[str, ...]:
    if isinstance(answers, dict):  # TriviaQA
        parts = {key.lower(): value for key, value in answers.items()}
        others = parts.get("aliases") or parts.get("text")  # the second is SQuAD's, on the hub
        answers = [parts.get("value"), *_listed(others, "answer")]
    elif answers == "[]":
        answers = []
    elif isinstance(answers, str) and "#### " in answers:  # GSM8K: the working, then the result
        answers = answers.rpartition("#### ")[2].replace(",", "")
    texts = (field_text(answer, "answer") for answer in _listed(answers, "answer"))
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
    if isinstance(value, str) and _LIST_OF_TEXTS.fullmatch(text := field_text(value, name)):
        try:
            value = ast.literal_eval(text)
            str(value)  # fails here, and not later, on a number of thousands of digits
        except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError) as error:
            raise QuestionError(f"the list {text[:40]!r} has a fault in its quotes") from error
    if isinstance(value, list):
        return value
    return [] if value is None else [value]


def field_text(value: object, name: str) -> str:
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
