"""What held-out answers allow the meter to say of a kind."""

import numpy as np

from eagle_tui.confidence.bands import (
    EDGES,
    LIKELY_FROM,
    NAMES,
    BandRecord,
    ValidatedKind,
    Validation,
    band_records,
)
from eagle_tui.confidence.kinds import Kind
from eagle_tui.confidence.linear import Predictor, Vector
from eagle_tui.confidence.metrics import Labels, auroc, brier, chance_ece, ece, estimate
from eagle_tui.confidence.profiles.probed import MOST_FOR_A_FICTION

_TRUE_ENOUGH_ECE = 0.05
_FEWEST_IN_AN_OUTER_BAND = 10
_STANDARD_ERRORS = 2.0
_JUST_BELOW = 1e-3
_MOST_FICTIONS_LIKELY = 0.05
FEWEST_OF_A_KIND = 50
FEWEST_RIGHT_OR_WRONG = 8  # of one kind


def validation_of(probabilities: Vector, correct: Labels) -> Validation:
    ranking = estimate(auroc, probabilities, correct)
    assert ranking is not None
    return Validation(
        answers=len(correct),
        right=int(correct.sum()),
        auroc=ranking,
        ece=ece(probabilities, correct),
        brier=brier(probabilities, correct),
        bands=band_records(probabilities, correct),
    )


def is_true(probabilities: Vector, correct: Labels) -> bool:
    return ece(probabilities, correct) <= max(_TRUE_ENOUGH_ECE, chance_ece(probabilities))


def validate_kind(
    kind: Kind,
    predictor: Predictor,
    probabilities: Vector,
    correct: Labels,
    pooled: tuple[BandRecord, ...],
) -> ValidatedKind:
    """`pooled` is the record of all kinds together, since one alone has few answers in a band."""
    supported = _supported(probabilities, correct, pooled)
    return validate_kind_within(kind, predictor, probabilities, correct, *supported)


def validate_kind_within(
    kind: Kind,
    predictor: Predictor,
    probabilities: Vector,
    correct: Labels,
    bounds: tuple[float, float],
    bands: tuple[int, ...],
) -> ValidatedKind:
    claimed = probabilities.clip(*bounds)
    validation, failure = validation_of(claimed, correct), None
    if validation.answers < FEWEST_OF_A_KIND:
        failure = f"it takes {FEWEST_OF_A_KIND} answers"
    elif min(validation.right, validation.answers - validation.right) < FEWEST_RIGHT_OR_WRONG:
        failure = f"nearly all were {'right' if correct.mean() > 0.5 else 'wrong'}"
    elif validation.auroc.low <= 0.5 or validation.brier >= correct.var():
        failure = "it did not tell right from wrong"
    elif not bands or not is_true(claimed, correct):
        failure = "its frequencies were not true"
    elif kind == "premises" and not _exposes(claimed[~correct]):
        failure = "false premises were rated too high"
    return ValidatedKind(predictor, validation, failure, bounds, bands)


def _exposes(wrong: Vector) -> bool:
    """A frequency that is true on average would rest on the share of false premises in the fit."""
    likely = (wrong >= LIKELY_FROM).mean()
    return bool(wrong.mean() < MOST_FOR_A_FICTION and likely <= _MOST_FICTIONS_LIKELY)


def _supported(
    probabilities: Vector, correct: Labels, pooled: tuple[BandRecord, ...]
) -> tuple[tuple[float, float], tuple[int, ...]]:
    """An outer band that the answers do not support is merged into the next one inwards."""
    lowest, highest = 0, len(NAMES) - 1
    while lowest <= highest:
        bounds = bounds_of(lowest, highest)
        own = band_records(probabilities.clip(*bounds), correct)
        bands = [
            band
            for band in range(lowest, highest + 1)
            if (
                own[band].supports(band)
                or (pooled[band].supports(band) and not contradicts(own[band], band))
            )
            and (lowest < band < highest or own[band].answers >= _FEWEST_IN_AN_OUTER_BAND)
        ]
        if highest not in bands:
            highest -= 1
        elif lowest not in bands:
            lowest += 1
        else:
            return bounds, tuple(bands)
    return (0.0, 1.0), ()


def bounds_of(lowest: int, highest: int) -> tuple[float, float]:
    """The probabilities that lie in these bands, or between them."""
    return EDGES[lowest], EDGES[highest + 1] - _JUST_BELOW


def contradicts(record: BandRecord, band: int) -> bool:
    """Whether the share that was right lies further outside the band than chance explains."""
    if not record.answers:
        return False
    share = record.right / record.answers
    nearest = float(np.clip(share, EDGES[band], EDGES[band + 1]))
    error = (nearest * (1 - nearest) / record.answers) ** 0.5
    return bool(abs(share - nearest) > _STANDARD_ERRORS * error)
