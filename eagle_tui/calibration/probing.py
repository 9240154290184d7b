"""Fitting the records that also weigh the model's state while it wrote."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from eagle_tui.calibration.examples import FEWEST_RIGHT_AND_WRONG, Asked
from eagle_tui.calibration.fitting import fit_state_probe
from eagle_tui.calibration.folds import FOLDS, Folds, fold_of
from eagle_tui.confidence.kinds import Kind
from eagle_tui.confidence.linear import Linear, Predictor, Signals
from eagle_tui.confidence.metrics import auroc
from eagle_tui.confidence.profiles.probed import (
    STATE_SIGNAL,
    ProbedRecords,
    both_states,
    state_signals,
)
from eagle_tui.messages import Observation

FEWEST_PROBED = 250  # from fewer answers, a probe learns less than the tokens tell
_RIDGE, _PREMISE_RIDGE = 3.0, 0.5
_FEWEST_FICTIONS, _LEAST_PREMISE_AUROC = 50, 0.9
_SUSPECT_FROM = 0.3  # under this, most true premises would lose their number too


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
        premises = _premise_probe(singles)

        def rated_as(asked: Asked) -> Kind:
            kind = kind_of(asked)
            return "facts" if premises and kind == "premises" else kind

        super().__init__(singles, rated_as)
        records = self.records(list(self.held_out()))
        passed = {kind: each for (kind, _), each in records.items() if not each.failure}
        self.probed = ProbedRecords(_probe(singles), singles[0].temperature, passed, premises)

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
    states = np.array([each.answers[0].writing_state for each in singles])
    return fit_state_probe(states, [each.correct[0] for each in singles], _RIDGE)


def _premise_probe(singles: Sequence[Asked]) -> Linear | None:
    """It tells wrong answers to questions with a premise from the right ones, and from facts."""
    seen = [each for each in singles if each.question.label in ("facts", "premises")]
    is_fact = np.array([each.question.label == "facts" for each in seen], bool)
    is_fiction = ~is_fact & [not each.correct[0] for each in seen]
    if min(is_fiction.sum(), is_fact.sum()) < _FEWEST_FICTIONS:
        return None
    states = np.array([both_states(each.answers[0]) for each in seen])
    folds, scores = np.array(list(map(fold_of, seen))), np.empty(len(seen))
    for held in (folds == fold for fold in set(folds)):
        probe = fit_state_probe(states[~held], is_fiction[~held], _PREMISE_RIDGE)
        scores[held] = probe(states[held])
    if auroc(scores, is_fiction) < _LEAST_PREMISE_AUROC:
        return None
    probe = fit_state_probe(states, is_fiction, _PREMISE_RIDGE)
    return replace(probe, bias=probe.bias - _SUSPECT_FROM)
