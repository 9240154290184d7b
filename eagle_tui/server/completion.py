"""A result as OpenAI's chat completion: whole, or in chunks."""

import json
import secrets
import time
from collections.abc import AsyncIterator, Iterable
from dataclasses import asdict, replace
from typing import TypeVar

from eagle_tui.answering.query import Result
from eagle_tui.confidence.result import Candidate
from eagle_tui.engine.protocol import Delta
from eagle_tui.errors import EagleError
from eagle_tui.messages import Evidence, Fact, Token
from eagle_tui.server.bodies import ChatBody
from eagle_tui.server.errors import as_api_error
from eagle_tui.system.jobs import EventStream

Json = dict[str, object]
_Span = TypeVar("_Span", Fact, Evidence)


class Completion:
    def __init__(self, model: str, body: ChatBody, prefill: str) -> None:
        """The client has the `prefill`, and gets what follows it."""
        self._body, self._skipped = body, len(prefill)
        self._common: Json = {
            "id": f"chatcmpl-{secrets.token_hex(12)}",
            "created": int(time.time()),
            "model": model,
        }

    def whole(self, result: Result) -> Json:
        choices = []
        for index, each in enumerate(result.candidates):
            message = {
                "role": "assistant",
                "content": each.answer[self._skipped :],
                "refusal": None,
            }
            thinking = {"reasoning_content": each.thinking} if each.thinking else {}
            ending = self._ending(each, result) | self._logprobs(each.tokens)
            choices.append({"index": index, "message": message | thinking, **ending})
        fields = {"object": "chat.completion", "choices": choices, "usage": _usage(result)}
        return self._common | fields | _verdict(result)

    async def stream(
        self, work: EventStream[Result], events: AsyncIterator[object]
    ) -> AsyncIterator[str]:
        """`events` are those of `work` that are still to come."""
        for index in range(self._body.n):
            yield _event(self._chunk(index, {"role": "assistant", "content": ""}))
        sent = 0
        async for event in events:
            if isinstance(event, Delta):
                sent += len(event.answer)
                parts = {"reasoning_content": event.thinking, "content": event.answer}
                logprobs = self._logprobs([event.token] if event.token else [])
                if (delta := {k: v for k, v in parts.items() if v}) or logprobs:
                    yield _event(self._chunk(event.candidate, dict(delta), logprobs))
        try:
            result = work.result()
        except EagleError as error:
            yield _event(as_api_error(error).body)
            return
        if self._body.n == 1 and len(result.attempts) > 1:  # one that lost may have gone before
            self._skipped = len(result.best.answer) - sent
        chunks = [
            self._chunk(i, {}, self._ending(each, result))
            for i, each in enumerate(result.candidates)
        ]
        if self._body.stream_options.include_usage:
            chunks.append(chunks[-1] | {"choices": [], "usage": _usage(result)})
        chunks[-1] |= _verdict(result) | {"confidence": self._confidence(result.candidates[0])}
        for chunk in chunks:
            yield _event(chunk)
        yield "data: [DONE]\n\n"

    def _chunk(self, index: int, delta: Json, ending: Json | None = None) -> Json:
        choice = {"index": index, "delta": delta, "finish_reason": None, **(ending or {})}
        return self._common | {"object": "chat.completion.chunk", "choices": [choice]}

    def _ending(self, candidate: Candidate, result: Result) -> Json:
        return {
            "finish_reason": "stop" if candidate.finish in ("stop", "stop_text") else "length",
            "logprobs": None,
            "confidence": self._confidence(candidate),
            "author": candidate.author,
            "sources": list(map(asdict, result.winner.sources)),
            "checks": list(map(asdict, self._in_content(result.checks_of(candidate)))),
        }

    def _confidence(self, candidate: Candidate) -> Json:
        facts = self._in_content(candidate.confidence.facts)
        return asdict(replace(candidate.confidence, facts=facts))

    def _in_content(self, spans: Iterable[_Span]) -> tuple[_Span, ...]:
        """Placed in the content that is sent."""
        return tuple(
            replace(span, start=span.start - self._skipped, end=span.end - self._skipped)
            for span in spans
            if span.start >= self._skipped
        )

    def _logprobs(self, tokens: Iterable[Token]) -> Json:
        listed = (
            [_logprob(*pair) for pair in token.likeliest] for token in tokens if token.likeliest
        )
        content = [drawn | {"top_logprobs": top} for drawn, *top in listed]
        return {"logprobs": {"content": content, "refusal": None}} if content else {}


def _logprob(piece: bytes, logprob: float) -> Json:
    return {"token": piece.decode(errors="replace"), "logprob": logprob, "bytes": list(piece)}


def _verdict(result: Result) -> Json:
    return {"chosen": result.chosen_candidate, "notices": result.notices}


def _usage(result: Result) -> Json:
    timing = result.timing
    return {
        "prompt_tokens": timing.prompt_tokens,
        "completion_tokens": timing.answer_tokens,
        "total_tokens": timing.prompt_tokens + timing.answer_tokens,
        "prompt_tokens_details": {"cached_tokens": timing.cached_tokens},
    }


def _event(data: Json) -> str:
    return f"data: {json.dumps(data)}\n\n"
