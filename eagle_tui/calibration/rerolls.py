"""Fitting and validating the probabilities of several answers to one question."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eagle_tui.calibration.examples import FEWEST_GROUPS, FEWEST_RIGHT_AND_WRONG, Asked
from eagle_tui.calibration.fitting import Sampled, fit_rerolls
from eagle_tui.calibration.folds import Folds
from eagle_tui.calibration.validating import is_true
from eagle_tui.claims.agreement import agreeing_groups
from eagle_tui.confidence.kinds import Kind
from eagle_tui.confidence.linear import Vector, sigmoid
from eagle_tui.confidence.profiles.voting import Rerolls, vote

_FEWEST_SAMPLES = 3  # an automatic reroll may stop at these


class Trial(NamedTuple):
    """`true_by_themselves` is whether the hot samples were rated truly, each alone."""

    rerolls: Rerolls
    winners_right: float
    true_by_themselves: bool


def try_rerolls(groups: Sequence[Asked], folds: Folds) -> list[Trial]:
    """One for each temperature. That whose winners were most often right comes first."""
    alike: dict[tuple[float, bool], list[Asked]] = {}
    for group in groups:
        if len(group.answers) > 1:
            alike.setdefault((group.temperature, group.thought), []).append(group)
    tried = [_trial(alike[key], folds) for key in sorted(alike)]
    return sorted(filter(None, tried), key=lambda trial: -trial.winners_right)


def _trial(groups: Sequence[Asked], folds: Folds) -> Trial | None:
    """The groups were all drawn at one temperature, and all or none of them thought."""
    by_kind: dict[Kind, list[Sampled]] = {}
    beginnings, won = [], []
    for asked in groups:
        kind = folds.kind_of(asked)
        log_odds = np.array(
            [
                predictor.log_odds(folds.signals(asked, each, kind))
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
    shortened = any(each.shortened for asked in groups for each in asked.answers)
    return Trial(
        replace(unvalidated, kinds=kinds, shortened=shortened),
        float(np.mean(won)),
        is_true(sigmoid(np.concatenate([each.log_odds[1:] for each in whole])), hot_correct),
    )


def _sampled(asked: Asked, log_odds: Vector) -> Sampled:
    count = len(log_odds)
    groups = agreeing_groups(asked.exchange.asked, [each.answer for each in asked.answers[:count]])
    return Sampled(log_odds, groups, np.array(asked.correct[:count]))
