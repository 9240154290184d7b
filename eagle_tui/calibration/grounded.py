"""Fitting the records for answers on which there is a second opinion."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from eagle_tui.calibration.examples import NoProfileError
from eagle_tui.calibration.facts import validated_across
from eagle_tui.confidence.profiles.by_kind import KindProfile
from eagle_tui.confidence.profiles.grounded import VERSION, GroundedRecords, record_name
from eagle_tui.confidence.profiles.protocol import question_hash
from eagle_tui.runs.folder import RunFolder
from eagle_tui.runs.format import GroundedAnswer
from eagle_tui.runs.records import question_of
from eagle_tui.system.digest import digest

_FOLDS = 5


def with_grounded_records(profile: KindProfile, runs: Sequence[RunFolder]) -> KindProfile:
    """A record that these runs cannot fit stays as it was."""
    by_name: dict[str, list[tuple[GroundedAnswer, int]]] = {}
    hashes = set(profile.questions)
    for record in (record for run in runs for record in run.records if record.grounded):
        question = replace(question_of(record), sources=())
        hashes.add(question_hash(question.identity))
        for each in record.grounded:
            name = record_name(each.grounds.by, is_own=each.author != "model")
            by_name.setdefault(name, []).append((each, int(digest(question.subject), 16) % _FOLDS))
    fitted = {}
    for name, rows in by_name.items():
        signals = [each.grounds.signals for each, _ in rows]
        if len({frozenset(each) for each in signals}) > 1:
            raise NoProfileError("These runs were checked by different versions. Make them again.")
        correct = np.array([each.correct for each, _ in rows])
        if fit := validated_across(signals, correct, np.array([fold for _, fold in rows])):
            fitted[name] = fit
    if not fitted:
        raise NoProfileError("Too few answers were checked. Make more with `eagle eval --check`.")
    earlier = profile.grounded.records if profile.grounded else {}
    hottest = min(run.setup.sampling.temperature for run in runs)
    grounded = GroundedRecords(VERSION, hottest, earlier | fitted)
    return replace(profile, grounded=grounded, questions=tuple(sorted(hashes)))
