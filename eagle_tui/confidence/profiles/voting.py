"""Picking among several answers to one question, and rating each in the light of the others."""

from dataclasses import dataclass

import numpy as np
from msgspec import UNSET, UnsetType

from eagle_tui.confidence.kinds import Kind
from eagle_tui.confidence.linear import Linear, Vector, sigmoid

Groups = list[list[int]]
_MOST_OTHERS = 4  # as in the fit; of more, only the shares count
_INPUTS = 4


def vote(log_odds: Vector, groups: Groups) -> int:
    """Answers that agree add their probabilities. The surest of the leading group wins."""
    chances = sigmoid(log_odds)
    leading = max(groups, key=lambda group: chances[group].sum())
    return max(leading, key=lambda index: chances[index])


def reroll_inputs(log_odds: Vector, groups: Groups) -> Vector:
    """For each answer: its group's best log-odds, the mean of all, and the votes each way."""
    others = len(log_odds) - 1
    scale = min(1, _MOST_OTHERS / others)
    inputs = np.empty((len(log_odds), _INPUTS))
    for group in groups:
        counts = np.log1p(scale * np.array([len(group) - 1, others + 1 - len(group)]))
        inputs[group] = log_odds[group].max(), log_odds.mean(), *counts
    return inputs


@dataclass(frozen=True)
class Rerolls:
    """Rates answers of these `kinds`, of which the hottest was drawn at `temperature`, and of
    which any or none `thought` first. If it is `probed`, their states count where they can.
    Unless its own samples were `shortened`, it holds only for those that ran to their end.

    The highest of several noisy estimates tends to be too high, which `winner_shift` undoes.
    """

    temperature: float
    fusion: Linear
    winner_shift: float
    groups: int
    kinds: tuple[Kind, ...]
    thought: bool = False
    probed: bool | UnsetType = UNSET
    shortened: bool | UnsetType = UNSET

    def __post_init__(self) -> None:
        if len(self.fusion.weights) != _INPUTS:
            raise ValueError("its rerolls' weights do not match their signals")

    def probabilities(self, log_odds: Vector, groups: Groups) -> Vector:
        """None is higher than that of the vote's winner."""
        joint = self.fusion(reroll_inputs(log_odds, groups))
        return sigmoid(np.minimum(joint, joint[vote(log_odds, groups)] + self.winner_shift))
