"""Fitting the records for answers on which there is a second opinion."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from msgspec import UnsetType

from eagle_tui.calibration.examples import FEWEST_GROUPS, NoProfileError
from eagle_tui.calibration.facts import validated_across
from eagle_tui.calibration.folds import fold_of_subject
from eagle_tui.calibration.validating import is_true
from eagle_tui.confidence.bands import ValidatedKind
from eagle_tui.confidence.profiles.grounded import (
    VERSION,
    GroundedRecords,
    probability_of,
    record_name,
)
from eagle_tui.runs.folder import RunFolder
from eagle_tui.runs.format import GroundedAnswer
from eagle_tui.runs.records import question_of

# One such signal can nearly settle it, which the tighter prior of the model's own would not allow.
_SPREAD = 1.0


def grounded_records(
    earlier: GroundedRecords | UnsetType, runs: Sequence[RunFolder], rerolled: Sequence[RunFolder]
) -> GroundedRecords | UnsetType:
    """A record that these runs cannot fit stays as it was."""
    grounded = earlier
    if fitted := _fitted(runs):
        hottest = min(run.setup.sampling.temperature for run in runs)
        old = earlier or GroundedRecords(VERSION, hottest, {})
        rerolls = {name: each for name, each in old.rerolls.items() if name not in fitted}
        grounded = GroundedRecords(VERSION, hottest, old.records | fitted, rerolls)
    if not grounded:
        return earlier
    return replace(grounded, rerolls=grounded.rerolls | _true_of_rerolls(grounded, rerolled))


def _fitted(runs: Sequence[RunFolder]) -> dict[str, ValidatedKind]:
    by_name = defaultdict[str, list[tuple[GroundedAnswer, int]]](list)
    for record in (record for run in runs for record in run.records):
        fold = fold_of_subject(question_of(record).subject)
        for each in record.grounded:
            name = record_name(each.grounds.by, is_own=each.author != "model")
            by_name[name].append((each, fold))
    fitted = {}
    for name, rows in by_name.items():
        signals = [each.grounds.signals for each, _ in rows]
        if len({frozenset(each) for each in signals}) > 1:
            raise NoProfileError("These runs were checked by different versions. Make them again.")
        correct = np.array([each.correct for each, _ in rows])
        if fit := validated_across(signals, correct, np.array([fold for _, fold in rows]), _SPREAD):
            fitted[name] = fit
    return fitted


def _true_of_rerolls(grounded: GroundedRecords, runs: Sequence[RunFolder]) -> dict[str, float]:
    """By record, the temperature at which the likeliest of several answers was rated truly."""
    winners = defaultdict[tuple[float, str], list[tuple[float, bool]]](list)
    for run in runs:
        for record in run.records:
            for name, winner in _likeliest(grounded, record.grounded).items():
                winners[run.setup.sampling.temperature, name].append(winner)
    return {
        name: temperature
        for (temperature, name), rows in sorted(winners.items())
        if len(rows) >= FEWEST_GROUPS and is_true(*map(np.array, zip(*rows, strict=True)))
    }


def _likeliest(
    grounded: GroundedRecords, answers: Sequence[GroundedAnswer]
) -> dict[str, tuple[float, bool]]:
    """By record: the highest probability among the model's answers, and whether that was right."""
    best: dict[str, tuple[float, bool]] = {}
    for each in answers:
        name = record_name(each.grounds.by, is_own=False)
        record = grounded.passed(name, each.grounds) if each.author == "model" else None
        probability = probability_of(record, each.grounds) if record else None
        if probability is not None and (name not in best or probability > best[name][0]):
            best[name] = probability, each.correct
    return best
