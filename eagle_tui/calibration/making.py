"""A profile from graded answers, or the reason why they support none."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from eagle_tui.calibration.checking import check_kind, check_of
from eagle_tui.calibration.easy_facts import allow_for_easy_facts
from eagle_tui.calibration.examples import Asked, temperatures_for
from eagle_tui.calibration.folds import Folds, HeldOut
from eagle_tui.calibration.rerolls import try_rerolls
from eagle_tui.calibration.self_rating import try_self_rating
from eagle_tui.calibration.single_facts import fit_single_facts
from eagle_tui.calibration.sizes import NoProfileError
from eagle_tui.confidence.bands import band_records
from eagle_tui.confidence.eagle import best_ranking_k
from eagle_tui.confidence.linear import Vector
from eagle_tui.confidence.metrics import Labels
from eagle_tui.confidence.profile import FORMAT_VERSION, Profile
from eagle_tui.confidence.profile_parts import Check, Setup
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
) -> Profile:
    """Each answer is checked by models fitted without it; the profile's are fitted on all.

    `prompts` only teach it the kinds. `k` is kept if too few answers have a self-rating.
    """
    # A repeated question would count twice, so its last answer stands.
    latest = {(asked.hash, asked.question.given, asked.thought): asked for asked in singles}
    singles = [latest[key] for key in sorted(latest)]
    folds = Folds(singles, prompts)
    held_out, predictors = list(folds.held_out()), folds.predictors()
    pooled, parts = band_records(*_columns(held_out)), {}
    for part, predictor in predictors.items():
        probabilities, correct = _columns([each for each in held_out if each.part == part])
        if len(set(correct)) > 1:
            parts[part] = check_kind(part[0], predictor, probabilities, correct, pooled)
    shown = [
        each._replace(probability=float(np.clip(each.probability, *parts[each.part].bounds)))
        for each in held_out
        if each.part in parts and not parts[each.part].failure
    ]
    check = check_of(*_columns(shown or held_out))
    if not shown:
        _require_uninformative(check)

    coolest, temperature = temperatures_for([each.asked for each in held_out])
    alike: dict[tuple[float, bool], list[Asked]] = {}
    for group in groups:
        if len(group.answers) > 1:
            alike.setdefault((group.temperature, group.thought), []).append(group)
    tried = [try_rerolls(alike[key], folds) for key in sorted(alike)]
    trials = sorted(filter(None, tried), key=lambda trial: -trial.winners_right)
    rerolls = [trial.rerolls for trial in trials if trial.rerolls.kinds]
    hottest = max([temperature, *(t.rerolls.temperature for t in trials if t.true_by_themselves)])
    profile = Profile(
        version=FORMAT_VERSION,
        model=model,
        setup=setup.with_any_prompts,
        check=check,
        temperatures=(coolest, hottest),
        k=_best_k(singles) or k,
        recogniser=folds.recogniser(),
        kinds={kind: each for (kind, thought), each in parts.items() if not thought},
        after_thinking={kind: each for (kind, thought), each in parts.items() if thought},
        rerolls=rerolls[0] if rerolls else None,
        other_rerolls=tuple(rerolls[1:]),
        questions=tuple(sorted({asked.hash for asked in (*singles, *groups)})),
        single_facts=fit_single_facts(singles),
    )
    if profile.passed("facts") and (rated := try_self_rating(folds.examples)):
        profile = replace(profile, self_rated_facts=rated, k=rated.k)
    return allow_for_easy_facts(profile, singles)


def _columns(answers: Sequence[HeldOut]) -> tuple[Vector, Labels]:
    correct = np.array([each.asked.correct[0] for each in answers], bool)
    return np.array([each.probability for each in answers]), correct


def _best_k(singles: Sequence[Asked]) -> int | None:
    rated = [
        (rating, asked.correct[0])
        for asked in singles
        if asked.answers
        and asked.labels is None
        and isinstance(rating := asked.answers[0].rating, SelfRating)
    ]
    correct = np.array([right for _, right in rated], bool)
    if len(rated) < _FEWEST_FOR_K or len(set(correct)) < 2:
        return None
    return best_ranking_k([rating for rating, _ in rated], correct)


def _require_uninformative(check: Check) -> None:
    """From few answers the fit may learn nothing, although there is something to learn."""
    if check.auroc.high >= _UNINFORMATIVE_AUROC or check.answers < _FEWEST_TO_GIVE_UP:
        raise NoProfileError(
            f"No profile: no kind of answer passed its check, and {check.answers} answers are too "
            f"few to say whether one would (AUROC {check.auroc.low:.2f} to {check.auroc.high:.2f}, "
            f"ECE {check.ece:.2f}). Calibrate on more questions."
        )
