"""A request's JSON, checked. What Eagle cannot do is refused by name."""

import re
from itertools import product
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from eagle_tui.errors import TooLongError
from eagle_tui.server.errors import ApiError
from eagle_tui.settings.schema import (
    MAX_CANDIDATES,
    AnswerLength,
    Probability,
    RepeatPenalty,
    Temperature,
)

MAX_MESSAGES = 4096

_Body = TypeVar("_Body", bound=Struct)
_StopText = Annotated[str, Meta(min_length=1, max_length=1000)]
_Penalty = Annotated[float, Meta(ge=-2, le=2)]

# Some clients always send these, with the value that asks for nothing. So does null, for any.
_ASKS_NOTHING: dict[str, object] = {
    "best_of": 1,
    "echo": False,
    "logit_bias": {},
    "modalities": ["text"],
    "response_format": {"type": "text"},
    "verbosity": "medium",
}
# Labels, hints for a provider's caches and queues, and tools, which the model is never shown.
_CHANGES_NOTHING = (
    *("name", "user", "metadata", "store", "safety_identifier", "request_id", "session_id"),
    *("prompt_cache_key", "prompt_cache_options", "prompt_cache_retention", "prediction"),
    *("cache_control", "cache_prompt", "cache_salt", "id_slot", "keep_alive"),
    *("service_tier", "priority", "include_obfuscation", "return_progress", "timings_per_token"),
    *("tools", "functions", "parallel_tool_calls"),
)
# Clients send a message back with whatever they have added to it. Only these hold more to read.
_UNREADABLE = ("tool_calls", "function_call", "refusal", "audio", "images", "files", "attachments")
_UNKNOWN_FIELD = re.compile(r"unknown field `(.*?)`(?: - at |$)", re.DOTALL)
# JSON's escapes, in order. The group is half of a surrogate pair that stands alone.
_ESCAPE = re.compile(rb"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f][\da-f]{2})", re.IGNORECASE)
_PLACE = re.compile(r" - at `\$\.(.*)`$")


class _Text(Struct, tag="text"):
    text: str


class ChatMessage(Struct):
    role: Literal["system", "developer", "user", "assistant"]
    content: str | list[_Text] = ""

    @property
    def text(self) -> str:
        content = self.content
        return content if isinstance(content, str) else "\n".join(part.text for part in content)


class _StreamOptions(Struct):
    include_usage: bool = False


class _TemplateFlags(Struct, forbid_unknown_fields=True):
    enable_thinking: bool | None = None


class _Format(Struct, forbid_unknown_fields=True):
    type: Literal["json_object", "json_schema"]
    json_schema: dict[str, Any] | None = None
    schema: dict[str, Any] | None = None


class ChatBody(Struct, forbid_unknown_fields=True):
    messages: list[ChatMessage]
    model: str | None = None
    stream: bool = False
    stream_options: _StreamOptions = msgspec.field(default_factory=_StreamOptions)
    n: Annotated[int, Meta(ge=1, le=MAX_CANDIDATES)] = 1
    stop: _StopText | Annotated[list[_StopText], Meta(max_length=16)] = []
    seed: int | None = None
    temperature: Temperature | None = None
    top_p: Probability | None = None
    max_tokens: AnswerLength | None = None
    max_completion_tokens: AnswerLength | None = None
    top_k: Annotated[int, Meta(ge=-1, le=10**6)] | None = None
    min_p: Probability | None = None
    frequency_penalty: _Penalty = 0.0
    presence_penalty: _Penalty = 0.0
    repeat_penalty: RepeatPenalty | None = None
    repetition_penalty: RepeatPenalty | None = None
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh"] | None = None
    chat_template_kwargs: _TemplateFlags = msgspec.field(default_factory=_TemplateFlags)
    logprobs: bool = False
    top_logprobs: Annotated[int, Meta(ge=0, le=20)] = 0
    response_format: _Format | None = None
    tool_choice: str | dict[str, Any] = "auto"
    function_call: str | dict[str, Any] = "auto"


class ScoreBody(Struct, forbid_unknown_fields=True):
    question: str
    answer: str
    model: str | None = None
    system: str | None = None


def parse(data: bytes, kind: type[_Body]) -> _Body:
    try:
        fields = msgspec.json.decode(data)
        match fields:
            case {"messages": list(messages)}:
                _require_readable(messages)
        return msgspec.convert(_asked_for(fields), kind)
    except msgspec.ValidationError as error:
        said = str(error)
        place = _PLACE.search(said)
        if unknown := _UNKNOWN_FIELD.search(said):
            raise _unsupported(f"{place[1]}.{unknown[1]}" if place else unknown[1]) from error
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


def _require_readable(messages: list[Any]) -> None:
    if len(messages) > MAX_MESSAGES:
        raise TooLongError(
            f"There are {len(messages):,} messages, and the limit is {MAX_MESSAGES:,}. "
            "Leave out the oldest."
        )
    for (index, message), name in product(enumerate(messages), _UNREADABLE):
        if isinstance(message, dict) and message.get(name):
            raise _unsupported(f"messages[{index}].{name}")


def _unsupported(name: str) -> ApiError:
    message = f"Eagle does not support the parameter '{name}'. Leave it out."
    return ApiError(400, "unsupported_parameter", message, name)


def _asked_for(value: Any) -> Any:
    if isinstance(value, list):
        return [_asked_for(item) for item in value]
    if not isinstance(value, dict):
        return value
    fields = {
        name: item if name == "schema" else _asked_for(item)  # a schema's names are the client's
        for name, item in value.items()
        if item is not None and name not in _CHANGES_NOTHING
    }
    return {name: item for name, item in fields.items() if item != _ASKS_NOTHING.get(name)}
