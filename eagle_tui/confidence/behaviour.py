"""What a model is recognised by, whatever its file is called and however it is quantized."""

from dataclasses import dataclass

import numpy as np

# docs/measurements.md has the distances between quantizations, and between different models.
_MOST_DISTANCE = 0.5
_BLANK_SLACK = 1 << 20


@dataclass(frozen=True)
class Behaviour:
    """How sure the model is at each token of a few fixed answers.

    A stretch of zeros can spoil what those answers never touch, so `blank_bytes` counts them.
    """

    outline: str
    logprobs: tuple[float, ...]
    entropies: tuple[float, ...]
    blank_bytes: int

    def __post_init__(self) -> None:
        if not 0 < len(self.logprobs) == len(self.entropies):
            raise ValueError("its record of the model's behaviour is incomplete")

    def distance(self, other: "Behaviour") -> float:
        """The mean difference, in nats."""
        if len(self.logprobs) != len(other.logprobs):
            return np.inf
        gaps = np.subtract(self.logprobs + self.entropies, other.logprobs + other.entropies)
        return float(np.abs(gaps).mean())

    def is_shown_by(self, file: "Behaviour") -> bool:
        # Unused tokens may have blank rows, whose size goes with the quantization.
        is_intact = file.blank_bytes <= 4 * self.blank_bytes + _BLANK_SLACK
        return is_intact and self.outline == file.outline and self.distance(file) <= _MOST_DISTANCE
