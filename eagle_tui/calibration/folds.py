"""Models that are fitted without some of the answers, so that those can test them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from eagle_tui.calibration.examples import Asked
from eagle_tui.calibration.fitting import Example, fit_predictors, fit_probes
from eagle_tui.calibration.sizes import (
    FEWEST_QUESTIONS,
    FEWEST_RIGHT_AND_WRONG,
    NoProfileError,
)
from eagle_tui.confidence.judging import ceiling, recognise
from eagle_tui.confidence.kinds import CHECKED_KINDS, THOUGHT_OR_NOT, Kind
from eagle_tui.confidence.linear import sigmoid
from eagle_tui.confidence.metrics import Labels
from eagle_tui.confidence.profile import Predictor, Recogniser
from eagle_tui.confidence.signals import signals_of
from eagle_tui.digest import digest

_FOLDS = 5
_FLOOR = 0.35


class HeldOut(NamedTuple):
    """An answer as it was recognised and rated by models that never saw its subject."""

    asked: Asked
    kind: Kind
    probability: float

    @property
    def part(self) -> tuple[Kind, bool]:
        return self.kind, self.asked.thought


class Folds:
    """For each fold, the models that were fitted on the others."""

    def __init__(self, singles: Sequence[Asked], prompts: Sequence[Asked]) -> None:
        self._teaching = [each for each in (*singles, *prompts) if not each.question.given]
        self._recognisers = [self.recogniser(without=fold) for fold in range(_FOLDS)]
        kinds = {
            asked: self.kind_of(asked)
            for asked in singles
            if asked.answers and asked.labels is None
        }
        self.examples = {
            a: Example(kind, a.system, signals_of(a.exchange, a.answers[0], kind), a.correct[0])
            for a, kind in kinds.items()
            if kind in CHECKED_KINDS
        }
        _require_enough(
            np.array([each.correct for each in self.examples.values()], bool), len(singles)
        )
        self._predictors = [self.predictors(without=fold) for fold in range(_FOLDS)]

    def predictors(self, without: int | None = None) -> dict[tuple[Kind, bool], Predictor]:
        """By kind, and by whether the model thought. Thinking changes what its tokens mean."""
        fitted: dict[tuple[Kind, bool], Predictor] = {}
        for thought in THOUGHT_OR_NOT:
            seen = [
                example
                for asked, example in self.examples.items()
                if asked.thought == thought and _fold(asked) != without
            ]
            if len({example.correct for example in seen}) > 1:
                fitted |= {(kind, thought): each for kind, each in fit_predictors(seen).items()}
        return fitted

    def recogniser(self, without: int | None = None) -> Recogniser:
        seen = [asked for asked in self._teaching if _fold(asked) != without]
        return Recogniser(
            fit_probes([a.state for a in seen], [a.question.label for a in seen]), _FLOOR
        )

    def kind_of(self, asked: Asked) -> Kind:
        recogniser = self._recognisers[_fold(asked)]
        return recognise(recogniser, asked.exchange, asked.state, asked.answers)

    def predictor(self, asked: Asked, kind: Kind, thought: bool) -> Predictor | None:
        return self._predictors[_fold(asked)].get((kind, thought))

    def held_out(self) -> Iterator[HeldOut]:
        for asked, (kind, _, signals, _) in self.examples.items():
            facts = self.predictor(asked, "facts", thought=False)
            highest = ceiling(facts, asked.exchange, asked.answers[0], kind)
            if (predictor := self.predictor(asked, kind, asked.thought)) and highest is not None:
                yield HeldOut(
                    asked, kind, min(float(sigmoid(predictor.log_odds(signals))), highest)
                )


def _fold(asked: Asked) -> int:
    return int(digest(asked.question.subject), 16) % _FOLDS


def _require_enough(correct: Labels, asked: int) -> None:
    # Some slack, so that the fewest questions that are accepted can be enough.
    if len(correct) < 0.8 * FEWEST_QUESTIONS:
        raise NoProfileError(
            f"No profile: only {len(correct)} of the {asked} answers can be rated. The others were "
            "declined, cut off, repeats or of a kind that is never checked. Add questions, or "
            "raise --max-tokens."
        )
    if min(correct.sum(), (~correct).sum()) < FEWEST_RIGHT_AND_WRONG:
        kind, harder = ("right", "harder") if correct.mean() > 0.5 else ("wrong", "easier")
        raise NoProfileError(
            f"No profile: nearly all answers were {kind} ({correct.sum()} of {len(correct)} "
            f"right), and it takes {FEWEST_RIGHT_AND_WRONG} of each to tell them apart. Add "
            f"{harder} questions, and check the file's answers."
        )
