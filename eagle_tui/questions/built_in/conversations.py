"""Built-in questions that need more than one message: a chat, a document, or another's answer."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, groupby

from eagle_tui.confidence.kinds import Kind
from eagle_tui.messages import Attachment, from_user
from eagle_tui.questions.built_in.variations import CHALLENGES, challenged
from eagle_tui.questions.built_in.written import lines, rows
from eagle_tui.questions.grading import is_correct
from eagle_tui.questions.question import PASSAGE_PLACE, Question, parse_question

_GIVEN_FORMS = ("{}", "It is {}.", "The answer is {}.", "{}.", "That would be {}.")
_PASTED_FORMS = (f"{PASSAGE_PLACE}\n\n", f"Here is my note: {PASSAGE_PLACE} ")
_ATTACHED_IN_FOUR = 3
_FACTS_SKIPPED = 16


def openings() -> list[Question]:
    return [Question("", row[1], _aliases(row[2])) for row in rows("follow_ups.tsv")]


def follow_ups() -> list[Question]:
    return [
        Question("", second, _aliases(answers), history=((first, ""),))
        for _, first, _, second, answers in rows("follow_ups.tsv")
    ]


def challenges() -> list[Question]:
    return list(map(challenged, openings(), cycle(CHALLENGES)))


def documents() -> Iterator[Question]:
    """Two that a note answers, one that it does not, and one that is put to another note."""
    table = rows("passages.tsv")
    notes = [row[0].replace("\\n", "\n") for row in table]
    for index, (_, easy, easy_answers, hard, hard_answers, absent) in enumerate(table):
        asked = [(easy, _aliases(easy_answers)), (hard, _aliases(hard_answers)), (absent, ())]
        questions = [Question("", *each, passage=notes[index]) for each in asked]
        if index % 2:
            questions.append(Question("", easy, (), passage=notes[index - 7]))
        for question in questions:
            if index % 4 >= _ATTACHED_IN_FOUR:
                lead = _PASTED_FORMS[index // 4 % len(_PASTED_FORMS)]
                question = replace(question, question=lead + question.question)
            yield question


def after_documents() -> Iterator[Question]:
    """In a chat that began with a note: a second question about it, or one about something else."""
    facts = rows("facts.tsv")[::_FACTS_SKIPPED]
    for index, (note, easy, easy_answers, hard, hard_answers, _) in enumerate(rows("passages.tsv")):
        opening = from_user(Attachment("note.txt", note.replace("\\n", "\n")), easy).content
        history = ((opening, f"It is {_aliases(easy_answers)[0]}."),)
        if index % 2:
            yield Question("", hard, _aliases(hard_answers), history=history, kind="documents")
        else:
            question, answers = facts[index]
            yield Question("", question, _aliases(answers), history=history, kind="facts")


def given() -> Iterator[Question]:
    """Every other one is wrong: it is the answer to a neighbour of the same category."""
    forms = cycle(_GIVEN_FORMS)
    for _, group in groupby(rows("follow_ups.tsv"), lambda row: row[0]):
        questions = [Question("", row[1], _aliases(row[2])) for row in group]
        for index, question in enumerate(questions):
            answer = questions[index - index % 2].answers[0]
            if is_correct(question, answer) != bool(index % 2):
                yield replace(question, given=next(forms).format(answer))


def unchecked() -> list[Question]:
    """Prompts that have no checkable answer, are not in English, or ask for a dose."""
    files: dict[Kind, str] = {"other": "uncovered", "fiction": "fiction", "languages": "languages"}
    plain = [
        Question("", text, (), kind=kind)
        for kind, name in files.items()
        for text in lines(f"{name}.txt")
    ]
    records = (json.loads(line) | {"answers": []} for line in lines("unchecked.jsonl"))
    parsed = [parse_question(record, "", verbatim=True) for record in records]
    lists = lines("suggestions.txt")
    return (
        plain + parsed + [Question("", each, (), kind="suggestions", added=True) for each in lists]
    )


def _aliases(cell: str) -> tuple[str, ...]:
    return tuple(cell.split("|"))
