"""Flags that several commands share, and the settings that they make."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click
from click.shell_completion import CompletionItem

from eagle_tui.engine.messages import MAX_MESSAGE_CHARACTERS
from eagle_tui.errors import EagleError, UsageError
from eagle_tui.models.listing import list_models
from eagle_tui.settings import schema
from eagle_tui.settings.file import SettingsFile, normal
from eagle_tui.settings.kinds import ANSWER_SETTINGS, DEFAULT_REROLL_BUDGET, KINDS
from eagle_tui.settings.schema import AnswerSettings, EngineSettings, ScoreSettings
from eagle_tui.settings.score_prompt import load_score_prompt
from eagle_tui.text_files import read_text_file

_Command = TypeVar("_Command", bound=Callable[..., Any])
Given = dict[str, Any]

_MAX_TEMPLATE_CHARACTERS = 200_000


def _together(*decorators: Callable[[Any], Any]) -> Callable[[_Command], _Command]:
    def apply(command: _Command) -> _Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def _valued(flag: str, metavar: str, default: object, description: str) -> Any:
    kind = KINDS[normal(flag.removeprefix("--"))]
    return click.option(
        flag, metavar=metavar, type=kind, default=default, show_default=True, help=description
    )


def complete_model(
    _context: click.Context, _parameter: click.Parameter, start: str
) -> list[CompletionItem]:
    names = [CompletionItem(row.name) for row in list_models() if row.name.startswith(start)]
    return names or [CompletionItem(start, type="file")]


def _complete_preset(_context: click.Context, _parameter: click.Parameter, start: str) -> list[str]:
    try:
        return [name for name in SettingsFile().presets if name.startswith(start)]
    except EagleError:
        return []


def _take_defaults(context: click.Context, _parameter: click.Parameter, preset: str | None) -> None:
    if context.default_map is None:
        context.default_map = SettingsFile().with_preset(preset)


model_option = click.option(
    "-m",
    "--model",
    metavar="MODEL",
    shell_complete=complete_model,
    help="A .gguf path, a catalogue or Ollama name, or OWNER/REPO[:QUANT] on Hugging Face. "
    "Default: the chat's last model, else the largest on disk.",
)

model_options = _together(
    model_option,
    click.option(
        "--preset",
        metavar="NAME",
        is_eager=True,
        expose_value=False,
        callback=_take_defaults,
        shell_complete=_complete_preset,
        help="A preset from settings.toml.",
    ),
    click.option("--offline/--no-offline", help="Never download."),
    _valued(
        "--window",
        "N",
        schema.DEFAULT_WINDOW,
        "Tokens that the model can see at once.",
    ),
    _valued("--threads", "N", None, "Default: the fast physical cores that Eagle may use."),
    _valued("--gpu-layers", "N", None, "Default: all that fit, in a GPU build."),
    click.option(
        "--chat-template",
        metavar="FILE",
        type=Path,
        help="A Jinja template to use instead of the file's.",
    ),
    click.option(
        "--system", metavar="TEXT", default=schema.DEFAULT_SYSTEM, help="The system prompt."
    ),
)

sampling_options = _together(
    _valued("--seed", "S", None, "Default: random; 0 in eval."),
    _valued(
        "--temperature",
        "T",
        None,
        f"Default: {schema.DEFAULT_TEMPERATURE:g}, "
        f"or {schema.BEST_OF_TEMPERATURE:g} for several candidates.",
    ),
    _valued("--top-k", "N", AnswerSettings.top_k, "0 turns it off."),
    _valued("--top-p", "P", AnswerSettings.top_p, "1 turns it off."),
    _valued("--min-p", "P", AnswerSettings.min_p, "0 turns it off."),
    _valued("--repeat-penalty", "X", AnswerSettings.repeat_penalty, "1 turns it off."),
    _valued("--max-tokens", "N", AnswerSettings.max_tokens, "The longest answer."),
    click.option(
        "--thinking/--no-thinking", default=True, help="Let a model that can, think first."
    ),
)

answer_options = _together(
    sampling_options,
    click.option("--no-score", is_flag=True, help="Answer without the meter."),
)

score_options = _together(
    _valued("--layers", "K", None, "Average the last K layers. Default: a quarter."),
    _valued(
        "--score-prompt",
        "NAME|FILE",
        schema.DEFAULT_SCORE_PROMPT,
        "criteria, terse, reasoning, or your own TOML file.",
    ),
    _valued("--score-max", "9|4|1", 9, "The top of the score range."),
)

chat_options = _together(
    click.option("-c", "--continue", "resume", is_flag=True, help="Go on with the last chat."),
    click.option("--open", "conversation", metavar="ID", help="Go on with this chat."),
    click.option("--private/--no-private", help="Save nothing."),
    _valued("--reroll-below", "P", None, "Reroll an answer whose probability is under P."),
    _valued("--reroll-budget", "N", DEFAULT_REROLL_BUDGET, "The most extra answers for that."),
)

output_options = _together(
    click.option("--json", "as_json", is_flag=True, help="Print JSON."),
    click.option("--trace", is_flag=True, help="Add the tokens and every layer's digit logits."),
)


def engine_settings(given: Given, max_candidates: int = 1) -> EngineSettings:
    if len(given["system"]) > MAX_MESSAGE_CHARACTERS:
        raise UsageError(f"--system is over {MAX_MESSAGE_CHARACTERS:,} characters. Shorten it.")
    path = given["chat_template"]
    template = read_text_file(path, "chat template", _MAX_TEMPLATE_CHARACTERS) if path else None
    return EngineSettings(
        given["window"], given["threads"], given["gpu_layers"], template, max_candidates
    )


def answer_settings(given: Given) -> AnswerSettings:
    return AnswerSettings(**{name: given[name] for name in ANSWER_SETTINGS})


def score_settings(given: Given) -> ScoreSettings:
    prompt = load_score_prompt(given["score_prompt"], given["score_max"])
    return ScoreSettings(prompt, given["layers"], enabled=not given.get("no_score"))
