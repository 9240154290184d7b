"""Checking a value, as people write it, against the schema."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import fields
from typing import Any, get_type_hints

import msgspec
from msgspec import inspect

from eagle_tui.errors import SettingError
from eagle_tui.settings.schema import AnswerSettings, AppSettings, EngineSettings, ScoreSettings

_YES, _NO = ("true", "yes", "on", "1", "t", "y"), ("false", "no", "off", "0", "f", "n", "")
_SWITCH = dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False)
_OTHER_NAMES = {"num_ctx": "window", "num_predict": "max_tokens"}
_NOT_SETTINGS = ("chat_template", "max_candidates", "prompt", "enabled", "self_rating")


class Kind:
    """A type of the schema."""

    def __init__(self, annotation: Any, default: object = None) -> None:
        self.default, self._annotation = default, annotation
        info = inspect.type_info(annotation)
        self._info = info.types[0] if isinstance(info, inspect.UnionType) else info

    @property
    def description(self) -> str:
        match self._info:
            case inspect.IntType(ge=low, le=high):
                return f"a whole number from {low:,}" + (f" to {high:,}" if high else "")
            case inspect.FloatType(ge=least, le=most):
                return f"a number from {least:,} to {most:,}"
            case inspect.LiteralType(values=values):
                return f"one of {', '.join(map(str, values))}"
            case inspect.StrType(max_length=length, pattern=pattern):
                return f"text of up to {length:,} characters" + (", with no NUL" if pattern else "")
        return "true or false"

    def convert(self, name: str, value: object) -> Any:
        is_text = isinstance(self._info, inspect.StrType)
        if isinstance(self._info, inspect.LiteralType) and isinstance(self._info.values[0], str):
            value, is_text = value.strip().lower() if isinstance(value, str) else "", True
        if is_text and not isinstance(value, str):
            raise SettingError(f"{name} must be text in quotes.")
        if (plain := str(value) if is_text else self._parsed(value)) is not None:
            with suppress(msgspec.ValidationError):
                return msgspec.convert(plain, self._annotation)
        raise SettingError(f"{name} must be {self.description}.")

    def _parsed(self, value: object) -> float | None:
        """By way of its text, so that "9", "off" and NumPy's numbers count too."""
        try:
            if isinstance(self._info, inspect.BoolType):
                return _SWITCH.get(str(value).strip().lower())
            return (float if isinstance(self._info, inspect.FloatType) else int)(str(value))
        except (ValueError, RecursionError):  # no number, or too large even to print
            return None


KINDS = {
    field.name: Kind(field.type, field.default)
    for group in (EngineSettings, AnswerSettings, ScoreSettings, AppSettings)
    for field in fields(group)
    if field.name not in _NOT_SETTINGS
}
ANSWER_SETTINGS = tuple(field.name for field in fields(AnswerSettings))
# Those that a chat can change without loading the model again.
PRESET_SETTINGS = (*ANSWER_SETTINGS, "reroll_below", "reroll_budget")

# Their types without the ranges, which may change after an answer has been stored.
_STORED = msgspec.defstruct(
    "Stored", [(n, kind, KINDS[n].default) for n, kind in get_type_hints(AnswerSettings).items()]
)


def convert(name: str, value: object) -> Any:
    """The setting's value in its own type. Raises SettingError."""
    return KINDS[name].convert(name, value)


def typed_setting(text: str, names: Collection[str]) -> dict[str, Any]:
    """From "temperature 0.7", also in the ways that Ollama's `/set` takes it."""
    name, *value = text.strip().removeprefix("parameter ").split(maxsplit=1)
    name = name.lower().replace("-", "_")
    if name in ("think", "nothink"):
        return {"thinking": name == "think"}
    name = _OTHER_NAMES.get(name, name)
    if name not in names or not value:
        raise SettingError(f"Give a name and a value. The names are: {', '.join(names)}.")
    return {name: convert(name, value[0])}


def stored_answer_settings(values: dict[str, Any]) -> AnswerSettings:
    return AnswerSettings(**msgspec.structs.asdict(msgspec.convert(values, _STORED)))
