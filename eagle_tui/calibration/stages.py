"""The stages of a calibration: their order, their questions, and where the answers are kept."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from random import Random

from msgspec import structs

from eagle_tui.calibration.examples import FEWEST_GROUPS, FIRST_PROFILE_QUESTIONS, Asked, read_asked
from eagle_tui.confidence.kinds import KINDS, VALIDATED_KINDS, Kind
from eagle_tui.confidence.profiles.files import setup_name
from eagle_tui.questions.built_in import (
    EVENTS,
    KNOW_HOW,
    built_in_questions,
    hardest_questions,
    unchecked_prompts,
)
from eagle_tui.questions.built_in.chats import CHATS
from eagle_tui.questions.built_in.variations import WORDY_SYSTEMS
from eagle_tui.questions.question import Question
from eagle_tui.runs.experiment import SAMPLES, Experiment
from eagle_tui.runs.folder import RunFolder, differences, is_run
from eagle_tui.runs.runner import unanswered
from eagle_tui.settings.schema import AnswerSettings
from eagle_tui.system.paths import home

# In the time that one question takes.
_PROMPT_COST, _GROUP_COST = 0.5, 3.0
_KINDS_REROLLED = 2
# The most useful first. Those that no model has passed yet wait for the last stage.
_LATER_KINDS: tuple[Kind, ...] = ("follow_ups", "challenges", "documents", "sums", "commands")
_SHORT_HISTORY_CHARACTERS = 100
_FIRST_OF_A_KIND = 100
# Of a kind that has fewer questions, so many built-in ones are read, so that it can be told.
_EXAMPLES_OF_A_KIND = 25
_QUICK_QUESTIONS, _QUICK_LATER_TURNS, _FEWEST_QUICK_WRONG = 100, 12, 25
# One question in so many is asked after earlier turns.
QUESTIONS_PER_LATER_TURN = 4
_MOST_ASKED_AGAIN = 160
_GROUPS_OF_A_KIND = 80
_QUESTIONS_PER_GROUP = 6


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
    """Kinds that are never validated, or that `questions` lack. Only their states are wanted."""
    counts = Counter(question.label for question in questions)
    # With the newer sets, others would be drawn, and a stored run of these would not resume.
    built_in = [q for q in built_in_questions() if not q.id.startswith((KNOW_HOW, EVENTS))]
    Random(0).shuffle(built_in)
    first_answers = {each.prompt: each.answers[0] for each in built_in if each.answers}
    unchecked, examples = unchecked_prompts(), list[Question]()
    for kind in VALIDATED_KINDS:
        for each in [each for each in built_in if each.label == kind][:_EXAMPLES_OF_A_KIND]:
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
    lacking = [each for each in examples if counts[each.label] < _EXAMPLES_OF_A_KIND]
    return Stage("prompts read", read_only, unchecked + lacking, _PROMPT_COST)


def rerolling(experiment: Experiment, questions: list[Question]) -> Stage:
    """Questions of the commonest kinds, since each kind needs enough groups of its own."""
    room, chosen = len(questions) // _QUESTIONS_PER_GROUP, list[Question]()
    labels = Counter(
        question.label for question in questions if not question.given and not question.attributes
    )
    for kind, _ in labels.most_common(_KINDS_REROLLED):
        of_kind = [each for each in questions if each.label == kind]
        if len(group := of_kind[: min(room - len(chosen), _GROUPS_OF_A_KIND)]) >= FEWEST_GROUPS:
            chosen += group
    return Stage("rerolled", replace(experiment, best_of=SAMPLES), chosen, _GROUP_COST)


def asking_again(experiment: Experiment, singles: list[Asked]) -> Stage:
    """Some questions of stored runs, after earlier turns and under other system prompts."""
    by_hash = {
        asked.hash: asked.question
        for asked in singles
        if not asked.question.given and asked.labels is None
    }
    count = min(len(by_hash) // QUESTIONS_PER_LATER_TURN, _MOST_ASKED_AGAIN)
    # Two runs may use the same id.
    questions = [replace(by_hash[key], id=key, system=None) for key in sorted(by_hash)[:count]]
    answer = replace(experiment.answer, temperature=singles[0].temperature)
    again = replace(experiment, questions=questions, answer=answer, histories=CHATS)
    return Stage("asked again as later turns", again, questions)


def quick_facts(singles: Stage) -> Stage:
    """Those that take the least time. Some follow an earlier turn, as in a chat."""
    facts = _briefest(singles, [each for each in singles.questions if _is_plain_fact(each)])
    later = [
        each for each in facts[: 4 * _QUICK_QUESTIONS] if singles.experiment.posed(each).history
    ]
    chosen = dict.fromkeys(each.id for each in (*later[:_QUICK_LATER_TURNS], *facts))
    wanted = set(list(chosen)[:_QUICK_QUESTIONS])
    unrated = replace(singles.experiment, self_rated=frozenset())
    return Stage("facts answered", unrated, [each for each in facts if each.id in wanted])


def harder_facts(quick: Stage) -> Stage:
    """For a model that got nearly all of `quick` right: the meter learns from wrong answers."""
    wrong = sum(not right for asked in quick.asked() for right in asked.correct)
    is_needed = wrong < _FEWEST_QUICK_WRONG and not quick.remaining()
    return Stage("harder facts answered", quick.experiment, hardest_questions() * is_needed)


def kind_by_kind(singles: Stage, quick: Stage) -> list[Stage]:
    """Enough of each kind for it to pass, with the tables for single facts after the plain ones."""
    asked, questions = {each.id for each in quick.questions}, singles.questions
    facts = sorted(filter(_is_plain_fact, questions), key=lambda each: each.id not in asked)
    parts = {
        "facts answered": facts[:FIRST_PROFILE_QUESTIONS],
        "things described": [each for each in questions if each.attributes][:_FIRST_OF_A_KIND],
        **{
            f"{KINDS[kind]} checked": [q for q in questions if q.label == kind][:_FIRST_OF_A_KIND]
            for kind in _LATER_KINDS
        },
    }
    return [replace(singles, name=name, questions=some) for name, some in parts.items()]


def _is_plain_fact(question: Question) -> bool:
    return question.label == "facts" and not (question.attributes or question.history)


def _briefest(stage: Stage, questions: list[Question]) -> list[Question]:
    """First those that are posed without a long chat, or a system prompt that invites an essay."""

    def is_slow(question: Question) -> bool:
        posed = stage.experiment.posed(question)
        earlier = sum(len(asked) + len(said) for asked, said in posed.history)
        return posed.system in WORDY_SYSTEMS or earlier > _SHORT_HISTORY_CHARACTERS

    return sorted(questions, key=is_slow)
