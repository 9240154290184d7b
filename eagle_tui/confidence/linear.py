"""The small linear models that profiles are made of."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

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
