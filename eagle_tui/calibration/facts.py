"""Two further records for facts: of each one within an answer, and with the self-rating."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from eagle_tui.calibration.examples import Asked
from eagle_tui.calibration.fitting import Example, fit_plain_predictor, log_loss
from eagle_tui.calibration.folds import FOLDS, fold_of_subject
from eagle_tui.calibration.validating import FEWEST_OF_A_KIND, validate_kind
from eagle_tui.claims.spans import find_spans
from eagle_tui.confidence.bands import ValidatedKind, band_records
from eagle_tui.confidence.eagle import best_ranking_k
from eagle_tui.confidence.linear import Signals, Vector, sigmoid
from eagle_tui.confidence.metrics import Labels
from eagle_tui.confidence.profiles.by_kind import SelfRatedFacts
from eagle_tui.confidence.signals.answers import RATING_SIGNAL, rating_log_odds
from eagle_tui.confidence.signals.facts import fact_signals
from eagle_tui.messages import SelfRating

_SPREAD = 0.5
# In total log-likelihood. It is more than for other signals, since k is picked on the same answers
# and the meter then has to wait for the scoring turn.
_LEAST_GAIN = 4.0
_FEWEST_SELF_RATED_FACTS = 200  # to try that score as a signal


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


def fit_single_facts(singles: Sequence[Asked]) -> ValidatedKind | None:
    """Each fact is validated by a fit that never saw its attribute, if there are enough."""
    facts = [fact for asked in singles for fact in labelled_facts(asked)]
    attributes = sorted({fact.attribute for fact in facts})
    places = [
        attributes.index(fact.attribute)
        if len(attributes) >= FOLDS
        else fold_of_subject(fact.subject)
        for fact in facts
    ]
    folds = np.array([place % FOLDS for place in places])
    signals, correct = [fact.signals for fact in facts], np.array([fact.correct for fact in facts])
    return validated_across(signals, correct, folds)


def validated_across(
    signals: Sequence[Signals], correct: Labels, folds: Vector, spread: float = _SPREAD
) -> ValidatedKind | None:
    """On all of their signals. None if they are too few."""
    if len(signals) < FEWEST_OF_A_KIND or not _can_be_held_out(correct, folds):
        return None
    return _validated(signals, correct, _held_out(signals, correct, folds, spread), spread)


def try_self_rating(examples: Mapping[Asked, Example]) -> SelfRatedFacts | None:
    """None unless it gains under system prompts that were left out, and passes validation."""
    rated = {
        asked: rating
        for asked, example in examples.items()
        if example.kind == "facts"
        and not asked.thought
        and isinstance(rating := asked.answers[0].rating, SelfRating)
    }
    facts, ratings = [examples[asked] for asked in rated], list(rated.values())
    systems = sorted({fact.system for fact in facts})
    folds = np.array([systems.index(fact.system) % FOLDS for fact in facts])
    correct = np.array([fact.correct for fact in facts], bool)
    if len(facts) < _FEWEST_SELF_RATED_FACTS or not _can_be_held_out(correct, folds):
        return None

    k = best_ranking_k(ratings, correct)
    without = [fact.signals for fact in facts]
    with_it = [
        each | {RATING_SIGNAL: rating_log_odds(rating, k)}
        for each, rating in zip(without, ratings, strict=True)
    ]
    before, after = (_held_out(signals, correct, folds) for signals in (without, with_it))
    if log_loss(before, correct) - log_loss(after, correct) < _LEAST_GAIN:
        return None
    if (record := _validated(with_it, correct, after)).failure:
        return None
    hottest = next(iter(rated)).temperature
    return SelfRatedFacts(ratings[0].prompt, ratings[0].maximum, k, hottest, record)


def _can_be_held_out(correct: Labels, folds: Vector) -> bool:
    return all(len(set(correct[folds != fold])) > 1 for fold in set(folds))


def _validated(
    signals: Sequence[Signals], correct: Labels, held_out: Vector, spread: float = _SPREAD
) -> ValidatedKind:
    predictor, claimed = fit_plain_predictor(signals, correct, spread), sigmoid(held_out)
    return validate_kind("facts", predictor, claimed, correct, band_records(claimed, correct))


def _held_out(
    signals: Sequence[Signals], correct: Labels, folds: Vector, spread: float = _SPREAD
) -> Vector:
    rows, log_odds = np.array(signals), np.empty(len(correct))
    for held in (folds == fold for fold in set(folds)):
        predictor = fit_plain_predictor(list(rows[~held]), correct[~held], spread)
        log_odds[held] = [predictor.log_odds(each) for each in rows[held]]
    return log_odds
