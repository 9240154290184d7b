"""A profile for plain facts from about a hundred answers.

So few cannot teach which signals matter. They only move and tilt the shared base. Kinds are
told by words alone.
"""

from collections.abc import Sequence

import numpy as np
from scipy.stats import beta

from eagle_tui.calibration.easy_facts import allow_for_easy_facts
from eagle_tui.calibration.examples import Asked, NoProfileError, temperatures_for
from eagle_tui.calibration.folds import FOLDS
from eagle_tui.calibration.validating import (
    FEWEST_OF_A_KIND,
    FEWEST_RIGHT_OR_WRONG,
    bounds_of,
    contradicts,
    validate_kind_within,
)
from eagle_tui.confidence.bands import EDGES, NAMES, ValidatedKind, band_records
from eagle_tui.confidence.kinds import KindTeller
from eagle_tui.confidence.linear import Predictor, Vector, Weight, sigmoid
from eagle_tui.confidence.metrics import Labels
from eagle_tui.confidence.profiles.by_kind import FORMAT_VERSION, KindProfile
from eagle_tui.confidence.profiles.protocol import Setup
from eagle_tui.confidence.signals.answers import BASE, signals_of

# The prior: an intercept and a slope for the base, and their standard deviations.
_PRIOR, _PRIOR_SPREAD = np.array([0.0, 1.0]), np.array([1.0, 0.3])
_NEWTON_STEPS = 20
QUICK_TELLER = KindTeller({}, floor=0.6, word_share=1)
_DOUBT, _SLACK = 0.05, 0.1
_MOST_CLAIMED = 0.94  # so few answers cannot support "over 9 in 10"


def make_quick_profile(model: str, setup: Setup, singles: Sequence[Asked]) -> KindProfile:
    rated = sorted((asked for asked in singles if asked.answers), key=lambda asked: asked.hash)
    # There are too few to split, so it is made for the way in which the model mostly answers.
    thought = 2 * sum(asked.thought for asked in rated) > len(rated)
    rated = [asked for asked in rated if asked.thought == thought]
    base = np.array([signals_of(a.exchange, a.answers[0], "facts")[BASE] for a in rated])
    record = adapt_base(base, np.array([asked.correct[0] for asked in rated], bool))
    if record.failure:
        raise NoProfileError(
            f"No profile: on {len(rated)} answers, {record.failure}. `eagle calibrate` without "
            "--quick asks more questions."
        )
    profile = KindProfile(
        version=FORMAT_VERSION,
        model=model,
        setup=setup.with_any_prompts,
        check=record.check,
        temperatures=temperatures_for(rated),
        k=None,
        recogniser=QUICK_TELLER,
        kinds={} if thought else {"facts": record},
        after_thinking={"facts": record} if thought else {},
        rerolls=None,
        questions=tuple(sorted(asked.hash for asked in singles)),
    )
    return allow_for_easy_facts(profile, singles)


def adapt_base(base: Vector, correct: Labels) -> ValidatedKind:
    """Each answer is validated by a fit that never saw it."""
    right = int(correct.sum())
    if len(base) < FEWEST_OF_A_KIND or min(right, len(base) - right) < FEWEST_RIGHT_OR_WRONG:
        raise NoProfileError(
            f"No profile: {right} of the {len(base)} whole answers were right, and it takes "
            f"{FEWEST_OF_A_KIND}, with {FEWEST_RIGHT_OR_WRONG} right and as many wrong. "
            "`eagle calibrate` without --quick asks more questions."
        )
    folds, held_out = np.arange(len(base)) % FOLDS, np.empty(len(base))
    for held in (folds == fold for fold in range(FOLDS)):
        intercept, slope = _fit(base[~held], correct[~held])
        held_out[held] = sigmoid(intercept + slope * base[held])
    intercept, slope = _fit(base, correct).tolist()
    low, usual, high = float(base.min()), float(base.mean()), float(base.max())
    predictor = Predictor(intercept + slope * usual, (Weight(BASE, slope, low, usual, high),))
    return validate_kind_within("facts", predictor, held_out, correct, *_proven(held_out, correct))


def _fit(base: Vector, correct: Labels) -> Vector:
    """A logistic regression that stays at the prior unless the answers pull it away."""
    inputs, weights, precision = (
        np.column_stack([np.ones_like(base), base]),
        _PRIOR,
        _PRIOR_SPREAD**-2,
    )
    for _ in range(_NEWTON_STEPS):
        claimed = sigmoid(inputs @ weights)
        slope = inputs.T @ (correct - claimed) - precision * (weights - _PRIOR)
        # With the greatest curvature that an answer can have, no step overshoots.
        weights = weights + np.linalg.solve(inputs.T @ inputs / 4 + np.diag(precision), slope)
    return weights


def _proven(probabilities: Vector, correct: Labels) -> tuple[tuple[float, float], tuple[int, ...]]:
    """The outermost bands are those whose answers prove them, near enough, with 95% confidence.

    What lies beyond is shown as those. A band between them only must not be contradicted.
    """
    middle, last = NAMES.index("toss-up"), len(NAMES) - 1

    def least_share(hits: Labels) -> float:
        """Clopper and Pearson's bound."""
        return float(beta.ppf(_DOUBT, hits.sum(), (~hits).sum() + 1)) if hits.any() else 0.0

    low = [
        band
        for band in range(middle)
        if least_share(~correct[probabilities < EDGES[band + 1]]) >= 1 - EDGES[band + 1] - _SLACK
    ]
    high = [
        band
        for band in range(middle + 1, last + 1)
        if least_share(correct[probabilities >= EDGES[band]]) >= EDGES[band] - _SLACK
    ]
    lowest, highest = min(low, default=middle), max(high, default=middle)
    least, most = bounds_of(lowest, highest)
    bounds = least, min(most, _MOST_CLAIMED)
    records = band_records(probabilities.clip(*bounds), correct)
    return bounds, tuple(b for b in range(lowest, highest + 1) if not contradicts(records[b], b))
