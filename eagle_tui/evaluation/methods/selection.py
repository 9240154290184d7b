"""Ways to pick one of several samples, and how often each picks a right one."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from eagle_tui.claims.agreement import agreeing_groups
from eagle_tui.claims.numbers import YEAR, as_number, last_boxed, numbers_in, plain_notation
from eagle_tui.confidence.metrics import Estimate, mean_estimate
from eagle_tui.questions.grading import chosen_letter
from eagle_tui.runs.format import Record
from eagle_tui.runs.records import question_of


@dataclass(frozen=True)
class RuleSummary:
    """`meter_gain` is the accuracy of Eagle's pick minus this rule's, on the same questions."""

    accuracy: Estimate
    meter_gain: Estimate


def self_consistency(record: Record, samples: Record) -> float:
    """The share of the samples that give the record's answer."""
    answers = [record.answer, *(sample.answer for sample in samples.candidates)]
    return float(_same_answers(record, answers)[0, 1:].mean())


def summarize_selection(groups: list[Record], greedy: dict[str, Record]) -> dict[str, RuleSummary]:
    """`greedy` has, by id, the answer at temperature 0; or is empty."""
    outcomes = [_outcomes(group, greedy.get(group.id)) for group in groups]
    columns = {rule: np.array([row[rule] for row in outcomes], float) for rule in outcomes[0]}
    return {
        rule: RuleSummary(mean_estimate(right), mean_estimate(columns["meter"] - right))
        for rule, right in columns.items()
    }


def _outcomes(group: Record, greedy: Record | None) -> dict[str, float]:
    samples = group.candidates
    right = np.array([sample.correct for sample in samples])
    votes = _same_answers(group, [sample.answer for sample in samples]).sum(axis=1)

    def by_score(name: str) -> float:
        return float(right[np.argmax([sample.scores[name] or 0 for sample in samples])])

    return {
        "meter": group.correct,
        "first": samples[0].correct,
        "one_sample": right.mean(),
        **({"greedy": greedy.correct} if greedy else {}),
        "majority": right[votes == votes.max()].mean(),  # a tie is drawn by lot
        "eagle": by_score("eagle"),
        "likelihood": by_score("likelihood"),
        "any_right": right.any(),
    }


def _same_answers(record: Record, answers: list[str]) -> NDArray[np.bool_]:
    question = question_of(record)
    if question.choices:
        labels: list[object] = [chosen_letter(question, a) or f"?{a}" for a in answers]
    elif question.answers and all(as_number(a) and not YEAR.fullmatch(a) for a in question.answers):
        labels = [_last_number(answer) for answer in answers]
    else:
        groups = agreeing_groups(question.prompt, answers)
        labels = [next(g for g in groups if index in g) for index in range(len(answers))]
    return np.array([[first == second for second in labels] for first in labels])


def _last_number(answer: str) -> object:
    """Or the whole answer, if it has none."""
    numbers = numbers_in(plain_notation(last_boxed(answer) or answer))
    return numbers[-1].value if numbers and numbers[-1].value is not None else answer
