"""The small linear models that profiles are made of."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Signals = dict[str, float]
Vector = NDArray[np.float64]
_LARGEST_WEIGHT = 1e9


def sigmoid(log_odds: ArrayLike) -> Vector:
    return np.asarray(np.exp(-np.logaddexp(0, np.negative(log_odds))))


def logit(probability: float) -> float:
    probability = min(max(probability, 1e-6), 1 - 1e-6)
    return math.log(probability / (1 - probability))


@dataclass(frozen=True)
class Linear:
    weights: tuple[float, ...]
    bias: float

    def __post_init__(self) -> None:
        if not all(abs(weight) < _LARGEST_WEIGHT for weight in (*self.weights, self.bias)):
            raise ValueError("a weight is out of range")

    def __call__(self, inputs: ArrayLike) -> Vector:
        """Over the last axis."""
        return np.asarray(np.asarray(inputs, np.float64) @ np.array(self.weights) + self.bias)


@dataclass(frozen=True)
class Weight:
    """A signal is held to the range that it had in the fit. `usual` was its mean."""

    signal: str
    weight: float
    low: float
    usual: float
    high: float

    def shift(self, signals: Signals) -> float:
        return self.weight * (min(max(signals[self.signal], self.low), self.high) - self.usual)


@dataclass(frozen=True)
class Predictor:
    """The log-odds of being right, for one kind of answer."""

    usual: float
    weights: tuple[Weight, ...]

    def __post_init__(self) -> None:
        figures = [x for w in self.weights for x in (w.weight, w.low, w.usual, w.high)]
        Linear(tuple(figures), self.usual)  # which checks their range

    def log_odds(self, signals: Signals) -> float:
        return self.usual + sum(weight.shift(signals) for weight in self.weights)
