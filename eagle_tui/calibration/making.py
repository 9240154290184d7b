"""A profile from graded answers, or the reason why they support none."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eagle_tui.calibration.easy_facts import allow_for_easy_facts
from eagle_tui.calibration.examples import (
    FEWEST_GROUPS,
    FEWEST_QUESTIONS,
    FEWEST_RIGHT_AND_WRONG,
    Asked,
    NoProfileError,
    temperatures_for,
)
from eagle_tui.calibration.facts import fit_single_facts, try_self_rating
from eagle_tui.calibration.fitting import Example, Sampled, fit_predictors, fit_probes, fit_rerolls
from eagle_tui.calibration.validating import is_true, validate_kind, validation_of
from eagle_tui.claims.agreement import agreeing_groups
from eagle_tui.confidence.bands import Validation, band_records
from eagle_tui.confidence.eagle import best_ranking_k
from eagle_tui.confidence.kinds import THOUGHT_OR_NOT, VALIDATED_KINDS, Kind, KindTeller, tell_kind
from eagle_tui.confidence.linear import Predictor, Vector, sigmoid
from eagle_tui.confidence.metrics import Labels
from eagle_tui.confidence.profiles.by_kind import FORMAT_VERSION, KindProfile, ceiling
from eagle_tui.confidence.profiles.protocol import Setup
from eagle_tui.confidence.profiles.voting import Rerolls, vote
from eagle_tui.confidence.signals.answers import signals_of
from eagle_tui.messages import SelfRating
from eagle_tui.system.digest import digest

_FOLDS = 5
_FLOOR = 0.35
_FEWEST_TO_GIVE_UP, _UNINFORMATIVE_AUROC = 250, 0.65
_FEWEST_FOR_K = 50
_FEWEST_SAMPLES = 3  # an automatic reroll may stop at these


class HeldOut(NamedTuple):
    """An answer with the kind and probability given by models that never saw its subject."""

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
        self._tellers = [self.teller(without=fold) for fold in range(_FOLDS)]
        kinds = {
            asked: self.kind_of(asked)
            for asked in singles
            if asked.answers and asked.labels is None
        }
        self.examples = {
            a: Example(kind, a.system, signals_of(a.exchange, a.answers[0], kind), a.correct[0])
            for a, kind in kinds.items()
            if kind in VALIDATED_KINDS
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

    def teller(self, without: int | None = None) -> KindTeller:
        seen = [asked for asked in self._teaching if _fold(asked) != without]
        return KindTeller(
            fit_probes([a.state for a in seen], [a.question.label for a in seen]), _FLOOR
        )

    def kind_of(self, asked: Asked) -> Kind:
        teller = self._tellers[_fold(asked)]
        return tell_kind(teller, asked.exchange, asked.state, asked.answers)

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
    # A repeated question would count twice, so its last answer stands.
    latest = {(asked.hash, asked.question.given, asked.thought): asked for asked in singles}
    singles = [latest[key] for key in sorted(latest)]
    folds = Folds(singles, prompts)
    held_out, predictors = list(folds.held_out()), folds.predictors()
    pooled, parts = band_records(*_columns(held_out)), {}
    for part, predictor in predictors.items():
        probabilities, correct = _columns([each for each in held_out if each.part == part])
        if len(set(correct)) > 1:
            parts[part] = validate_kind(part[0], predictor, probabilities, correct, pooled)
    shown = [
        each._replace(probability=float(np.clip(each.probability, *parts[each.part].bounds)))
        for each in held_out
        if each.part in parts and not parts[each.part].failure
    ]
    validation = validation_of(*_columns(shown or held_out))
    if not shown:
        _require_uninformative(validation)

    coolest, temperature = temperatures_for([each.asked for each in held_out])
    alike: dict[tuple[float, bool], list[Asked]] = {}
    for group in groups:
        if len(group.answers) > 1:
            alike.setdefault((group.temperature, group.thought), []).append(group)
    tried = [try_rerolls(alike[key], folds) for key in sorted(alike)]
    trials = sorted(filter(None, tried), key=lambda trial: -trial.winners_right)
    rerolls = [trial.rerolls for trial in trials if trial.rerolls.kinds]
    hottest = max([temperature, *(t.rerolls.temperature for t in trials if t.true_by_themselves)])
    profile = KindProfile(
        version=FORMAT_VERSION,
        model=model,
        setup=setup.with_any_prompts,
        check=validation,
        temperatures=(coolest, hottest),
        k=_best_k(singles) or k,
        recogniser=folds.teller(),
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


def _require_uninformative(validation: Validation) -> None:
    """From few answers the fit may learn nothing, although there is something to learn."""
    answers, ranking = validation.answers, validation.auroc
    if ranking.high >= _UNINFORMATIVE_AUROC or answers < _FEWEST_TO_GIVE_UP:
        raise NoProfileError(
            f"No profile: no kind of answer passed its check, and {answers} answers are too "
            f"few to say whether one would (AUROC {ranking.low:.2f} to {ranking.high:.2f}, "
            f"ECE {validation.ece:.2f}). Calibrate on more questions."
        )


class Trial(NamedTuple):
    """`true_by_themselves` is whether the hot samples were rated truly, each alone."""

    rerolls: Rerolls
    winners_right: float
    true_by_themselves: bool


def try_rerolls(groups: Sequence[Asked], folds: Folds) -> Trial | None:
    """The groups were all drawn at one temperature, and all or none of them thought."""
    by_kind: dict[Kind, list[Sampled]] = {}
    beginnings, won = [], []
    for asked in groups:
        kind = folds.kind_of(asked)
        log_odds = np.array(
            [
                predictor.log_odds(signals_of(asked.exchange, each, kind))
                for each in asked.answers
                if (predictor := folds.predictor(asked, kind, bool(each.thinking)))
            ]
        )
        if len(log_odds) == len(asked.answers):
            by_kind.setdefault(kind, []).append(_sampled(asked, log_odds))
            beginnings.append((kind, _sampled(asked, log_odds[:_FEWEST_SAMPLES])))
            # Without the first, which may be greedy, and would blur a comparison of temperatures.
            hot = replace(asked, answers=asked.answers[1:], correct=asked.correct[1:])
            won.append(hot.correct[vote(*_sampled(hot, log_odds[1:])[:2])])
    by_kind = {kind: samples for kind, samples in by_kind.items() if len(samples) >= FEWEST_GROUPS}
    whole = [each for samples in by_kind.values() for each in samples]
    if not whole:
        return None
    hot_correct = np.concatenate([each.correct[1:] for each in whole])
    if min(hot_correct.sum(), (~hot_correct).sum()) < FEWEST_RIGHT_AND_WRONG:
        return None
    fusion, shift = fit_rerolls(whole + [each for kind, each in beginnings if kind in by_kind])
    unvalidated = Rerolls(groups[0].temperature, fusion, shift, len(whole), (), groups[0].thought)

    def winners_are_true(samples: list[Sampled]) -> bool:
        claimed = [unvalidated.probabilities(each.log_odds, each.groups).max() for each in samples]
        won = [each.correct[vote(each.log_odds, each.groups)] for each in samples]
        return is_true(np.array(claimed), np.array(won))

    kinds = tuple(kind for kind, samples in by_kind.items() if winners_are_true(samples))
    return Trial(
        replace(unvalidated, kinds=kinds),
        float(np.mean(won)),
        is_true(sigmoid(np.concatenate([each.log_odds[1:] for each in whole])), hot_correct),
    )


def _sampled(asked: Asked, log_odds: Vector) -> Sampled:
    count = len(log_odds)
    groups = agreeing_groups(asked.exchange.asked, [each.answer for each in asked.answers[:count]])
    return Sampled(log_odds, groups, np.array(asked.correct[:count]))
