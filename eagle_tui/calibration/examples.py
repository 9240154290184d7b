"""Graded answers from stored runs, as the fit takes them, and how many it needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from eagle_tui.claims.declining import declines, says_document_lacks_it
from eagle_tui.confidence.exchange import Exchange
from eagle_tui.confidence.profiles.protocol import question_hash
from eagle_tui.confidence.signals.tokens import is_measured
from eagle_tui.errors import EagleError
from eagle_tui.messages import Observation, State
from eagle_tui.questions.grading import is_correct
from eagle_tui.questions.labelling import Label
from eagle_tui.questions.question import Question
from eagle_tui.runs.folder import RunFolder
from eagle_tui.runs.format import Record
from eagle_tui.runs.records import question_of

FEWEST_QUESTIONS = 100
FIRST_PROFILE_QUESTIONS = 300
FEWEST_RIGHT_AND_WRONG = 20  # of all together
# A group is the five samples of one question, from which rerolls are fitted.
FEWEST_GROUPS = 40
_TEMPERATURE_SLACK = 0.3


class NoProfileError(EagleError):
    """The answers support no profile."""


@dataclass(frozen=True, eq=False)
class Asked:
    """A question as it was posed, with those of its answers that the meter would rate.

    One from a table has the `labels` of its first answer's facts.
    """

    question: Question
    system: str
    temperature: float
    state: State
    answers: list[Observation]
    correct: list[bool]
    labels: tuple[Label, ...] | None = None

    @cached_property
    def exchange(self) -> Exchange:
        return Exchange(self.question.messages)

    @property
    def thought(self) -> bool:
        return any(answer.thinking for answer in self.answers)

    @property
    def hash(self) -> str:
        return question_hash(self.question.identity)


def read_asked(run: RunFolder, record: Record) -> Asked:
    question = question_of(record)
    has_document = Exchange(question.messages).may_hold_document
    answers = [
        each
        for each in run.observations(record)
        if each.tokens
        and is_measured(each)
        and each.finish == "stop"
        and not each.cut_thought
        and not declines(each.answer)
        and not (has_document and says_document_lacks_it(each.answer))
    ]
    return Asked(
        question,
        run.setup.system if record.system is None else record.system,
        run.setup.sampling.temperature,
        run.question_states(record),
        answers,
        [is_correct(question, each.answer) for each in answers],
        record.labels,
    )


def latest(singles: Sequence[Asked]) -> list[Asked]:
    """A repeated question would count twice, so its last answer stands."""
    by_key = {(asked.hash, asked.question.given, asked.thought): asked for asked in singles}
    return [by_key[key] for key in sorted(by_key)]


def temperatures_for(rated: Sequence[Asked]) -> tuple[float, float]:
    """Those that a fit on these answers holds for."""
    return max(0.0, rated[0].temperature - _TEMPERATURE_SLACK), rated[0].temperature


def require_enough(questions: int) -> None:
    if questions < FEWEST_QUESTIONS:
        raise NoProfileError(
            f"No profile: too few questions ({questions}). It takes {FEWEST_QUESTIONS}, and "
            f"{FIRST_PROFILE_QUESTIONS} or more are better."
        )
