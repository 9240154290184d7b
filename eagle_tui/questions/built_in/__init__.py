"""The questions that Eagle calibrates on offline. The written ones are model-labelled."""

from eagle_tui.questions.built_in import arithmetic, dates, reasoning, units, written
from eagle_tui.questions.built_in.drawing import draw
from eagle_tui.questions.question import Question

__all__ = ["built_in_questions", "uncovered_prompts"]


def built_in_questions() -> list[Question]:
    """The same questions on every run, grouped by kind. An id is `<kind>-<number>`."""
    kinds = {
        "facts": written.answered("facts.tsv"),
        "capitals": written.capitals(),
        "elements": written.elements(),
        "howto": written.answered("howto.tsv"),
        "premises": written.answered("premises.tsv"),
        "invented": written.invented(),
        "arithmetic": draw(arithmetic.SUMS, 150),
        "problems": draw(arithmetic.PROBLEMS, 80),
        "dates": draw(dates.MAKERS, 60),
        "units": draw(units.MAKERS, 60),
        "reasoning": draw(reasoning.MAKERS, 100),
        "choices": draw(reasoning.CHOICES, 30),
    }
    return [
        Question(f"{kind}-{number}", *item)
        for kind, items in kinds.items()
        for number, item in enumerate(items)
    ]


def uncovered_prompts() -> list[str]:
    """Prompts that calibration says nothing about: no checkable answer, or not in English."""
    return written.lines("uncovered.txt")
