"""Fitting the records that also weigh the model's state while it wrote."""

from collections.abc import Callable, Sequence

from eagle_tui.calibration.examples import FEWEST_RIGHT_AND_WRONG, Asked
from eagle_tui.calibration.fitting import fit_state_probe
from eagle_tui.calibration.folds import FOLDS, Folds, fold_of
from eagle_tui.confidence.kinds import Kind
from eagle_tui.confidence.linear import Linear, Predictor, Signals
from eagle_tui.confidence.profiles.probed import STATE_SIGNAL, ProbedRecords, state_signals
from eagle_tui.messages import Observation

FEWEST_PROBED = 250  # from fewer answers, a probe learns less than the tokens tell


def with_states(singles: Sequence[Asked]) -> list[Asked]:
    """Those that a probe can learn from; or none, if they are too few."""
    usable = [
        each
        for each in singles
        if each.answers and each.labels is None and each.answers[0].writing_state is not None
    ]
    right = sum(each.correct[0] for each in usable)
    has_both = min(right, len(usable) - right) >= FEWEST_RIGHT_AND_WRONG
    return usable if has_both and len(usable) >= FEWEST_PROBED else []


class ProbedFolds(Folds):
    """An answer's state is scored by a probe that never saw it. Where no record with the state
    has passed, the `plain` predictor rates it, as in the profile.
    """

    def __init__(
        self,
        singles: Sequence[Asked],
        kind_of: Callable[[Asked], Kind],
        plain: Callable[[Asked, Kind, bool], Predictor | None],
    ) -> None:
        self._plain = plain
        self._probes = [_probe([a for a in singles if fold_of(a) != n]) for n in range(FOLDS)]
        super().__init__(singles, kind_of)
        passed = {kind: each for (kind, _), each in self.records().items() if not each.failure}
        self.probed = ProbedRecords(_probe(singles), singles[0].temperature, passed)

    def signals(self, asked: Asked, answer: Observation, kind: Kind) -> Signals:
        state = state_signals(self._probes[fold_of(asked)], answer) or {}
        return super().signals(asked, answer, kind) | state

    def predictor(self, asked: Asked, kind: Kind, thought: bool) -> Predictor | None:
        has_states = all(each.writing_state is not None for each in asked.answers)
        if has_states and kind in self.probed.kinds:
            return super().predictor(asked, kind, thought)
        return self._plain(asked, kind, thought)

    def for_earlier_answers(self, asked: Asked) -> Predictor | None:
        return self._plain(asked, "facts", False)

    @property
    def gains(self) -> bool:
        weights = (w for each in self.probed.kinds.values() for w in each.predictor.weights)
        return any(each.signal == STATE_SIGNAL for each in weights)


def _probe(singles: Sequence[Asked]) -> Linear:
    states = (each.answers[0].writing_state for each in singles)
    correct = [each.correct[0] for each in singles]
    return fit_state_probe([state for state in states if state is not None], correct)
