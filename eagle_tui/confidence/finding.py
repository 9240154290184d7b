"""The meter for a model: with the profile that holds for it, or with the reason why none does."""

from eagle_tui.confidence import reasons
from eagle_tui.confidence.behaviour import Behaviour
from eagle_tui.confidence.meter import Meter
from eagle_tui.confidence.profile import Profile
from eagle_tui.confidence.profile_files import (
    behaviours,
    find_profile,
    profiles_of_same_weights,
    read_profile,
    shipped_profile,
)
from eagle_tui.confidence.profile_parts import Setup
from eagle_tui.confidence.result import uncalibrated
from eagle_tui.errors import EagleError

_SETUP_NAMES = {
    "system": "system prompt",
    "chat_template": "chat template",
    "score_prompt": "scoring prompt",
}


def needs_behaviour(setup: Setup, outline: str) -> bool:
    """Whether it could win this file a profile, or cost it one. Measuring takes seconds."""
    known = behaviours(setup.chat_template)
    return find_profile(setup) in known or any(each.outline == outline for each in known.values())


def find_meter(setup: Setup, layers: int | None, behaviour: Behaviour | None = None) -> Meter:
    """Without a profile for `setup`, the meter says what another for these weights differs in."""
    try:
        if path := find_profile(setup, behaviour):
            profile = read_profile(path)
            known = profile.behaviour if isinstance(profile, Profile) else None
            if (known and behaviour) or profile.setup in (setup, setup.with_any_prompts):
                shipped = shipped_profile(setup, behaviour) or path
                second = None if shipped == path else Meter(read_profile(shipped), layers)
                return Meter(profile, layers, shipped=second)
            return Meter(None, layers, reasons.MISFIT)
        if find_profile(setup):
            return Meter(None, layers, reasons.OTHER_MODEL)
        others = [read_profile(path).setup for path in profiles_of_same_weights(setup)]
    except EagleError as error:
        return Meter(None, layers, uncalibrated("profile_unreadable", str(error)))
    if fewest := min(filter(None, (_differences(o, setup) for o in others)), key=len, default=None):
        return Meter(None, layers, reasons.changed(fewest[0], _SETUP_NAMES[fewest[0]]))
    return Meter(None, layers)


def _differences(fitted: Setup, setup: Setup) -> list[str]:
    setup = setup.with_any_prompts if fitted == fitted.with_any_prompts else setup
    return [name for name in _SETUP_NAMES if getattr(fitted, name) != getattr(setup, name)]
