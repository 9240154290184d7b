"""The small linear models that turn an answer's signals into a probability."""

from dataclasses import dataclass

import numpy as np

from eagle_tui.confidence.linear import Linear, Vector, sigmoid
from eagle_tui.confidence.token_features import TOKEN_FEATURES
from eagle_tui.confidence.version_1.evidence import PROBED, Evidence


@dataclass(frozen=True)
class Input:
    """A signal, and the range that it had in the fit. It is held to that range."""

    name: str
    low: float
    high: float


@dataclass(frozen=True)
class Predictor:
    """`fusion` weighs the `inputs`, in their order."""

    k: int
    maximum: int
    probes: dict[str, Linear]
    inputs: tuple[Input, ...]
    fusion: Linear

    def __post_init__(self) -> None:
        known = {"eagle", *TOKEN_FEATURES, *(self.probes.keys() & PROBED)}
        if not set(self.names) <= known or not self.probes.keys() <= set(PROBED):
            raise ValueError("it uses a signal that this Eagle does not know")
        if len(self.inputs) != len(self.fusion.weights) or self.k < 1:
            raise ValueError("its weights do not match its signals")

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.inputs]

    @property
    def needs_self_rating(self) -> bool:
        return not set(self.names) <= {*TOKEN_FEATURES, "question"}

    def log_odds(self, evidence: Evidence) -> float:
        return float(self.fusion(self.values(evidence)))

    def values(self, evidence: Evidence) -> list[float]:
        """Of the `inputs`."""

        def value(name: str) -> float:
            if name in self.probes:
                return float(self.probes[name](evidence.probed[name]))
            return (
                evidence.eagle(self.k, self.maximum) if name == "eagle" else evidence.tokens[name]
            )

        return [float(np.clip(value(each.name), each.low, each.high)) for each in self.inputs]


@dataclass(frozen=True)
class Rerolls:
    """Rates samples drawn at `temperature` in the light of each other.

    The highest of several noisy estimates tends to be too high, which `winner_shift` undoes.
    """

    temperature: float
    fusion: Linear
    winner_shift: float
    groups: int

    def __post_init__(self) -> None:
        if len(self.fusion.weights) != 3:
            raise ValueError("its rerolls' weights do not match their signals")

    def probabilities(self, log_odds: Vector, word_overlaps: Vector) -> tuple[Vector, int]:
        """Also which sample wins."""
        joint = self.fusion(reroll_inputs(log_odds, word_overlaps))
        winner = int(joint.argmax())
        joint[winner] += self.winner_shift
        return sigmoid(np.minimum(joint, joint[winner])), winner


def reroll_inputs(log_odds: Vector, word_overlaps: Vector) -> Vector:
    """For each sample: its own log-odds, its agreement with the others, and the mean log-odds."""
    count = len(log_odds)
    support = (word_overlaps.sum(axis=1) - word_overlaps.diagonal()) / (count - 1)
    return np.column_stack([log_odds, support, np.full(count, log_odds.mean())])
