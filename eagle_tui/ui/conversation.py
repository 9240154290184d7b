"""The state of a chat, apart from how it is drawn."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from eagle_tui.engine.messages import AnswerRequest, Candidate, Exchange
from eagle_tui.engine.meter import Meter
from eagle_tui.ui.chat_settings import REROLL_COUNT, ChatSettings
from gguf_bridge.options import SEED_LIMIT


@dataclass
class Turn:
    """A question and every answer sampled for it. The shown one is what the model remembers."""

    question: str
    candidates: list[Candidate] = field(default_factory=list)
    shown_index: int = 0
    best_index: int | None = None
    by_other_models: int = 0

    @property
    def shown(self) -> Candidate | None:
        return self.candidates[self.shown_index] if self.candidates else None

    def add(self, candidates: Iterable[Candidate], meter: Meter) -> None:
        """Take in new answers, and show the most confident of all if any of them was scored."""
        new = list(candidates)
        with_text = [c for c in [*self.candidates, *new] if c.answer or c.thinking]
        self.candidates = with_text or new[:1] or self.candidates
        if any(candidate.confidence.eagle for candidate in new):
            first = self.by_other_models
            self.candidates[first:], winner = meter.read(self.question, self.candidates[first:])
            self.shown_index = self.best_index = first + winner

    def change_model(self) -> None:
        """The answers so far keep their meters, since no other model's profile can read them."""
        self.by_other_models = sum(bool(c.answer or c.thinking) for c in self.candidates)

    def browse(self, step: int) -> None:
        self.shown_index = (self.shown_index + step) % len(self.candidates)


@dataclass
class Conversation:
    """The first `dropped` turns are out of the model's view."""

    turns: list[Turn] = field(default_factory=list)
    dropped: int = 0

    @property
    def answers_wanted(self) -> int:
        return REROLL_COUNT if self.turns[-1].candidates else 1

    def request(self, settings: ChatSettings) -> AnswerRequest:
        """The request for the last turn: its first answer, or a reroll."""
        *earlier, turn = self.turns
        answer = settings.answer
        if answer.seed is not None:  # or each reroll would bring the same answers again
            answer = replace(answer, seed=(answer.seed + len(turn.candidates)) % SEED_LIMIT)
        history = tuple(Exchange(t.question, t.shown.answer if t.shown else "") for t in earlier)
        return AnswerRequest(
            turn.question, answer, settings.scoring, history, self.dropped, self.answers_wanted
        )
