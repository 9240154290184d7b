"""A profile's records that also weigh the model's state while it wrote the answer."""

from dataclasses import dataclass

from eagle_tui.confidence.bands import ValidatedKind
from eagle_tui.confidence.kinds import Kind
from eagle_tui.confidence.linear import Linear, Signals
from eagle_tui.messages import Observation

STATE_SIGNAL = "state"


@dataclass(frozen=True)
class ProbedRecords:
    """`probe` scores about 1 for the state of a right answer, and 0 for that of a wrong one.

    The records hold for an answer that was given at once, and drawn no hotter than `hottest`.
    """

    probe: Linear
    hottest: float
    kinds: dict[Kind, ValidatedKind]


def state_signals(probe: Linear, answer: Observation) -> Signals | None:
    state = answer.writing_state
    if state is None or len(state) != len(probe.weights):
        return None
    return {STATE_SIGNAL: float(probe(state))}
