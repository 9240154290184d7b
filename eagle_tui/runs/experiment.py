"""Everything that decides a run's answers."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from eagle_tui.answering.query import Policy, Query
from eagle_tui.confidence.profiles.files import setup_of
from eagle_tui.confidence.profiles.protocol import Setup
from eagle_tui.engine.protocol import Request
from eagle_tui.messages import EarlierAnswer
from eagle_tui.models.store import ModelFile
from eagle_tui.questions.question import History, Question
from eagle_tui.runs.format import RunSetup
from eagle_tui.settings.schema import (
    BEST_OF_TEMPERATURE,
    AnswerSettings,
    EngineSettings,
    ScoreSettings,
)
from eagle_tui.system.digest import digest
from gguf_bridge.options import SEED_LIMIT

ANSWERS_AT_ONCE = 40
SAMPLES = 5  # the paper's best of five
TWO_EARLIER_TURNS = (
    (
        "Hi! Any tips for a rainy Sunday at home?",
        "Bake something, call a friend, or start the book that you have been putting off.",
    ),
    (
        "How long should I boil an egg for a soft yolk?",
        "About six minutes in boiling water, then cool it under the tap.",
    ),
)


@dataclass(frozen=True)
class Experiment:
    """A question is asked after one of the `histories`, and under one of any `systems`, unless it
    has its own. Those whose id is in `self_rated` get the scoring turn, whatever `scoring` says.
    """

    questions: list[Question]
    model: ModelFile
    engine: EngineSettings
    answer: AnswerSettings
    scoring: ScoreSettings
    best_of: int | None = None
    histories: tuple[History, ...] = ((),)
    systems: tuple[str, ...] = ()
    self_rated: frozenset[str] = frozenset()
    reroll_temperature: float = BEST_OF_TEMPERATURE
    policy: Policy = field(default_factory=Policy)

    @property
    def count(self) -> int:
        return self.best_of or 1

    @property
    def profile_setup(self) -> Setup:
        return setup_of(self.model.weights, self.engine, self.answer.system, self.scoring.prompt)

    def setup(self) -> RunSetup:
        return RunSetup(
            questions=digest([_digested(each) for each in self.questions if not each.added]),
            model=self.model.name,
            weights=self.model.weights,
            window=self.engine.window,
            chat_template=self.engine.chat_template,
            system=self.answer.system,
            history=tuple(pair for history in self.histories for pair in history),
            max_tokens=self.answer.max_tokens,
            seed=self.answer.seed,
            sampling=self.answer.sampling(self.count, hot=self.reroll_temperature),
            best_of=self.best_of,
            score_prompt=self.scoring.prompt,
            layers=self.scoring.layers,
            thinking=self.answer.thinking,
        )

    def shuffled(self) -> list[Question]:
        """In a seeded order, so that any beginning of it is a random sample."""
        questions = list(self.questions)
        random.Random(self.answer.seed).shuffle(questions)
        return questions

    def posed(self, question: Question) -> Question:
        """With the chat and the system prompt that it is asked in."""
        lot = int(digest(question.prompt), 16)
        if not (question.history or question.given) and (
            history := self.histories[lot % len(self.histories)]
        ):
            question = replace(question, history=history, kind=question.label)
        if question.system is None and self.systems:
            lot = int(digest(["system", question.subject]), 16)
            question = replace(question, system=self.systems[lot % len(self.systems)])
        return question

    def request(self, question: Question) -> Request:
        """For a question that has been posed."""
        # A seed of its own, so that the questions' luck is independent.
        seed = int(digest([self.answer.seed, question.identity]), 16) % SEED_LIMIT
        system = self.answer.system if question.system is None else question.system
        return Request(
            question.messages,
            replace(self.answer, seed=seed, system=system),
            replace(self.scoring, self_rating=True)
            if question.id in self.self_rated
            else self.scoring,
            1 if question.given else self.count,
            question.given or None,
            may_drop=True,
            measured_answers=len(question.history),
            compares=bool(question.given),
            reroll_temperature=self.reroll_temperature,
        )

    def query(self, question: Question, earlier: Sequence[EarlierAnswer | None] = ()) -> Query:
        return Query(self.request(question), self.policy, earlier)

    def resampled(self, count: int | None, temperature: float) -> "Experiment":
        """With another seed, or the first sample would share the graded answer's luck."""
        answer = replace(self.answer, temperature=temperature, seed=(self.answer.seed or 0) + 1)
        policy = replace(self.policy, whole_samples=True)  # as the paper's methods have them
        return replace(self, best_of=count, answer=answer, policy=policy)


def _digested(question: Question) -> tuple[object, ...]:
    """A question of version 1 keeps the digest that it had."""
    first = question.id, question.question, question.answers, question.choices
    later = question.passage, question.history, question.system, question.given
    values = tuple((each.name, each.values) for each in question.attributes)
    return (first + later if any(later) else first) + values
