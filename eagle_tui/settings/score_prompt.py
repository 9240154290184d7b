"""The self-evaluation prompts: built in, or the user's own TOML file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args

from eagle_tui.errors import EagleError, SettingError
from eagle_tui.settings.toml_text import parse_toml
from eagle_tui.system.files import read_text_file

ScoreMaximum = Literal[9, 4, 1]
SCORE_MAXIMA: tuple[int, ...] = get_args(ScoreMaximum)
_FORMAT_VERSION = 1
_MAX_CHARACTERS = 65_536
_MAX_TOKENS = 1 << 22
_KEYS: dict[str, tuple[type, str]] = {
    "version": (int, "a whole number"),
    "request": (str, "text in quotes"),
    "prefill": (str, "text in quotes"),
    "criteria": (dict, "a table"),
    "reasoning_prefill": (str, "text in quotes"),
    "reasoning_tokens": (int, "a whole number"),
}

# A wheel holds the prompts inside the package; a checkout, beside it.
_PACKAGE = Path(__file__).parents[1]
_BUILT_IN = _PACKAGE / "prompts" if (_PACKAGE / "prompts").is_dir() else _PACKAGE.parent / "prompts"


@dataclass(frozen=True)
class ScorePrompt:
    """A user turn that asks for a score, and the model's reply up to the digit."""

    name: str
    maximum: int
    request: str
    prefill: str
    reasoning_prefill: str = ""
    reasoning_tokens: int = 0


def built_in_prompts() -> list[str]:
    return sorted(path.stem for path in _BUILT_IN.glob("*.toml"))


def load_score_prompt(name_or_path: str, maximum: int = 9) -> ScorePrompt:
    built_in = name_or_path.lower() in built_in_prompts()
    path = _BUILT_IN / f"{name_or_path.lower()}.toml" if built_in else Path(name_or_path)
    way_out = f"Give a TOML file, or one of: {', '.join(built_in_prompts())}."
    if built_in:  # guessing its encoding would hold up the first answer
        text = path.read_text("utf-8")
    else:
        text = read_text_file(path, "scoring prompt", _MAX_CHARACTERS, way_out)
    try:
        # A user's file keeps its suffix, so that it cannot pass for a built-in prompt.
        return _parse(parse_toml(text), path.stem if built_in else path.name, maximum)
    except SettingError as error:
        raise EagleError(f"Correct the scoring prompt {path}: {error}") from error


def _parse(table: dict[str, Any], name: str, maximum: int) -> ScorePrompt:
    table = {key.lower(): value for key, value in table.items()}
    version = table.get("version")
    if isinstance(version, int) and version != _FORMAT_VERSION:
        raise SettingError(f"this Eagle reads version {_FORMAT_VERSION} only.")
    for key, value in table.items():
        if key not in _KEYS:
            raise SettingError(f"'{key}' is not one of {', '.join(_KEYS)}.")
        kind, description = _KEYS[key]
        if type(value) is not kind:
            raise SettingError(f"'{key}' must be {description}.")
    for key in ("request", "prefill"):
        if not table.get(key, "").strip():
            raise SettingError(f"'{key}' is missing or empty.")
    if not 0 <= table.get("reasoning_tokens", 0) <= _MAX_TOKENS:
        raise SettingError(f"'reasoning_tokens' cannot be negative, or over {_MAX_TOKENS:,}.")
    if "reasoning_prefill" in table and not table.get("reasoning_tokens"):
        raise SettingError("'reasoning_prefill' needs 'reasoning_tokens'.")

    request: str = table["request"]
    if "{criteria}" in request:
        criteria = table.get("criteria", {}).get(str(maximum))
        if not isinstance(criteria, str):
            raise SettingError(f"[criteria] needs a text for the top score {maximum}.")
        request = request.replace("{criteria}", criteria)
    elif "{max}" not in request and str(maximum) not in request:
        raise SettingError(f"'request' never names the top score {maximum}; write {{max}} in it.")
    return ScorePrompt(
        name=name,
        maximum=maximum,
        request=request.replace("{max}", str(maximum)),
        prefill=table["prefill"],
        reasoning_prefill=table.get("reasoning_prefill", ""),
        reasoning_tokens=table.get("reasoning_tokens", 0),
    )
