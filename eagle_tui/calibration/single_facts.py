"""Fitting and checking the part of a profile that rates each fact within an answer."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from eagle_tui.calibration.checking import check_kind
from eagle_tui.calibration.examples import Asked
from eagle_tui.calibration.fitting import fit_plain_predictor
from eagle_tui.calibration.sizes import FEWEST_OF_A_KIND
from eagle_tui.claims.spans import find_spans
from eagle_tui.confidence.bands import band_records
from eagle_tui.confidence.fact_signals import fact_signals
from eagle_tui.confidence.linear import sigmoid
from eagle_tui.confidence.profile import CheckedKind
from eagle_tui.confidence.signals import Signals
from eagle_tui.digest import digest

_FOLDS = 5


class LabelledFact(NamedTuple):
    subject: str
    attribute: str
    signals: Signals
    correct: bool


def labelled_facts(asked: Asked) -> Iterator[LabelledFact]:
    for answer in asked.answers[:1] if asked.labels and not asked.thought else ():
        spans = find_spans(answer.answer, asked.exchange.words_of_user)
        measured = list(zip(spans, fact_signals(answer, spans), strict=True))
        for label in asked.labels or ():
            if signals := next((s for span, s in measured if label.overlaps(*span[:2])), None):
                yield LabelledFact(asked.question.subject, label.attribute, signals, label.correct)


def fit_single_facts(singles: Sequence[Asked]) -> CheckedKind | None:
    """Each fact is checked by a fit that never saw its attribute, if there are enough."""
    facts = [fact for asked in singles for fact in labelled_facts(asked)]
    attributes = sorted({fact.attribute for fact in facts})
    places = [
        attributes.index(fact.attribute)
        if len(attributes) >= _FOLDS
        else int(digest(fact.subject), 16)
        for fact in facts
    ]
    folds = np.array([place % _FOLDS for place in places])
    signals, correct = np.array([f.signals for f in facts]), np.array([f.correct for f in facts])
    if len(facts) < FEWEST_OF_A_KIND or any(
        len(set(correct[folds != fold])) < 2 for fold in range(_FOLDS)
    ):
        return None
    held_out = np.empty(len(facts))
    for held in (folds == fold for fold in range(_FOLDS)):
        predictor = fit_plain_predictor(list(signals[~held]), correct[~held])
        held_out[held] = sigmoid([predictor.log_odds(each) for each in signals[held]])
    predictor = fit_plain_predictor(list(signals), correct)
    return check_kind("facts", predictor, held_out, correct, band_records(held_out, correct))
