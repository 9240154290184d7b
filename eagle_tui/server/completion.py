"""A reply as OpenAI's chat completion: whole, or in chunks."""

import json
import secrets
import time
from collections.abc import AsyncIterator
from dataclasses import asdict

from eagle_tui.assistant import Reply
from eagle_tui.confidence.result import Candidate
from eagle_tui.engine.protocol import Delta, Event
from eagle_tui.errors import EagleError
from eagle_tui.jobs import EventStream
from eagle_tui.look_up import Outcome
from eagle_tui.server.bodies import ChatBody
from eagle_tui.server.errors import as_api_error

Json = dict[str, object]


class Completion:
    def __init__(self, model: str, body: ChatBody) -> None:
        self._body = body
        self._common: Json = {
            "id": f"chatcmpl-{secrets.token_hex(12)}",
            "created": int(time.time()),
            "model": model,
        }

    def whole(self, outcome: Outcome) -> Json:
        reply, choices = outcome.reply, []
        for index, each in enumerate(reply.candidates):
            message = {"role": "assistant", "content": each.answer, "refusal": None}
            thinking = {"reasoning_content": each.thinking} if each.thinking else {}
            choices.append(
                {"index": index, "message": message | thinking, **_ending(each, outcome)}
            )
        fields = {"object": "chat.completion", "choices": choices, "usage": _usage(reply)}
        return self._common | fields

    async def stream(
        self, work: EventStream[Outcome], events: AsyncIterator[Event]
    ) -> AsyncIterator[str]:
        """`events` are those of `work` that are still to come."""
        for index in range(self._body.n):
            yield _event(self._chunk(index, {"role": "assistant", "content": ""}))
        async for event in events:
            if isinstance(event, Delta) and (event.thinking or event.answer):
                parts = {"reasoning_content": event.thinking, "content": event.answer}
                yield _event(self._chunk(event.candidate, {k: v for k, v in parts.items() if v}))
        try:
            reply = (outcome := work.result()).reply
        except EagleError as error:
            yield _event(as_api_error(error).body)
            return
        chunks = [
            self._chunk(i, {}, _ending(each, outcome)) for i, each in enumerate(reply.candidates)
        ]
        if self._body.stream_options.include_usage:
            chunks.append(chunks[-1] | {"choices": [], "usage": _usage(reply)})
        chunks[-1]["confidence"] = asdict(reply.candidates[0].confidence)
        for chunk in chunks:
            yield _event(chunk)
        yield "data: [DONE]\n\n"

    def _chunk(self, index: int, delta: Json, ending: Json | None = None) -> Json:
        choice = {"index": index, "delta": delta, "finish_reason": None, **(ending or {})}
        return self._common | {"object": "chat.completion.chunk", "choices": [choice]}


def _ending(candidate: Candidate, outcome: Outcome) -> Json:
    return {
        "finish_reason": "stop" if candidate.finish in ("stop", "stop_text") else "length",
        "logprobs": None,
        "confidence": asdict(candidate.confidence),
        "sources": list(map(asdict, outcome.sources)),
    }


def _usage(reply: Reply) -> Json:
    timing = reply.timing
    return {
        "prompt_tokens": timing.prompt_tokens,
        "completion_tokens": timing.answer_tokens,
        "total_tokens": timing.prompt_tokens + timing.answer_tokens,
        "prompt_tokens_details": {"cached_tokens": timing.cached_tokens},
    }


def _event(data: Json) -> str:
    return f"data: {json.dumps(data)}\n\n"
