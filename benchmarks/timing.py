"""A request's times as the engine's client sees them."""

import time
from dataclasses import dataclass

from eagle_tui.assistant import Assistant, Reply
from eagle_tui.engine.protocol import Delta, Request
from eagle_tui.jobs import Job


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


def timed(assistant: Assistant, request: Request) -> Timed:
    assistant.engine.load(Job())
    assistant.meter(request.settings.system, request.scoring)
    started, tokens = time.perf_counter(), []

    def note(event: object) -> None:
        if isinstance(event, Delta) and event.token:
            tokens.append(time.perf_counter() - started)

    reply = assistant.answer(request, Job(note))
    return Timed(reply, tokens, time.perf_counter() - started)
