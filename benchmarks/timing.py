"""A request's times as the engine's client sees them."""

import time
from dataclasses import dataclass

from eagle_tui.child import Job
from eagle_tui.engine.client import Engine
from eagle_tui.engine.messages import AnswerRequest, Delta, Reply
from eagle_tui.engine.meter import Meter


@dataclass(frozen=True)
class Timed:
    """Seconds from the request to each token, and to the meter."""

    reply: Reply
    tokens: list[float]
    meter: float

    @property
    def tokens_per_second(self) -> float:
        return (len(self.tokens) - 1) / (self.tokens[-1] - self.tokens[0])

    @property
    def tokens_read(self) -> int:
        return self.reply.timing.prompt_tokens - self.reply.timing.cached_tokens


def timed(engine: Engine, request: AnswerRequest, meter: Meter) -> Timed:
    engine.load(Job())
    started, tokens = time.perf_counter(), []

    def note(event: object) -> None:
        if isinstance(event, Delta):
            tokens.append(time.perf_counter() - started)

    reply = meter.judge(request.question, engine.run(request, Job(note)))
    return Timed(reply, tokens, time.perf_counter() - started)
