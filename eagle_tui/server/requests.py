"""A request's body as a request to the engine."""

import json
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, cast

from eagle_tui.answering.query import Policy
from eagle_tui.engine.protocol import Request, score_request
from eagle_tui.messages import Message, from_user
from eagle_tui.server.bodies import ChatBody, ChatMessage, ScoreBody
from eagle_tui.server.errors import ApiError
from eagle_tui.settings.schema import AnswerSettings, ScoreSettings
from gguf_bridge.options import SEED_LIMIT, Penalties

_INSTRUCTING = ("system", "developer")


@dataclass(frozen=True)
class Defaults:
    """The server's own settings, for whatever a request leaves out."""

    answer: AnswerSettings
    scoring: ScoreSettings
    policy: Policy

    def score_request(self, body: ScoreBody) -> Request:
        settings = self.answer if body.system is None else replace(self.answer, system=body.system)
        return score_request(body.question, body.answer, settings, self.scoring)

    def answer_request(self, body: ChatBody) -> Request:
        for name in ("tool_choice", "function_call"):
            if getattr(body, name) not in ("auto", "none"):
                message = f"Eagle cannot call tools. Leave out '{name}', or set it to 'auto'."
                raise ApiError(400, "unsupported_parameter", message, name)
        instructions = [each.text for each in body.messages if each.role in _INSTRUCTING]
        turns, prefill = _conversation(body.messages)
        chosen: dict[str, Any] = {
            "system": "\n\n".join(instructions) if instructions else None,
            "temperature": body.temperature,
            "top_p": body.top_p,
            "top_k": None if body.top_k is None else max(body.top_k, 0),
            "min_p": body.min_p,
            "repeat_penalty": body.repeat_penalty or body.repetition_penalty,
            "seed": None if body.seed is None else body.seed % SEED_LIMIT,
            "max_tokens": body.max_completion_tokens or body.max_tokens,
            "thinking": _thinks(body),
        }
        return Request(
            turns,
            replace(self.answer, **{k: v for k, v in chosen.items() if v is not None}),
            self.scoring,
            count=body.n,
            stop=(body.stop,) if isinstance(body.stop, str) else tuple(body.stop),
            prefill=prefill,
            penalties=Penalties(body.frequency_penalty, body.presence_penalty),
            schema=_schema(body),
            top_tokens=body.top_logprobs if body.logprobs else None,
        )


def _thinks(body: ChatBody) -> bool | None:
    if body.reasoning_effort:
        return body.reasoning_effort not in ("none", "minimal")
    return body.chat_template_kwargs.enable_thinking


def _schema(body: ChatBody) -> str | None:
    if (wanted := body.response_format) is None:
        return None
    schema = (wanted.json_schema or {}).get("schema") or wanted.schema or {"type": "object"}
    return json.dumps(schema, ensure_ascii=False)


def _conversation(messages: list[ChatMessage]) -> tuple[tuple[Message, ...], str]:
    """The turns, and any opening of the answer. Neighbours in one role are parts of one turn."""
    # An empty answer is no turn, so the questions around it are neighbours.
    spoken = (m for m in messages if m.role == "user" or (m.role == "assistant" and m.text.strip()))
    runs = groupby(spoken, lambda message: message.role)
    turns = [Message(cast(Any, role), tuple(each.text for each in run)) for role, run in runs]
    prefill = turns.pop().content if turns and turns[-1].role == "assistant" else ""
    if not turns:
        raise ApiError(400, "invalid_value", "Send at least one message from the user.", "messages")
    if turns[0].role == "assistant":  # a greeting; most templates want the user to begin
        turns.insert(0, from_user(""))
    return tuple(turns), prefill
