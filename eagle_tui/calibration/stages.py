"""The stages of a calibration: which questions each asks, and where it keeps their answers."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from random import Random

from msgspec import structs

from eagle_tui.calibration.examples import Asked, read_asked
from eagle_tui.calibration.sizes import (
    EXAMPLES_OF_A_KIND,
    FEWEST_GROUPS,
    GROUPS_OF_A_KIND,
    MOST_ASKED_AGAIN,
    QUESTIONS_PER_GROUP,
    QUESTIONS_PER_LATER_TURN,
)
from eagle_tui.confidence.kinds import CHECKED_KINDS
from eagle_tui.confidence.profile_files import setup_name
from eagle_tui.paths import home
from eagle_tui.questions.built_in import built_in_questions, unchecked_prompts
from eagle_tui.questions.built_in.chats import CHATS
from eagle_tui.questions.experiment import SAMPLES, Experiment
from eagle_tui.questions.question import Question
from eagle_tui.questions.run_folder import RunFolder, differences, is_run
from eagle_tui.questions.runner import unanswered
from eagle_tui.settings.schema import AnswerSettings

# In the time that one question takes.
_PROMPT_COST, _GROUP_COST = 0.5, 3.0
_KINDS_REROLLED = 2


@dataclass(frozen=True)
class Stage:
    name: str
    experiment: Experiment
    questions: list[Question]
    cost: float = 1

    @cached_property
    def path(self) -> Path:
        folder = home() / "calibration" / setup_name(self.experiment.profile_setup)
        setup = self.experiment.setup()
        begun = folder / structs.replace(setup, thinking=True).digest[:12]  # once the default
        resumes = is_run(begun) and not differences(begun, setup)
        return begun if resumes else folder / setup.digest[:12]

    def remaining(self) -> list[Question]:
        if not is_run(self.path):
            return self.questions
        return unanswered(self.questions, RunFolder(self.path))

    def asked(self) -> list[Asked]:
        """Whatever of its questions has been answered so far."""
        if not is_run(self.path):
            return []
        run, wanted = RunFolder(self.path), {question.id for question in self.questions}
        return [read_asked(run, record) for record in run.records if record.id in wanted]


def reading_prompts(experiment: Experiment, questions: Iterable[Question]) -> Stage:
    """What is never checked, and the kinds that `questions` lack. Only their states are wanted."""
    counts, built_in = Counter(question.label for question in questions), built_in_questions()
    Random(0).shuffle(built_in)
    first_answers = {each.prompt: each.answers[0] for each in built_in if each.answers}
    unchecked, examples = unchecked_prompts(), list[Question]()
    for kind in CHECKED_KINDS:
        for each in [each for each in built_in if each.label == kind][:EXAMPLES_OF_A_KIND]:
            history = tuple(
                (asked, said or f"It is {first_answers[asked]}.") for asked, said in each.history
            )
            examples += [replace(each, history=history, added=False)] * (not each.given)
    read_only = replace(
        experiment,
        questions=unchecked + examples,
        answer=AnswerSettings(experiment.answer.system, max_tokens=1, seed=0),
        scoring=replace(experiment.scoring, enabled=False),
    )
    lacking = [each for each in examples if counts[each.label] < EXAMPLES_OF_A_KIND]
    return Stage("prompts read", read_only, unchecked + lacking, _PROMPT_COST)


def rerolling(experiment: Experiment, questions: list[Question]) -> Stage:
    """Questions of the commonest kinds, since each kind needs enough groups of its own."""
    room, chosen = len(questions) // QUESTIONS_PER_GROUP, list[Question]()
    labels = Counter(
        question.label for question in questions if not question.given and not question.attributes
    )
    for kind, _ in labels.most_common(_KINDS_REROLLED):
        of_kind = [each for each in questions if each.label == kind]
        if len(group := of_kind[: min(room - len(chosen), GROUPS_OF_A_KIND)]) >= FEWEST_GROUPS:
            chosen += group
    return Stage("rerolled", replace(experiment, best_of=SAMPLES), chosen, _GROUP_COST)


def asking_again(experiment: Experiment, singles: list[Asked]) -> Stage:
    """Some questions of stored runs, after earlier turns and under other system prompts."""
    by_hash = {
        asked.hash: asked.question
        for asked in singles
        if not asked.question.given and asked.labels is None
    }
    count = min(len(by_hash) // QUESTIONS_PER_LATER_TURN, MOST_ASKED_AGAIN)
    # Two runs may use the same id.
    questions = [replace(by_hash[key], id=key, system=None) for key in sorted(by_hash)[:count]]
    answer = replace(experiment.answer, temperature=singles[0].temperature)
    again = replace(experiment, questions=questions, answer=answer, histories=CHATS)
    return Stage("asked again as later turns", again, questions)
