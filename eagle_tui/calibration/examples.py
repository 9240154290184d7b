"""Graded answers from stored runs, as the fit takes them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from eagle_tui.confidence.agreement import word_overlaps
from eagle_tui.confidence.declining import declines
from eagle_tui.confidence.evidence import Evidence, evidence_of
from eagle_tui.confidence.profile import question_hash
from eagle_tui.confidence.word_problems import works_a_word_problem
from eagle_tui.questions.grading import is_correct
from eagle_tui.questions.records import question_of
from eagle_tui.questions.run_folder import RunFolder
from eagle_tui.questions.run_format import Record


@dataclass(frozen=True)
class Example:
    evidence: Evidence
    correct: bool
    thinks: bool
    word_problem: bool


@dataclass(frozen=True)
class Asked:
    """The answers to one question that the meter would rate: whole, and not declining."""

    question: str
    temperature: float
    examples: list[Example]
    word_overlaps: NDArray[np.float64]


def read_asked(run: RunFolder, record: Record) -> Asked:
    question = question_of(record)
    rated = [
        each
        for each in run.observations(record)
        if each.tokens and each.finish == "stop" and not declines(each.answer)
    ]
    examples = [
        Example(
            evidence_of(question.prompt, c),
            is_correct(question, c.answer),
            bool(c.thinking),
            works_a_word_problem(question.prompt, c.answer),
        )
        for c in rated
    ]
    return Asked(
        question_hash(question.prompt),
        run.setup.sampling.temperature,
        examples,
        word_overlaps(question.prompt, [candidate.answer for candidate in rated]),
    )
