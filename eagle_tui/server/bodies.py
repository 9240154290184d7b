"""A request's JSON as a request to the engine. Whatever would have no effect is refused by name."""

import re
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Annotated, Any, Literal, TypeVar, cast

import msgspec
from msgspec import Meta, Struct

from eagle_tui.engine.protocol import Request, score_request
from eagle_tui.errors import TooLongError
from eagle_tui.messages import Message
from eagle_tui.server.errors import ApiError
from eagle_tui.settings.schema import (
    MAX_CANDIDATES,
    AnswerLength,
    AnswerSettings,
    LookUpMode,
    Probability,
    ScoreSettings,
    Temperature,
)
from gguf_bridge.options import SEED_LIMIT

MAX_MESSAGES = 4096

_Body = TypeVar("_Body", bound=Struct)
_StopText = Annotated[str, Meta(min_length=1, max_length=1000)]

# Some clients always send these, with the value that asks for nothing. So does null, for any.
_ASKS_NOTHING: dict[str, object] = {
    "annotations": [],
    "frequency_penalty": 0,
    "logit_bias": {},
    "logprobs": False,
    "modalities": ["text"],
    "presence_penalty": 0,
    "response_format": {"type": "text"},
    "store": False,
    "tool_calls": [],
    "tool_choice": "none",
    "tools": [],
}
_UNKNOWN_FIELD = re.compile(r"unknown field `(.*?)`(?: - at |$)", re.DOTALL)
# JSON's escapes, in order. The group is half of a surrogate pair that stands alone.
_ESCAPE = re.compile(rb"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f][\da-f]{2})", re.IGNORECASE)
_PLACE = re.compile(r" - at `\$\.(.*)`$")


class _Text(Struct, tag="text", forbid_unknown_fields=True):
    text: str


class _Message(Struct, forbid_unknown_fields=True):
    role: Literal["system", "developer", "user", "assistant"]
    content: str | list[_Text] = ""
    reasoning_content: str = ""  # as in the chat, earlier thinking is not shown to the model

    @property
    def text(self) -> str:
        content = self.content
        return content if isinstance(content, str) else "\n".join(part.text for part in content)


class _StreamOptions(Struct, forbid_unknown_fields=True):
    include_usage: bool = False


class ChatBody(Struct, forbid_unknown_fields=True):
    messages: list[_Message]
    model: str | None = None
    stream: bool = False
    stream_options: _StreamOptions = msgspec.field(default_factory=_StreamOptions)
    n: Annotated[int, Meta(ge=1, le=MAX_CANDIDATES)] = 1
    stop: _StopText | Annotated[list[_StopText], Meta(max_length=4)] = []
    seed: int | None = None
    temperature: Temperature | None = None
    top_p: Probability | None = None
    max_tokens: AnswerLength | None = None
    max_completion_tokens: AnswerLength | None = None
    user: str = ""  # a label for the provider's records, and Eagle keeps none


class ScoreBody(Struct, forbid_unknown_fields=True):
    question: str
    answer: str
    model: str | None = None
    system: str | None = None


def parse(data: bytes, kind: type[_Body]) -> _Body:
    try:
        fields = msgspec.json.decode(data)
        match fields:
            case {"messages": list(messages)} if len(messages) > MAX_MESSAGES:
                raise TooLongError(
                    f"There are {len(messages):,} messages, and the limit is {MAX_MESSAGES:,}. "
                    "Leave out the oldest."
                )
        return msgspec.convert(_asked_for(fields), kind)
    except msgspec.ValidationError as error:
        said = str(error)
        place = _PLACE.search(said)
        if unknown := _UNKNOWN_FIELD.search(said):
            name = f"{place[1]}.{unknown[1]}" if place else unknown[1]
            message = f"Eagle does not support the parameter '{name}'. Leave it out."
            raise ApiError(400, "unsupported_parameter", message, name) from error
        raise ApiError(400, "invalid_value", f"{said}.", place[1] if place else None) from error
    except RecursionError as error:
        raise ApiError(400, "invalid_json", "The body is nested too deeply.") from error
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        problem = f"The body is not UTF-8 JSON: {error}."
        # msgspec takes some of these for the end of the data.
        if lone := next((match for match in _ESCAPE.finditer(data) if match[1]), None):
            problem = (
                f"The body holds a lone surrogate, {lone[1].decode()} at byte {lone.start()}: "
                "half of a character such as an emoji. Send it whole, or leave it out."
            )
        raise ApiError(400, "invalid_json", problem) from error


def _asked_for(value: Any) -> Any:
    if isinstance(value, list):
        return [_asked_for(item) for item in value]
    if not isinstance(value, dict):
        return value
    fields = {name: _asked_for(item) for name, item in value.items() if item is not None}
    return {name: item for name, item in fields.items() if item != _ASKS_NOTHING.get(name)}


@dataclass(frozen=True)
class Defaults:
    """The server's own settings, for whatever a request leaves out."""

    answer: AnswerSettings
    scoring: ScoreSettings
    look_up: LookUpMode = "never"

    def score_request(self, body: ScoreBody) -> Request:
        settings = self.answer if body.system is None else replace(self.answer, system=body.system)
        return score_request(body.question, body.answer, settings, self.scoring, compares=True)

    def answer_request(self, body: ChatBody) -> Request:
        system, turns = _conversation(body.messages)
        chosen: dict[str, Any] = {
            "system": system,
            "temperature": body.temperature,
            "top_p": body.top_p,
            "seed": None if body.seed is None else body.seed % SEED_LIMIT,
            "max_tokens": body.max_completion_tokens or body.max_tokens,
        }
        return Request(
            turns,
            replace(self.answer, **{k: v for k, v in chosen.items() if v is not None}),
            self.scoring,
            count=body.n,
            stop=(body.stop,) if isinstance(body.stop, str) else tuple(body.stop),
        )


def _conversation(messages: list[_Message]) -> tuple[str | None, tuple[Message, ...]]:
    """The system prompt and the turns. Neighbours in one role are parts of one."""
    # An empty answer is no turn, so the questions around it are neighbours.
    spoken = (message for message in messages if message.text or message.role != "assistant")
    runs = groupby(spoken, lambda message: message.role.replace("developer", "system"))
    turns = [Message(cast(Any, role), tuple(each.text for each in run)) for role, run in runs]
    system = turns.pop(0).content if turns and turns[0].role == "system" else None
    roles = [turn.role for turn in turns]
    if "system" in roles or roles[:1] + roles[-1:] != ["user", "user"]:
        problem = "Put any system messages first, and begin and end the rest with a user's."
        raise ApiError(400, "invalid_value", problem, "messages")
    return system, tuple(turns)
