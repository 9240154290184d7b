"""The meter's five words, and what held-out answers showed for each."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from eagle_tui.confidence.linear import Predictor
from eagle_tui.confidence.metrics import Estimate

NAMES = ("very unlikely", "unlikely", "toss-up", "likely", "very likely")
EDGES = (0.0, 0.15, 0.35, 0.65, 0.85, 1.0)
LIKELY_FROM = EDGES[NAMES.index("likely")]
UNLIKELY_BELOW = EDGES[NAMES.index("toss-up")]
_FEWEST_ANSWERS = 20
_SLACK = 0.05


def band_of(probability: float) -> int:
    return bisect_right(EDGES[1:-1], probability)


@dataclass(frozen=True)
class BandRecord:
    answers: int
    right: int

    def __post_init__(self) -> None:
        if not 0 <= self.right <= self.answers:
            raise ValueError("a band's record does not add up")

    def supports(self, band: int) -> bool:
        """Whether enough answers fell in the band, and were right about as often as it says."""
        if self.answers < _FEWEST_ANSWERS:
            return False
        return EDGES[band] - _SLACK <= self.right / self.answers <= EDGES[band + 1] + _SLACK


def band_records(probabilities: Iterable[float], correct: Iterable[bool]) -> tuple[BandRecord, ...]:
    outcomes: list[list[bool]] = [[] for _ in NAMES]
    for probability, right in zip(probabilities, correct, strict=True):
        outcomes[band_of(probability)].append(bool(right))
    return tuple(BandRecord(len(band), sum(band)) for band in outcomes)


@dataclass(frozen=True)
class Validation:
    """How the meter did on answers that were held out of its fit, with a record for each band."""

    answers: int
    right: int
    auroc: Estimate
    ece: float
    brier: float
    bands: tuple[BandRecord, ...]

    def __post_init__(self) -> None:
        if not 0 < self.right < self.answers or len(self.bands) != len(NAMES):
            raise ValueError("its check does not add up")

    @property
    def accuracy(self) -> float:
        return self.right / self.answers


@dataclass(frozen=True)
class ValidatedKind:
    """`failure` says why it gets no frequency. One is shown only in `bands`, within `bounds`."""

    predictor: Predictor
    check: Validation
    failure: str | None
    bounds: tuple[float, float]
    bands: tuple[int, ...]

    def __post_init__(self) -> None:
        if not 0 <= self.bounds[0] <= self.bounds[1] <= 1:
            raise ValueError("its bounds are not probabilities")
        if not set(self.bands) <= set(range(len(NAMES))):
            raise ValueError("it names a band that does not exist")

    def shown(self, probability: float) -> float | None:
        probability = float(np.clip(probability, *self.bounds))
        return probability if band_of(probability) in self.bands else None
