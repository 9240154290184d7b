"""What is known of a reply while it is still being written."""

import time

from eagle_tui.confidence.reading import Confidence
from eagle_tui.engine.messages import Candidate, Delta, Event, Planned, Reading, Scoring
from gguf_bridge.options import SEED_LIMIT


class LiveReply:
    def __init__(self, count: int) -> None:
        self.count = count
        self.answers = [""] * count
        self.thoughts = [""] * count
        self.activity = "Waiting for the model"
        self._tokens = 0
        self._first_token_at = 0.0
        self.tokens_per_second: float | None = None
        self.seed: int | None = None

    def update(self, event: Event) -> None:
        match event:
            case Planned():
                self.activity, self.seed = "Reading", event.seed
            case Reading(done, total):
                self.activity = f"Reading {done / total:.0%}" if done else "Reading"
            case Delta():
                self._add(event)
            case Scoring(answers):
                self.activity = f"Scoring {answers} answers" if answers > 1 else "Scoring"

    def unscored(self, why: Confidence) -> list[Candidate]:
        """The text so far, for when no reply will come."""
        seeds = [
            None if self.seed is None else (self.seed + i) % SEED_LIMIT for i in range(self.count)
        ]
        return [
            Candidate(answer, thinking or None, "cancelled", seed, why)
            for answer, thinking, seed in zip(self.answers, self.thoughts, seeds, strict=True)
        ]

    def _add(self, delta: Delta) -> None:
        self.answers[delta.candidate] += delta.answer
        self.thoughts[delta.candidate] += delta.thinking
        self._tokens += 1
        now = time.perf_counter()
        if self._tokens <= self.count:  # first tokens come with the prompt's last decode
            self._first_token_at = now
        elif now - self._first_token_at > 0.25:
            self.tokens_per_second = (self._tokens - self.count) / (now - self._first_token_at)
        if self.count > 1:
            self.activity = f"Sampling {self.count} more answers · {self._tokens} tokens"
        else:
            self.activity = "Thinking" if self.thoughts[0] and not self.answers[0] else "Answering"
