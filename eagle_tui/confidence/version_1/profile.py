"""The fields of a profile file of version 1."""

from dataclasses import dataclass
from functools import cached_property

from eagle_tui.confidence.bands import band_of
from eagle_tui.confidence.linear import Linear
from eagle_tui.confidence.profile_parts import Check, Setup, profile_id
from eagle_tui.confidence.version_1.evidence import Evidence
from eagle_tui.confidence.version_1.predictor import Predictor, Rerolls


@dataclass(frozen=True)
class FirstProfile:
    """`scope` is positive for the kind of question that it was fitted on. No probability outside
    `bounds` is shown. `thinking` lists whether the fitted answers thought, did not, or both.
    `word_problems` is whether enough worked ones were fitted, and were rated truly.
    """

    version: int
    model: str
    setup: Setup
    informative: bool
    check: Check
    temperatures: tuple[float, float]
    thinking: tuple[bool, ...]
    word_problems: bool
    bounds: tuple[float, float]
    predictor: Predictor
    scope: Linear
    rerolls: Rerolls | None
    questions: tuple[str, ...]

    def __post_init__(self) -> None:
        if not 0 <= self.bounds[0] <= self.bounds[1] <= 1:
            raise ValueError("its bounds are not probabilities")

    @cached_property
    def id(self) -> str:
        return profile_id(self)

    @property
    def k(self) -> int:
        return self.predictor.k

    def fits(self, evidence: Evidence) -> bool:
        """Whether its probes are as wide as the model's states."""
        probes = [("question", self.scope), *self.predictor.probes.items()]
        return all(len(p.weights) == len(evidence.probed.get(n, p.weights)) for n, p in probes)

    def shown(self, probability: float) -> float | None:
        """The probability within the bounds; None in a band that the check does not support."""
        probability = min(max(probability, self.bounds[0]), self.bounds[1])
        band = band_of(probability)
        return probability if self.check.bands[band].supports(band) else None
