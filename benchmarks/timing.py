"""A request's times as the engine's client sees them."""

import time
from dataclasses import dataclass

from eagle_tui.answering.assistant import Assistant
from eagle_tui.answering.query import Judged, Policy, Query, Result
from eagle_tui.engine.protocol import Delta, Request
from eagle_tui.system.jobs import Job


@dataclass(frozen=True)
class Timed:
    """Seconds from the request to each token, to any probability, and to the end."""

    result: Result
    tokens: list[float]
    probability: float | None
    whole: float

    @property
    def tokens_per_second(self) -> float:
        return (len(self.tokens) - 1) / (self.tokens[-1] - self.tokens[0])

    @property
    def to_verdict(self) -> float:
        """Without a probability before the end, the verdict is the end's."""
        return self.probability or self.whole

    @property
    def tokens_read(self) -> int:
        return self.result.timing.prompt_tokens - self.result.timing.cached_tokens


def timed(assistant: Assistant, request: Request, *, checks: bool = True) -> Timed:
    assistant.engine.load(Job())
    assistant.meter(request.settings.system, request.scoring)
    started, tokens, probability = time.perf_counter(), [], None

    def note(event: object) -> None:
        nonlocal probability
        if isinstance(event, Delta) and event.token:
            tokens.append(time.perf_counter() - started)
        elif isinstance(event, Judged):
            probability = time.perf_counter() - started

    policy = Policy(check=checks, watches_facts=request.count == 1)
    result = assistant.run(Query(request, policy), Job(note))
    return Timed(result, tokens, probability, time.perf_counter() - started)
