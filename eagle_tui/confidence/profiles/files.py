"""Profiles on disk: the user's own, and those that come with Eagle."""

from contextlib import suppress
from dataclasses import astuple, dataclass, replace
from pathlib import Path

import msgspec

from eagle_tui.confidence.profiles.by_kind import FORMAT_VERSION, KindProfile
from eagle_tui.confidence.profiles.protocol import Behaviour, Profile, Setup, encode_profile
from eagle_tui.confidence.profiles.version_1 import FirstProfile
from eagle_tui.errors import EagleError
from eagle_tui.settings.schema import EngineSettings
from eagle_tui.settings.score_prompt import ScorePrompt
from eagle_tui.system.digest import digest
from eagle_tui.system.files import read_text_file, write_whole
from eagle_tui.system.paths import home

_SHIPPED = Path(__file__).parents[2] / "profiles"
_MAX_CHARACTERS = 20_000_000


@dataclass(frozen=True)
class _Owner:
    """The part of a profile that says whose it is."""

    setup: Setup
    behaviour: Behaviour | None = None


def setup_of(weights: str, engine: EngineSettings, system: str, prompt: ScorePrompt) -> Setup:
    template = None if engine.chat_template is None else digest(engine.chat_template)[:16]
    return Setup(weights, template, digest(astuple(replace(prompt, name="")))[:16], system)


def setup_name(setup: Setup) -> str:
    """Safe as a file's name, whatever a profile from elsewhere holds."""
    return f"{_weights_name(setup)}-{digest(astuple(setup))[:8]}"


def find_profile(setup: Setup, behaviour: Behaviour | None = None) -> Path | None:
    return next(iter(_holding(setup, behaviour)), None)


def shipped_profile(setup: Setup, behaviour: Behaviour | None) -> Path | None:
    return next((path for path in _holding(setup, behaviour) if path.parent == _SHIPPED), None)


def _holding(setup: Setup, behaviour: Behaviour | None) -> list[Path]:
    """Those that were made for this very file, unless the file behaves otherwise now; then those
    that were made for a model that it behaves like, the likest first.
    """
    named = _files(setup_name(setup.with_any_prompts), setup_name(setup))
    if behaviour is None:
        return named
    known = behaviours(setup.chat_template)
    fitting = [path for path in known if known[path].is_shown_by(behaviour)]
    fitting.sort(key=lambda path: known[path].distance(behaviour))
    return [path for path in named if path in fitting or path not in known] + fitting


def behaviours(chat_template: str | None) -> dict[Path, Behaviour]:
    """Of the profiles that have one, and that can be read."""
    found = {}
    for path in _files(""):
        with suppress(EagleError, msgspec.DecodeError, RecursionError):
            text = read_text_file(path, "profile", _MAX_CHARACTERS)
            owner = msgspec.json.decode(text, type=_Owner)
            if owner.behaviour and owner.setup.chat_template == chat_template:
                found[path] = owner.behaviour
    return found


def profiles_of_same_weights(setup: Setup) -> list[Path]:
    return _files(f"{_weights_name(setup)}-*")


def own_profiles() -> tuple[tuple[Path, int], ...]:
    """With their times, so that it differs after any change."""
    with suppress(OSError):  # one was deleted just now
        return tuple(
            (p, p.lstat().st_mtime_ns) for p in sorted((home() / "profiles").glob("*.json"))
        )
    return ()


def read_profile(path: Path) -> Profile:
    text = read_text_file(path, "profile", _MAX_CHARACTERS)
    try:
        return decode_profile(text)
    except (msgspec.DecodeError, RecursionError) as error:
        raise EagleError(
            f"The profile {path} cannot be used: {error}. Get a new copy, or make one with "
            "`eagle calibrate`."
        ) from error


def install_profile(profile: Profile) -> Path:
    path = home() / "profiles" / f"{setup_name(profile.setup)}.json"
    try:
        write_whole(path, encode_profile(profile))
    except OSError as error:
        raise EagleError(
            f"Cannot write {path}: {error.strerror}. Free some space, or set EAGLE_HOME."
        ) from error
    return path


def _weights_name(setup: Setup) -> str:
    return digest(setup.weights)[:12]


def _files(*patterns: str) -> list[Path]:
    """The user's own come first, newest first. A shipped one's name begins with its model's."""
    own, shipped = (
        [path for pattern in patterns for path in sorted(folder.glob(f"*{pattern}.json"))]
        for folder in (home() / "profiles", _SHIPPED)
    )
    return sorted(own, key=lambda path: -path.lstat().st_mtime_ns) + shipped


@dataclass(frozen=True)
class _Header:
    version: int


def decode_profile(text: str) -> Profile:
    """Raises msgspec.DecodeError with what is wrong."""
    version = msgspec.json.decode(text, type=_Header).version
    if version == 1:
        return msgspec.json.decode(text, type=FirstProfile)
    if version not in (2, FORMAT_VERSION):
        raise msgspec.DecodeError(
            f"it has version {version}, and this Eagle reads 1 to {FORMAT_VERSION}"
        )
    return msgspec.json.decode(text, type=KindProfile)
