"""The meter's five words, and what held-out answers showed for each."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass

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
