"""Each answer's kind and probability, from models that were fitted without it."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from eagle_tui.calibration.examples import Asked
from eagle_tui.calibration.fitting import Example, fit_predictors, fit_probes
from eagle_tui.calibration.validating import validate_kind
from eagle_tui.confidence.bands import ValidatedKind, band_records
from eagle_tui.confidence.kinds import (
    THOUGHT_OR_NOT,
    VALIDATED_KINDS,
    WORD_SHARE,
    Kind,
    KindTeller,
    tell_kind,
)
from eagle_tui.confidence.linear import Predictor, Signals, Vector, sigmoid
from eagle_tui.confidence.metrics import Labels
from eagle_tui.confidence.profiles.by_kind import ceiling
from eagle_tui.confidence.signals.answers import signals_of
from eagle_tui.messages import Observation
from eagle_tui.system.digest import digest

FOLDS = 5
_FLOOR = 0.35
Part = tuple[Kind, bool]  # and whether the model thought first


class HeldOut(NamedTuple):
    """An answer with the kind and probability given by models that never saw its subject."""

    asked: Asked
    kind: Kind
    probability: float

    @property
    def part(self) -> Part:
        return self.kind, self.asked.thought


def fold_of(asked: Asked) -> int:
    return fold_of_subject(asked.question.subject)


def fold_of_subject(subject: str) -> int:
    return int(digest(subject), 16) % FOLDS


class Tellers:
    """`whole` was fitted on all of these questions."""

    def __init__(self, questions: Sequence[Asked]) -> None:
        self._teaching = [each for each in questions if not each.question.given]
        self.whole, *self._without = map(self._fitted, (None, *range(FOLDS)))

    def kind_of(self, asked: Asked) -> Kind:
        teller = self._without[fold_of(asked)]
        return tell_kind(teller, asked.exchange, asked.state, asked.answers)

    def _fitted(self, without: int | None) -> KindTeller:
        seen = [asked for asked in self._teaching if fold_of(asked) != without]
        probes = fit_probes([a.state for a in seen], [a.question.label for a in seen])
        return KindTeller(probes, _FLOOR, WORD_SHARE)


class Folds:
    """For each fold, the predictors that were fitted on the others."""

    def __init__(self, singles: Sequence[Asked], kind_of: Callable[[Asked], Kind]) -> None:
        self.kind_of = kind_of
        kinds = {each: kind_of(each) for each in singles if each.answers and each.labels is None}
        self.examples = {
            a: Example(kind, a.system, self.signals(a, a.answers[0], kind), a.correct[0])
            for a, kind in kinds.items()
            if kind in VALIDATED_KINDS
        }
        self._predictors = [self._fitted(without=fold) for fold in range(FOLDS)]

    def signals(self, asked: Asked, answer: Observation, kind: Kind) -> Signals:
        return signals_of(asked.exchange, answer, kind)

    def predictor(self, asked: Asked, kind: Kind, thought: bool) -> Predictor | None:
        return self._predictors[fold_of(asked)].get((kind, thought))

    def for_earlier_answers(self, asked: Asked) -> Predictor | None:
        return self.predictor(asked, "facts", thought=False)

    def held_out(self) -> Iterator[HeldOut]:
        for asked, (kind, _, signals, _) in self.examples.items():
            facts = self.for_earlier_answers(asked)
            highest = ceiling(facts, asked.exchange, asked.answers[0], kind)
            predictor = self._predictors[fold_of(asked)].get((kind, asked.thought))
            if predictor and highest is not None:
                probability = float(sigmoid(predictor.log_odds(signals)))
                yield HeldOut(asked, kind, min(probability, highest))

    def records(self, held_out: Sequence[HeldOut]) -> dict[Part, ValidatedKind]:
        """Fitted on all the answers, and validated on the held-out ones."""
        pooled, records = band_records(*columns(held_out)), {}
        for part, predictor in self._fitted().items():
            probabilities, correct = columns([each for each in held_out if each.part == part])
            if len(set(correct)) > 1:
                records[part] = validate_kind(part[0], predictor, probabilities, correct, pooled)
        return records

    def _fitted(self, without: int | None = None) -> dict[Part, Predictor]:
        """Thinking changes what the model's tokens mean, so those answers are fitted apart."""
        fitted: dict[Part, Predictor] = {}
        for thought in THOUGHT_OR_NOT:
            seen = [
                example
                for asked, example in self.examples.items()
                if asked.thought == thought and fold_of(asked) != without
            ]
            if len({example.correct for example in seen}) > 1:
                fitted |= {(kind, thought): each for kind, each in fit_predictors(seen).items()}
        return fitted


def columns(answers: Sequence[HeldOut]) -> tuple[Vector, Labels]:
    correct = np.array([each.asked.correct[0] for each in answers], bool)
    return np.array([each.probability for each in answers]), correct
