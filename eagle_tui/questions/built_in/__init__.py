"""The questions that Eagle calibrates on offline. The written ones are model-labelled."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from eagle_tui.confidence.kinds import Kind
from eagle_tui.questions.built_in import arithmetic, conversations, dates, reasoning, units, written
from eagle_tui.questions.built_in.drawing import Item, draw
from eagle_tui.questions.question import Question

__all__ = ["EVENTS", "KNOW_HOW", "built_in_questions", "hardest_questions", "unchecked_prompts"]
KNOW_HOW, EVENTS = "know-how", "events"


def built_in_questions() -> list[Question]:
    """The same questions on every run, set by set. An id is `<set>-<number>`."""
    return list(_made())


@cache
def _made() -> list[Question]:
    first_release: dict[str, tuple[Kind, list[Item]]] = {
        "facts": ("facts", written.answered("facts.tsv")),
        "capitals": ("facts", written.capitals()),
        "elements": ("facts", written.elements()),
        "howto": ("commands", written.answered("howto.tsv")),
        "premises": ("premises", written.answered("premises.tsv")),
        "invented": ("premises", written.invented()),
        "arithmetic": ("sums", draw(arithmetic.SUMS, 150)),
        "problems": ("sums", draw(arithmetic.PROBLEMS, 80)),
        "dates": ("sums", draw(dates.MAKERS, 60)),
        "units": ("sums", draw(units.MAKERS, 60)),
        "reasoning": ("sums", draw(reasoning.MAKERS, 100)),
        "choices": ("choices", draw(reasoning.CHOICES, 30)),
    }
    added: dict[str, Iterable[Question]] = {
        "true-premises": _of_kind("premises", written.answered("true_premises.tsv")),
        "quiz": _of_kind("choices", written.choices()),
        "openings": conversations.openings(),
        "follow-ups": conversations.follow_ups(),
        "challenges": conversations.challenges(),
        "documents": conversations.documents(),
        "after-documents": conversations.after_documents(),
        "given": conversations.given(),
        "tables": written.tables(),
        KNOW_HOW: _of_kind("facts", written.answered("know_how.tsv")),
        EVENTS: _of_kind("premises", list(written.events())),
    }
    return [
        *(q for name, each in first_release.items() for q in _numbered(name, _of_kind(*each))),
        *(replace(q, added=True) for name, each in added.items() for q in _numbered(name, each)),
    ]


def hardest_questions() -> list[Question]:
    """Kept back for a model that knows nearly all the other facts."""
    facts = _numbered("hardest", _of_kind("facts", written.answered("hardest.tsv")))
    return [replace(each, added=True) for each in facts]


def unchecked_prompts() -> list[Question]:
    """What the meter must learn to give no frequency."""
    return _numbered("unchecked", conversations.unchecked())


def _of_kind(kind: Kind, items: list[Item]) -> list[Question]:
    return [Question("", *item, kind=kind) for item in items]


def _numbered(name: str, questions: Iterable[Question]) -> list[Question]:
    return [replace(each, id=f"{name}-{number}") for number, each in enumerate(questions)]
