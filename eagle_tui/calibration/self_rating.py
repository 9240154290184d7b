"""Trying the EAGLE score as a signal for plain facts."""

from collections.abc import Mapping, Sequence

import numpy as np

from eagle_tui.calibration.checking import check_kind
from eagle_tui.calibration.examples import Asked
from eagle_tui.calibration.fitting import Example, fit_plain_predictor
from eagle_tui.calibration.sizes import FEWEST_SELF_RATED_FACTS
from eagle_tui.confidence.bands import band_records
from eagle_tui.confidence.eagle import best_ranking_k
from eagle_tui.confidence.linear import Vector, sigmoid
from eagle_tui.confidence.metrics import Labels
from eagle_tui.confidence.profile import SelfRatedFacts
from eagle_tui.confidence.signals import RATING_SIGNAL, Signals, rating_log_odds
from eagle_tui.messages import SelfRating

_FOLDS = 5
# In total log-likelihood. It is more than for other signals, since k is picked on the same answers
# and the meter then has to wait for the scoring turn.
_LEAST_GAIN = 4.0


def try_self_rating(examples: Mapping[Asked, Example]) -> SelfRatedFacts | None:
    """None unless it gains under system prompts that were left out, and passes the check."""
    rated = {
        asked: rating
        for asked, example in examples.items()
        if example.kind == "facts"
        and not asked.thought
        and isinstance(rating := asked.answers[0].rating, SelfRating)
    }
    facts, ratings = [examples[asked] for asked in rated], list(rated.values())
    systems = sorted({fact.system for fact in facts})
    folds = np.array([systems.index(fact.system) % _FOLDS for fact in facts])
    correct = np.array([fact.correct for fact in facts], bool)
    if len(facts) < FEWEST_SELF_RATED_FACTS or any(
        len(set(correct[folds != fold])) < 2 for fold in set(folds)
    ):
        return None

    k = best_ranking_k(ratings, correct)
    without = [fact.signals for fact in facts]
    with_it = [
        each | {RATING_SIGNAL: rating_log_odds(rating, k)}
        for each, rating in zip(without, ratings, strict=True)
    ]
    before, after = (_held_out(signals, correct, folds) for signals in (without, with_it))
    if _log_likelihood(after, correct) - _log_likelihood(before, correct) < _LEAST_GAIN:
        return None
    predictor, claimed = fit_plain_predictor(with_it, correct), sigmoid(after)
    checked = check_kind("facts", predictor, claimed, correct, band_records(claimed, correct))
    if checked.failure:
        return None
    hottest = next(iter(rated)).temperature
    return SelfRatedFacts(ratings[0].prompt, ratings[0].maximum, k, hottest, checked)


def _held_out(signals: Sequence[Signals], correct: Labels, folds: Vector) -> Vector:
    rows, log_odds = np.array(signals), np.empty(len(correct))
    for held in (folds == fold for fold in set(folds)):
        predictor = fit_plain_predictor(list(rows[~held]), correct[~held])
        log_odds[held] = [predictor.log_odds(each) for each in rows[held]]
    return log_odds


def _log_likelihood(log_odds: Vector, correct: Labels) -> float:
    return -float(np.logaddexp(0, np.where(correct, -log_odds, log_odds)).sum())
