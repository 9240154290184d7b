"""Everything that decides a run's answers."""

import random
from dataclasses import astuple, dataclass, replace

from eagle_tui.confidence.profile import Setup
from eagle_tui.confidence.profile_files import setup_of
from eagle_tui.digest import digest
from eagle_tui.engine.protocol import Request
from eagle_tui.messages import from_pairs, from_user
from eagle_tui.models.store import ModelFile
from eagle_tui.questions.question import Question
from eagle_tui.questions.run_format import RunSetup
from eagle_tui.settings.schema import AnswerSettings, EngineSettings, ScoreSettings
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
    """Each question is asked after one of the `histories`."""

    questions: list[Question]
    model: ModelFile
    engine: EngineSettings
    answer: AnswerSettings
    scoring: ScoreSettings
    best_of: int | None = None
    histories: tuple[tuple[tuple[str, str], ...], ...] = ((),)

    @property
    def count(self) -> int:
        return self.best_of or 1

    @property
    def profile_setup(self) -> Setup:
        return setup_of(self.model.weights, self.engine, self.answer.system, self.scoring.prompt)

    def setup(self) -> RunSetup:
        return RunSetup(
            questions=digest([astuple(question) for question in self.questions]),
            model=self.model.name,
            weights=self.model.weights,
            window=self.engine.window,
            chat_template=self.engine.chat_template,
            system=self.answer.system,
            history=tuple(pair for history in self.histories for pair in history),
            max_tokens=self.answer.max_tokens,
            seed=self.answer.seed,
            sampling=self.answer.sampling(self.count),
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

    def history(self, question: Question) -> tuple[tuple[str, str], ...]:
        return self.histories[int(digest(question.prompt), 16) % len(self.histories)]

    def request(self, question: Question) -> Request:
        # A seed of its own, so that the questions' luck is independent.
        seed = int(digest([self.answer.seed, question.prompt]), 16) % SEED_LIMIT
        settings = replace(self.answer, seed=seed)
        messages = (*from_pairs(self.history(question)), from_user(question.prompt))
        return Request(messages, settings, self.scoring, self.count, may_drop=True)

    def resampled(self, count: int | None, temperature: float) -> "Experiment":
        """With another seed, or the first sample would share the graded answer's luck."""
        answer = replace(self.answer, temperature=temperature, seed=(self.answer.seed or 0) + 1)
        return replace(self, best_of=count, answer=answer)
