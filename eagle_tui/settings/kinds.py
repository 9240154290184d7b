"""What each setting may be: the same for a flag, a line of the file and a field of the form."""

import math
from dataclasses import fields
from typing import Any

import click

from eagle_tui.settings.errors import SettingError
from eagle_tui.settings.schema import AnswerSettings
from eagle_tui.settings.score_prompt import SCORE_MAXIMA
from gguf_bridge.options import SEED_LIMIT

DEFAULT_REROLL_BUDGET = 4


class Number(click.FloatRange):
    """A range that also refuses NaN, which compares as inside any range."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if math.isnan(number):
            self.fail(f"{value} is not a number.", param, ctx)
        return number


KINDS: dict[str, Any] = {
    "model": click.STRING,
    "offline": click.BOOL,
    "window": click.IntRange(256, 1 << 22),
    "threads": click.IntRange(1, 256),
    "gpu_layers": click.IntRange(0, 9999),
    "system": click.STRING,
    "seed": click.IntRange(0, SEED_LIMIT - 1),
    "temperature": Number(0, 100),
    "top_k": click.IntRange(0, 10**6),
    "top_p": Number(0, 1),
    "min_p": Number(0, 1),
    "repeat_penalty": Number(0.1, 10),
    "max_tokens": click.IntRange(1, 1 << 22),
    "thinking": click.BOOL,
    "layers": click.IntRange(1),
    "score_prompt": click.STRING,
    "score_max": click.Choice(SCORE_MAXIMA),
    "private": click.BOOL,
    "reroll_below": Number(0, 1),
    "reroll_budget": click.IntRange(1, 32),
    "theme": click.STRING,
}
ANSWER_SETTINGS = tuple(field.name for field in fields(AnswerSettings))
# Those that a chat can change without loading the model again.
PRESET_SETTINGS = (*ANSWER_SETTINGS, "reroll_below", "reroll_budget")


def convert(name: str, value: object) -> Any:
    if KINDS[name] is click.STRING and not isinstance(value, str):
        raise SettingError(f"{name} must be text in quotes.")
    try:
        return KINDS[name].convert(str(value), None, None)
    except click.BadParameter as error:
        raise SettingError(f"{name}: {error.message}") from error
