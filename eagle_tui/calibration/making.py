"""A profile from graded answers, or the reason why they support none."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from msgspec import UNSET

from eagle_tui.calibration.easy_facts import allow_for_easy_facts
from eagle_tui.calibration.examples import (
    FEWEST_QUESTIONS,
    FEWEST_RIGHT_AND_WRONG,
    Asked,
    NoProfileError,
    latest,
    temperatures_for,
)
from eagle_tui.calibration.facts import fit_single_facts, try_self_rating
from eagle_tui.calibration.folds import Folds, Tellers, columns
from eagle_tui.calibration.probing import ProbedFolds, with_states
from eagle_tui.calibration.rerolls import try_rerolls
from eagle_tui.calibration.validating import validation_of
from eagle_tui.confidence.bands import Validation
from eagle_tui.confidence.eagle import best_ranking_k, eagle_score
from eagle_tui.confidence.metrics import Labels, auroc, estimate
from eagle_tui.confidence.profiles.by_kind import FORMAT_VERSION, KindProfile
from eagle_tui.confidence.profiles.protocol import Setup
from eagle_tui.messages import SelfRating

_FEWEST_TO_GIVE_UP, _UNINFORMATIVE_AUROC = 250, 0.65
_FEWEST_FOR_K = 50


def make_profile(
    model: str,
    setup: Setup,
    singles: Sequence[Asked],
    groups: Sequence[Asked],
    prompts: Sequence[Asked],
    k: int | None = None,
) -> KindProfile:
    """Each answer is validated by models fitted without it; the profile's are fitted on all.

    `prompts` only teach it the kinds. `k` is kept if too few answers have a self-rating.
    """
    singles = latest(singles)
    tellers = Tellers([*singles, *prompts])
    folds = Folds(singles, tellers.kind_of)
    _require_enough(np.array([e.correct for e in folds.examples.values()], bool), len(singles))
    held_out = list(folds.held_out())
    parts = folds.records(held_out)
    shown = [
        each._replace(probability=float(np.clip(each.probability, *parts[each.part].bounds)))
        for each in held_out
        if each.part in parts and not parts[each.part].failure
    ]
    validation = validation_of(*columns(shown or held_out))
    if not shown:
        _require_uninformative(validation)

    coolest, temperature = temperatures_for([each.asked for each in held_out])
    trials = try_rerolls(groups, folds)
    hottest = max([temperature, *(t.rerolls.temperature for t in trials if t.true_by_themselves)])
    profile = KindProfile(
        version=FORMAT_VERSION,
        model=model,
        setup=setup.with_any_prompts,
        check=validation,
        temperatures=(coolest, hottest),
        k=_best_k(singles) or k,
        recogniser=tellers.whole,
        kinds={kind: each for (kind, thought), each in parts.items() if not thought},
        after_thinking={kind: each for (kind, thought), each in parts.items() if thought},
        rerolls=None,
        questions=tuple(sorted({asked.hash for asked in (*singles, *groups)})),
        single_facts=fit_single_facts(singles),
    ).with_rerolls([trial.rerolls for trial in trials])
    if profile.passed("facts") and (rated := try_self_rating(folds.examples)):
        profile = replace(profile, self_rated_facts=rated, k=rated.k)
    if shown and (usable := with_states(singles)):
        probing = ProbedFolds(usable, tellers.kind_of, folds.predictor)
        if probing.gains:
            profile = with_probed_records(profile, probing, groups)
    return allow_for_easy_facts(with_rating_auroc(profile, singles), singles)


def with_probed_records(
    profile: KindProfile, folds: ProbedFolds, groups: Sequence[Asked]
) -> KindProfile:
    rerolls = [replace(trial.rerolls, probed=True) for trial in try_rerolls(groups, folds)]
    return replace(profile, probed=folds.probed).with_rerolls(rerolls)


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


def with_rating_auroc(profile: KindProfile, singles: Sequence[Asked]) -> KindProfile:
    ratings, correct = _self_rated(singles)
    if not (ratings and profile.k):
        return profile
    scores = [eagle_score(each.layer_logits, profile.k, each.maximum, "").score for each in ratings]
    return replace(profile, rating_auroc=estimate(auroc, np.array(scores), correct) or UNSET)


def _best_k(singles: Sequence[Asked]) -> int | None:
    ratings, correct = _self_rated(singles)
    return best_ranking_k(ratings, correct) if ratings else None


def _self_rated(singles: Sequence[Asked]) -> tuple[list[SelfRating], Labels]:
    """No ratings, if they are too few to go by."""
    rated = [
        (rating, asked.correct[0])
        for asked in singles
        if asked.answers
        and asked.labels is None
        and isinstance(rating := asked.answers[0].rating, SelfRating)
    ]
    correct = np.array([right for _, right in rated], bool)
    are_enough = len(rated) >= _FEWEST_FOR_K and len(set(correct)) > 1
    return [rating for rating, _ in rated] * are_enough, correct


def _require_uninformative(validation: Validation) -> None:
    """From few answers the fit may learn nothing, although there is something to learn."""
    answers, ranking = validation.answers, validation.auroc
    if ranking.high >= _UNINFORMATIVE_AUROC or answers < _FEWEST_TO_GIVE_UP:
        raise NoProfileError(
            f"No profile: no kind of answer passed its check, and {answers} answers are too "
            f"few to say whether one would (AUROC {ranking.low:.2f} to {ranking.high:.2f}, "
            f"ECE {validation.ece:.2f}). Calibrate on more questions."
        )
