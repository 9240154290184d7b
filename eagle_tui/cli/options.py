"""Flags that several commands share, and the settings that they make."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click
from click.shell_completion import CompletionItem

from eagle_tui.errors import EagleError, SettingError
from eagle_tui.models.listing import list_models
from eagle_tui.settings import schema
from eagle_tui.settings.file import SettingsFile, normal
from eagle_tui.settings.kinds import ANSWER_SETTINGS, KINDS, Kind
from eagle_tui.settings.schema import AnswerSettings, EngineSettings, ScoreSettings
from eagle_tui.settings.score_prompt import load_score_prompt
from eagle_tui.system.files import read_text_file

_Command = TypeVar("_Command", bound=Callable[..., Any])
Given = dict[str, Any]

_MAX_TEMPLATE_CHARACTERS = 200_000


def _together(*decorators: Callable[[Any], Any]) -> Callable[[_Command], _Command]:
    def apply(command: _Command) -> _Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


class Checked(click.ParamType[Any]):
    """A type of the schema as the type of a flag."""

    name = "value"

    def __init__(self, kind: Kind) -> None:
        self._kind = kind

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._kind.convert("it", value)
        except SettingError as error:
            self.fail(str(error), param, ctx)


def _valued(flag: str, metavar: str, meaning: str, shows_default: bool = True) -> Any:
    kind = KINDS[normal(flag.removeprefix("--"))]
    return click.option(
        flag,
        metavar=metavar,
        type=Checked(kind),
        default=kind.default,
        show_default=shows_default,
        help=f"{meaning} Takes {kind.description}.",
    )


def _switch(name: str, meaning: str) -> Any:
    return click.option(f"--{name}/--no-{name}", default=KINDS[normal(name)].default, help=meaning)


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
    type=Checked(KINDS["model"]),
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
    _switch("offline", "Never download."),
    _valued("--window", "N", "Tokens that the model can see at once."),
    _valued("--threads", "N", "Default: the fast physical cores that Eagle may use."),
    _valued("--gpu-layers", "N", "Default: all that fit, in a GPU build."),
    click.option(
        "--chat-template",
        metavar="FILE",
        type=Path,
        help="A Jinja template to use instead of the file's.",
    ),
    _valued("--system", "TEXT", "The system prompt.", shows_default=False),
)

sampling_options = _together(
    _valued("--seed", "S", "Default: random; 0 in eval."),
    _valued(
        "--temperature",
        "T",
        f"Default: {schema.DEFAULT_TEMPERATURE:g}, "
        "or for several candidates after a greedy one, the profile's, or else "
        f"{schema.BEST_OF_TEMPERATURE:g}.",
    ),
    _valued("--top-k", "N", "0 turns it off."),
    _valued("--top-p", "P", "1 turns it off."),
    _valued("--min-p", "P", "0 turns it off."),
    _valued("--repeat-penalty", "X", "1 turns it off."),
    _valued("--max-tokens", "N", "The longest answer."),
    _switch("thinking", "Have a model that can, think first. It takes longer."),
)

answer_options = _together(
    sampling_options,
    click.option("--no-score", is_flag=True, help="Answer without the meter."),
)

score_options = _together(
    _valued("--layers", "K", "Average the last K layers. Default: the profile's, or a quarter."),
    _valued(
        "--score-prompt",
        "NAME|FILE",
        "criteria, terse, reasoning, or your own TOML file.",
    ),
    _valued("--score-max", "9|4|1", "The top of the score range."),
)

meter_options = _together(
    _switch("mark-facts", "Point out the doubtful facts in an answer."),
    _switch("always-show-rating", "Show the self-rating even where it is no better than chance."),
)

_LOOK_UP = "When to answer again from the library."
_CHECK = "Set the answer against its sources, and report the evidence."
evidence_options = _together(_valued("--look-up", "WHEN", _LOOK_UP), _switch("check", _CHECK))
# They have other names, so that settings.toml cannot open the library to a server's clients.
explicit_evidence_options = _together(
    click.option("--check/--no-check", "checks", default=False, help=_CHECK),
    click.option(
        "--look-up",
        "library_use",
        metavar="WHEN",
        type=Checked(KINDS["look_up"]),
        default="never",
        show_default=True,
        help=f"{_LOOK_UP} Takes {KINDS['look_up'].description}.",
    ),
)

chat_options = _together(
    click.option("-c", "--continue", "resume", is_flag=True, help="Go on with the last chat."),
    click.option("--open", "conversation", metavar="ID", help="Go on with this chat."),
    _switch("private", "Save nothing."),
    meter_options,
    evidence_options,
    _valued("--reroll-below", "P", "Reroll an answer whose probability is under P."),
    _valued("--reroll-budget", "N", "The most extra answers for that."),
)

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")

output_options = _together(
    json_option,
    click.option("--trace", is_flag=True, help="Add the tokens and every layer's digit logits."),
)


def system_is_typed(context: click.Context) -> bool:
    """Only then does a conversation that goes on give up its own system prompt."""
    sources = map(context.get_parameter_source, ("system", "preset"))
    return click.core.ParameterSource.COMMANDLINE in sources


def engine_settings(given: Given, max_candidates: int) -> EngineSettings:
    path = given["chat_template"]
    template = read_text_file(path, "chat template", _MAX_TEMPLATE_CHARACTERS) if path else None
    return EngineSettings(
        given["window"], given["threads"], given["gpu_layers"], template, max_candidates
    )


def answer_settings(given: Given) -> AnswerSettings:
    return AnswerSettings(**{name: given[name] for name in ANSWER_SETTINGS})


def score_settings(given: Given) -> ScoreSettings:
    prompt = load_score_prompt(given["score_prompt"], given["score_max"])
    enabled, self_rating = not given.get("no_score"), not given.get("no_self_rating")
    return ScoreSettings(prompt, given["layers"], enabled, self_rating)
