"""A profile's records that also weigh the model's state while it wrote the answer."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eagle_tui.confidence.bands import ValidatedKind
from eagle_tui.confidence.kinds import Kind
from eagle_tui.confidence.linear import Linear, Signals
from eagle_tui.messages import Observation, State

STATE_SIGNAL = "state"
MOST_FOR_A_FICTION = 0.2  # that an answer may claim if it rests on a false premise


@dataclass(frozen=True)
class ProbedRecords:
    """`probe` scores about 1 for the state of a right answer, and 0 for that of a wrong one.

    The records hold for an answer that was given at once, and drawn no hotter than `hottest`.
    `premises` reads the question's state and the answer's, and is positive where the model seems to
    play along with something untrue. With it, other questions of that shape count as facts.
    """

    probe: Linear
    hottest: float
    kinds: dict[Kind, ValidatedKind]
    premises: Linear | None = None

    def premise_score(self, answers: Sequence[Observation]) -> float | None:
        """None if it cannot be read from them."""
        if self.premises is None or "facts" not in self.kinds:
            return None
        rows = [row for each in answers if (row := both_states(each)) is not None]
        if not rows or any(len(row) != len(self.premises.weights) for row in rows):
            return None
        return float(self.premises(rows).mean())


def both_states(answer: Observation) -> State | None:
    if answer.question_state is None or answer.writing_state is None:
        return None
    return np.concatenate([answer.question_state, answer.writing_state])


def state_signals(probe: Linear, answer: Observation) -> Signals | None:
    state = answer.writing_state
    if state is None or len(state) != len(probe.weights):
        return None
    return {STATE_SIGNAL: float(probe(state))}
