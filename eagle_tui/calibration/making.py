"""A profile from graded answers, or the reason why they support none."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from eagle_tui.calibration.checking import check_kind, check_of, is_true
from eagle_tui.calibration.examples import Asked
from eagle_tui.calibration.fitting import Example, Sampled, fit_predictors, fit_probes, fit_rerolls
from eagle_tui.calibration.sizes import FEWEST_GROUPS, FEWEST_QUESTIONS, NoProfileError
from eagle_tui.confidence.agreement import agreeing_groups
from eagle_tui.confidence.bands import band_records
from eagle_tui.confidence.eagle import eagle_score
from eagle_tui.confidence.judging import ceiling, recognise
from eagle_tui.confidence.kinds import CHECKED_KINDS, Kind
from eagle_tui.confidence.linear import Vector, sigmoid
from eagle_tui.confidence.metrics import Labels, brier
from eagle_tui.confidence.profile import FORMAT_VERSION, Predictor, Profile, Recogniser
from eagle_tui.confidence.profile_parts import Check, Setup
from eagle_tui.confidence.signals import signals_of
from eagle_tui.confidence.voting import Rerolls, vote
from eagle_tui.digest import digest
from eagle_tui.messages import SelfRating

_FOLDS = 5
_FEWEST_OF_EACH = 20
_FEWEST_TO_GIVE_UP, _UNINFORMATIVE_AUROC = 250, 0.65
_FEWEST_FOR_K = 50
_FLOOR = 0.35
_USUAL_SHARE = 0.05
_TEMPERATURE_SLACK = 0.3
_FEWEST_SAMPLES = 3  # an automatic reroll may stop at these


class HeldOut(NamedTuple):
    """An answer as it was recognised and rated by models that never saw its subject."""

    asked: Asked
    kind: Kind
    probability: float


class Folds:
    """For each fold, the models that were fitted on the others."""

    def __init__(self, singles: Sequence[Asked], prompts: Sequence[Asked]) -> None:
        self._teaching = [each for each in (*singles, *prompts) if not each.question.given]
        self._recognisers = [self.recogniser(without=fold) for fold in range(_FOLDS)]
        kinds = {asked: self.kind_of(asked) for asked in singles if asked.answers}
        self.examples = {
            a: Example(kind, a.system, signals_of(a.exchange, a.answers[0], kind), a.correct[0])
            for a, kind in kinds.items()
            if kind in CHECKED_KINDS
        }
        _require_enough(
            np.array([each.correct for each in self.examples.values()], bool), len(singles)
        )
        self._predictors = [
            fit_predictors([each for a, each in self.examples.items() if _fold(a) != fold])
            for fold in range(_FOLDS)
        ]

    def recogniser(self, without: int | None = None) -> Recogniser:
        seen = [asked for asked in self._teaching if _fold(asked) != without]
        return Recogniser(
            fit_probes([a.state for a in seen], [a.question.label for a in seen]), _FLOOR
        )

    def kind_of(self, asked: Asked) -> Kind:
        recogniser = self._recognisers[_fold(asked)]
        return recognise(recogniser, asked.exchange, asked.state, asked.answers)

    def predictor(self, asked: Asked, kind: Kind) -> Predictor | None:
        return self._predictors[_fold(asked)].get(kind)

    def held_out(self) -> Iterator[HeldOut]:
        for asked, (kind, _, signals, _) in self.examples.items():
            highest = ceiling(
                self.predictor(asked, "facts"), asked.exchange, asked.answers[0], kind
            )
            if (predictor := self.predictor(asked, kind)) and highest is not None:
                yield HeldOut(
                    asked, kind, min(float(sigmoid(predictor.log_odds(signals))), highest)
                )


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
    latest = {(asked.hash, asked.question.given): asked for asked in singles}
    singles = [latest[key] for key in sorted(latest)]
    folds = Folds(singles, prompts)
    held_out, predictors = list(folds.held_out()), fit_predictors(list(folds.examples.values()))
    pooled, kinds = band_records(*_columns(held_out)), {}
    for kind in CHECKED_KINDS:
        probabilities, correct = _columns([each for each in held_out if each.kind == kind])
        if len(set(correct)) > 1:
            kinds[kind] = check_kind(kind, predictors[kind], probabilities, correct, pooled)
    shown = [
        each._replace(probability=float(np.clip(each.probability, *kinds[each.kind].bounds)))
        for each in held_out
        if each.kind in kinds and not kinds[each.kind].failure
    ]
    check = check_of(*_columns(shown or held_out))
    if not shown:
        _require_uninformative(check)

    temperature = singles[0].temperature
    rerolls, true_when_hot = _rerolls([group for group in groups if len(group.answers) > 1], folds)
    hottest = max(temperature, groups[0].temperature) if true_when_hot else temperature
    thinks = np.array([bool(each.asked.answers[0].thinking) for each in held_out])
    return Profile(
        version=FORMAT_VERSION,
        model=model,
        setup=setup.with_any_prompts,
        check=check,
        temperatures=(max(0.0, temperature - _TEMPERATURE_SLACK), hottest),
        thinking=tuple(mode for mode in (False, True) if (thinks == mode).mean() >= _USUAL_SHARE),
        k=_best_k(singles) or k,
        recogniser=folds.recogniser(),
        kinds=kinds,
        rerolls=rerolls,
        questions=tuple(sorted({asked.hash for asked in (*singles, *groups)})),
    )


def _fold(asked: Asked) -> int:
    return int(digest(asked.question.subject), 16) % _FOLDS


def _columns(answers: Sequence[HeldOut]) -> tuple[Vector, Labels]:
    correct = np.array([each.asked.correct[0] for each in answers], bool)
    return np.array([each.probability for each in answers]), correct


def _rerolls(groups: Sequence[Asked], folds: Folds) -> tuple[Rerolls | None, bool]:
    """Also whether the hot samples were rated truly, each by itself."""
    by_kind: dict[Kind, list[Sampled]] = {}
    beginnings = []
    for asked in groups:
        kind = folds.kind_of(asked)
        if predictor := folds.predictor(asked, kind):
            signals = (signals_of(asked.exchange, each, kind) for each in asked.answers)
            log_odds = np.array(list(map(predictor.log_odds, signals)))
            by_kind.setdefault(kind, []).append(_sampled(asked, log_odds))
            beginnings.append((kind, _sampled(asked, log_odds[:_FEWEST_SAMPLES])))
    by_kind = {kind: samples for kind, samples in by_kind.items() if len(samples) >= FEWEST_GROUPS}
    whole = [each for samples in by_kind.values() for each in samples]
    if not whole:
        return None, False
    hot_correct = np.concatenate([each.correct[1:] for each in whole])
    if min(hot_correct.sum(), (~hot_correct).sum()) < _FEWEST_OF_EACH:
        return None, False
    fusion, shift = fit_rerolls(whole + [each for kind, each in beginnings if kind in by_kind])
    unchecked = Rerolls(groups[0].temperature, fusion, shift, len(whole), ())

    def winners_are_true(samples: list[Sampled]) -> bool:
        claimed = [unchecked.probabilities(each.log_odds, each.groups).max() for each in samples]
        won = [each.correct[vote(each.log_odds, each.groups)] for each in samples]
        return is_true(np.array(claimed), np.array(won))

    kinds = tuple(kind for kind, samples in by_kind.items() if winners_are_true(samples))
    rerolls = Rerolls(unchecked.temperature, fusion, shift, len(whole), kinds) if kinds else None
    return rerolls, is_true(
        sigmoid(np.concatenate([each.log_odds[1:] for each in whole])), hot_correct
    )


def _sampled(asked: Asked, log_odds: Vector) -> Sampled:
    count = len(log_odds)
    groups = agreeing_groups(asked.exchange.asked, [each.answer for each in asked.answers[:count]])
    return Sampled(log_odds, groups, np.array(asked.correct[:count]))


def _best_k(singles: Sequence[Asked]) -> int | None:
    """By the Brier score: the k that ranks best can put every answer near the top score."""
    rated = [
        (rating, asked.correct[0])
        for asked in singles
        if asked.answers and isinstance(rating := asked.answers[0].rating, SelfRating)
    ]
    if len(rated) < _FEWEST_FOR_K:
        return None

    def error(k: int) -> float:
        scores = [eagle_score(r.layer_logits, k, r.maximum, "").score / r.maximum for r, _ in rated]
        return brier(np.array(scores), np.array([right for _, right in rated]))

    return min(range(1, len(rated[0][0].layer_logits) + 1), key=error)


def _require_enough(correct: Labels, asked: int) -> None:
    # Some slack, so that the fewest questions that are accepted can be enough.
    if len(correct) < 0.8 * FEWEST_QUESTIONS:
        raise NoProfileError(
            f"No profile: only {len(correct)} of the {asked} answers can be rated. The others were "
            "declined, cut off, repeats or of a kind that is never checked. Add questions, or "
            "raise --max-tokens."
        )
    if min(correct.sum(), (~correct).sum()) < _FEWEST_OF_EACH:
        kind, harder = ("right", "harder") if correct.mean() > 0.5 else ("wrong", "easier")
        raise NoProfileError(
            f"No profile: nearly all answers were {kind} ({correct.sum()} of {len(correct)} "
            f"right), and it takes {_FEWEST_OF_EACH} of each to tell them apart. Add "
            f"{harder} questions, and check the file's answers."
        )


def _require_uninformative(check: Check) -> None:
    """From few answers the fit may learn nothing, although there is something to learn."""
    if check.auroc.high >= _UNINFORMATIVE_AUROC or check.answers < _FEWEST_TO_GIVE_UP:
        raise NoProfileError(
            f"No profile: no kind of answer passed its check, and {check.answers} answers are too "
            f"few to say whether one would (AUROC {check.auroc.low:.2f} to {check.auroc.high:.2f}, "
            f"ECE {check.ece:.2f}). Calibrate on more questions."
        )
