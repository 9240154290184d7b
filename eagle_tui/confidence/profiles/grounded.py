"""A profile's records for answers on which there is a second opinion."""

from dataclasses import dataclass, field

from eagle_tui.confidence.bands import ValidatedKind
from eagle_tui.confidence.kinds import Kind
from eagle_tui.confidence.linear import sigmoid
from eagle_tui.messages import Grounds, Observation, Outsider

VERSION = 1
KIND_OF: dict[Outsider, Kind] = {"reader": "documents", "calculator": "sums", "manual": "commands"}


def record_name(outsider: Outsider, *, is_own: bool) -> str:
    return f"{'written' if is_own else 'checked'}_by_{outsider}"


@dataclass(frozen=True)
class GroundedRecords:
    """They hold for an answer that was given at once, and drawn no hotter than `hottest`.

    Those in `rerolls` also hold for several answers, up to the temperature that it names.
    """

    version: int
    hottest: float
    records: dict[str, ValidatedKind]
    rerolls: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.version != VERSION:
            raise ValueError("its records of checked answers are from a newer Eagle")

    def record_for(self, answer: Observation) -> ValidatedKind | None:
        if not (grounds := answer.grounds) or answer.thinking:
            return None
        name = record_name(grounds.by, is_own=answer.author != "model")
        is_cool = answer.temperature <= max(self.hottest, self.rerolls.get(name, 0))
        return self.passed(name, grounds) if is_cool else None

    def passed(self, name: str, grounds: Grounds) -> ValidatedKind | None:
        record = self.records.get(name)
        if record is None or record.failure:
            return None
        is_known = all(each.signal in grounds.signals for each in record.predictor.weights)
        return record if is_known else None

    def rates_rerolls(self, temperature: float, like: Observation) -> bool:
        if not like.grounds or like.thinking:
            return False
        return temperature <= self.rerolls.get(record_name(like.grounds.by, is_own=False), -1)


def probability_of(record: ValidatedKind, grounds: Grounds) -> float | None:
    return record.shown(float(sigmoid(record.predictor.log_odds(grounds.signals))))
