"""How well confidences from 0 to 1 match and rank right and wrong answers."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float64]
Labels = NDArray[np.bool_]
Metric = Callable[[Scores, Labels], float]

_BINS = 10
_RESAMPLES = 1000


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% bootstrap interval."""

    value: float
    low: float
    high: float

    def with_interval(self, sign: str = "") -> str:
        return f"{self.value:{sign}.3f} [{self.low:{sign}.2f}, {self.high:{sign}.2f}]"


def bin_of(scores: Scores) -> NDArray[np.intp]:
    """Ten equal bins, each closed at its upper edge."""
    return np.searchsorted(np.arange(1, _BINS) / _BINS, scores)


def ece(scores: Scores, correct: Labels) -> float:
    """Expected calibration error."""
    return float(np.abs(np.bincount(bin_of(scores), weights=scores - correct)).sum() / len(scores))


def auroc(scores: Scores, correct: Labels) -> float:
    """The chance that a right answer outscores a wrong one. NaN unless there are both."""
    right, wrong = scores[correct], np.sort(scores[~correct])
    if not (len(right) and len(wrong)):
        return np.nan
    below = np.searchsorted(wrong, right, "left")
    below_or_tied = np.searchsorted(wrong, right, "right")
    return float((below + below_or_tied).sum() / (2 * len(right) * len(wrong)))


def brier(scores: Scores, correct: Labels) -> float:
    return float(np.mean((scores - correct) ** 2))


def estimate(metric: Metric, scores: Scores, correct: Labels) -> Estimate | None:
    """The metric with a seeded percentile interval, or None where it is undefined."""
    if not len(scores) or np.isnan(value := metric(scores, correct)):
        return None
    return _bootstrap(value, lambda picks: metric(scores[picks], correct[picks]), len(scores))


def mean_estimate(values: Scores) -> Estimate:
    return _bootstrap(float(values.mean()), lambda picks: values[picks].mean(), len(values))


def chance_ece(scores: Scores) -> float:
    """The ECE that perfectly true scores would stay under 99 times in 100."""
    random = np.random.default_rng(0)
    outcomes = (random.random(len(scores)) < scores for _ in range(_RESAMPLES))
    return float(np.percentile([ece(scores, correct) for correct in outcomes], 99))


def _bootstrap(value: float, figure: Callable[[NDArray[np.int64]], float], size: int) -> Estimate:
    random = np.random.default_rng(0)
    figures = [figure(random.integers(size, size=size)) for _ in range(_RESAMPLES)]
    low, high = np.nanpercentile(figures, [2.5, 97.5])
    return Estimate(value, float(low), float(high))
