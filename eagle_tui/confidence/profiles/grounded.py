"""A profile's records for answers on which there is a second opinion."""

from dataclasses import dataclass

from eagle_tui.confidence.bands import ValidatedKind
from eagle_tui.confidence.kinds import Kind
from eagle_tui.confidence.linear import sigmoid
from eagle_tui.messages import Observation, Outsider

VERSION = 1
KIND_OF: dict[Outsider, Kind] = {"reader": "documents", "calculator": "sums", "manual": "commands"}


def record_name(outsider: Outsider, *, is_own: bool) -> str:
    return f"{'written' if is_own else 'checked'}_by_{outsider}"


@dataclass(frozen=True)
class GroundedRecords:
    """They hold for a single answer that was given at once, and drawn no hotter than `hottest`."""

    version: int
    hottest: float
    records: dict[str, ValidatedKind]

    def __post_init__(self) -> None:
        if self.version != VERSION:
            raise ValueError("its records of checked answers are from a newer Eagle")

    def record_for(self, answer: Observation) -> ValidatedKind | None:
        if not (grounds := answer.grounds) or answer.thinking or answer.temperature > self.hottest:
            return None
        record = self.records.get(record_name(grounds.by, is_own=answer.author != "model"))
        if record is None or record.failure:
            return None
        is_known = all(each.signal in grounds.signals for each in record.predictor.weights)
        return record if is_known else None


def probability_of(record: ValidatedKind, answer: Observation) -> float | None:
    assert answer.grounds is not None
    return record.shown(float(sigmoid(record.predictor.log_odds(answer.grounds.signals))))
