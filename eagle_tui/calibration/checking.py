"""A profile from graded answers, or the reason why they support none."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from eagle_tui.calibration.examples import Asked
from eagle_tui.calibration.sizes import (
    FEWEST_GROUPS,
    FEWEST_QUESTIONS,
    FEWEST_WORD_PROBLEMS,
)
from eagle_tui.confidence.bands import EDGES, NAMES, band_records
from eagle_tui.confidence.metrics import Labels, auroc, brier, chance_ece, ece, estimate
from eagle_tui.confidence.predictor import Vector, sigmoid
from eagle_tui.confidence.profile import FORMAT_VERSION, Check, Profile, Setup
from eagle_tui.errors import EagleError

_FEWEST_OF_EACH = 20
_FOLDS = 5
# The AUROC's whole 95% interval must lie above the first to pass, or below the second to give up.
_INFORMATIVE, _UNINFORMATIVE = 0.55, 0.65
_FEWEST_TO_GIVE_UP = 250
_TRUE_ENOUGH_ECE = 0.05
_USUAL_SHARE = 0.05
_TEMPERATURE_SLACK = 0.3
_JUST_BELOW = 1e-3


class NoProfileError(EagleError):
    """The answers support no profile."""


def make_profile(
    model: str,
    setup: Setup,
    maximum: int,
    singles: Sequence[Asked],
    groups: Sequence[Asked],
    uncovered: Sequence[ArrayLike],
) -> Profile:
    """Each answer is checked by a predictor fitted without it; the profile's is fitted on all."""
    # scikit-learn takes a second to import, and the chat loads this module to offer calibration.
    from eagle_tui.calibration.fitting import fit_predictor, fit_rerolls, fit_scope

    hashes = tuple(sorted({asked.question for asked in (*singles, *groups)}))
    # A repeated question would be checked by a fit that has seen it, so its last answer stands.
    rated = sorted(
        {a.question: a for a in singles if a.examples}.values(), key=lambda a: a.question
    )
    examples = [asked.examples[0] for asked in rated]
    correct = np.array([example.correct for example in examples], bool)
    _require_enough(correct, len(singles))
    groups = [group for group in groups if len(group.examples) > 1]

    # Dealt out in turn, the wrong ones first, so that every fold has both kinds.
    order = np.argsort(correct, kind="stable")
    fold_of = {rated[index].question: place % _FOLDS for place, index in enumerate(order)}
    predictors = [
        fit_predictor([a.examples[0] for a in rated if fold_of[a.question] != fold], maximum)
        for fold in range(_FOLDS)
    ]

    def held_out(asked: Asked) -> Vector:
        predictor = predictors[fold_of.get(asked.question, 0)]
        return np.array([predictor.log_odds(example.evidence) for example in asked.examples])

    probabilities = sigmoid(np.concatenate([held_out(asked) for asked in rated]))
    informative = _is_informative(probabilities, correct)
    bounds = _supported_bounds(probabilities, correct) if informative else (0.0, 1.0)
    claimed = probabilities.clip(*bounds)
    check = _check(claimed, correct)
    if informative and not _is_true(claimed, correct):
        raise NoProfileError(
            f"No profile: on held-out questions its probabilities were off by {check.ece:.0%} on "
            "average. Calibrate on more questions."
        )

    temperature = rated[0].temperature
    rerolls, hottest = None, temperature
    samples_right = np.array([e.correct for group in groups for e in group.examples], bool)
    if len(groups) >= FEWEST_GROUPS and _fewest_of_a_kind(samples_right) >= _FEWEST_OF_EACH:
        log_odds = [held_out(group) for group in groups]
        rerolls = fit_rerolls(groups, log_odds)
        if _is_true(sigmoid(np.concatenate(log_odds)), samples_right):
            hottest = max(temperature, rerolls.temperature)
    thinks = np.array([example.thinks for example in examples])
    worked = np.array([example.word_problem for example in examples])
    enough_worked = int(worked.sum()) >= FEWEST_WORD_PROBLEMS
    return Profile(
        version=FORMAT_VERSION,
        model=model,
        setup=setup,
        informative=informative,
        check=check,
        temperatures=(max(0.0, temperature - _TEMPERATURE_SLACK), hottest),
        thinking=tuple(mode for mode in (False, True) if (thinks == mode).mean() >= _USUAL_SHARE),
        word_problems=enough_worked and _is_true(claimed[worked], correct[worked]),
        bounds=bounds,
        predictor=fit_predictor(examples, maximum),
        scope=fit_scope([example.evidence.probed["question"] for example in examples], uncovered),
        rerolls=rerolls,
        questions=hashes,
    )


def _fewest_of_a_kind(correct: Labels) -> int:
    return int(min(correct.sum(), (~correct).sum()))


def _require_enough(correct: Labels, asked: int) -> None:
    # Some slack, so that the fewest questions that are accepted can be enough.
    if len(correct) < 0.8 * FEWEST_QUESTIONS:
        raise NoProfileError(
            f"No profile: only {len(correct)} of the {asked} answers can be rated. The others were "
            "declined, cut off or repeats. Add questions, or raise --max-tokens."
        )
    if _fewest_of_a_kind(correct) < _FEWEST_OF_EACH:
        kind, harder = ("right", "harder") if correct.mean() > 0.5 else ("wrong", "easier")
        raise NoProfileError(
            f"No profile: nearly all answers were {kind} ({correct.sum()} of {len(correct)} "
            f"right), and it takes {_FEWEST_OF_EACH} of each kind to tell them apart. Add "
            f"{harder} questions, and check the file's answers."
        )


def _is_informative(probabilities: Vector, correct: Labels) -> bool:
    ranking = estimate(auroc, probabilities, correct)
    assert ranking is not None
    if ranking.low > _INFORMATIVE and brier(probabilities, correct) < correct.var():
        return True
    # From few answers the fit may learn nothing, although there is something to learn.
    if ranking.high < _UNINFORMATIVE and len(correct) >= _FEWEST_TO_GIVE_UP:
        return False
    raise NoProfileError(
        f"No profile: {len(correct)} answers are too few to say whether a meter would work for "
        f"this model (AUROC {ranking.low:.2f} to {ranking.high:.2f}). Calibrate on more questions."
    )


def _is_true(probabilities: Vector, correct: Labels) -> bool:
    return ece(probabilities, correct) <= max(_TRUE_ENOUGH_ECE, chance_ece(probabilities))


def _supported_bounds(probabilities: Vector, correct: Labels) -> tuple[float, float]:
    """An outer band that the answers do not support is merged into the next one inwards."""
    lowest, highest = 0, len(NAMES) - 1
    while lowest <= highest:
        bounds = EDGES[lowest], EDGES[highest + 1] - _JUST_BELOW
        bands = band_records(probabilities.clip(*bounds), correct)
        if not bands[highest].supports(highest):
            highest -= 1
        elif not bands[lowest].supports(lowest):
            lowest += 1
        else:
            return bounds
    raise NoProfileError(
        "No profile: the held-out answers support none of the meter's words. Calibrate on more "
        "questions."
    )


def _check(probabilities: Vector, correct: Labels) -> Check:
    ranking = estimate(auroc, probabilities, correct)
    assert ranking is not None
    return Check(
        answers=len(correct),
        right=int(correct.sum()),
        auroc=ranking,
        ece=ece(probabilities, correct),
        brier=brier(probabilities, correct),
        bands=band_records(probabilities, correct),
    )
