"""The meter in words and characters, the same in the chat and in the shell."""

from eagle_tui.confidence.bands import NAMES, band_of
from eagle_tui.confidence.result import Confidence, EagleScore

_STOPS = 10


def scale(eagle: EagleScore) -> str:
    """A marker on a line. A filled bar is reserved for a calibrated probability."""
    position = round(eagle.score / eagle.max * (_STOPS - 1))
    return f"├{'─' * position}●{'─' * (_STOPS - 1 - position)}┤"


def frequency(probability: float) -> str:
    """The bar is never full, since nothing is certain."""
    tenths = int(probability * _STOPS + 0.5)
    filled = min(tenths, _STOPS - 1)
    words = {0: "under 1", _STOPS: "over 9"}.get(tenths, f"about {tenths}")
    bar = "█" * filled + "░" * (_STOPS - filled)
    return f"{bar} {NAMES[band_of(probability)]} · {words} in 10"


def headline(confidence: Confidence) -> str:
    if confidence.probability is not None:
        return frequency(confidence.probability)
    if confidence.reason_code == "declined":
        return "declined"
    if confidence.status == "uninformative":
        return "no meter for this model"
    if (eagle := confidence.eagle) is None:
        return "no score"
    return f"{scale(eagle)} not calibrated · self-rating {eagle.score:.1f} / {eagle.max}"


def remark(confidence: Confidence) -> str:
    """What goes under the headline, on a new line; or nothing."""
    text = confidence.reason or confidence.covers
    return f"\n{text}" if text else ""


def describe(confidence: Confidence, suffix: str = "") -> str:
    return f"{headline(confidence)}{suffix}{remark(confidence)}"
