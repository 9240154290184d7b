"""What the meter holds for one answer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal


@dataclass(frozen=True)
class EagleScore:
    """The model's rating of its own answer, from 0 to `max`. It is not a probability."""

    score: float
    max: int
    prompt: str
    distribution: tuple[float, ...]
    layers: tuple[int, ...]


@dataclass(frozen=True)
class Confidence:
    """The `confidence` object of the JSON output. `covers` limits what a probability is about."""

    status: Literal["calibrated", "uncalibrated", "uninformative", "unavailable"]
    probability: float | None = None
    reason: str | None = None
    reason_code: str | None = None
    profile: str | None = None
    eagle: EagleScore | None = None
    covers: str | None = None


def uncalibrated(reason_code: str, reason: str) -> Confidence:
    return Confidence("uncalibrated", reason=reason, reason_code=reason_code)


def unavailable(reason_code: str, reason: str) -> Confidence:
    return Confidence("unavailable", reason=reason, reason_code=reason_code)


NO_PROFILE = uncalibrated(
    "no_profile", "Not yet checked against known answers. `eagle calibrate` does that."
)
CANCELLED = unavailable("cancelled", "Stopped before the answer was scored.")
NO_ANSWER = unavailable("no_answer", "The model gave no answer to score.")
SCORING_OFF = unavailable("scoring_off", "Scoring is turned off.")
DECLINED = unavailable("declined", "The model says that it does not know, or will not answer.")


def self_rated(eagle: EagleScore) -> Confidence:
    """A score that no profile has been applied to."""
    return replace(NO_PROFILE, eagle=eagle)


def highest_rated(confidences: Sequence[Confidence]) -> int:
    """The index of the highest EAGLE score. Unscored answers lose, and the first wins a tie."""
    scores = [c.eagle.score / c.eagle.max if c.eagle else -1.0 for c in confidences]
    return scores.index(max(scores))
