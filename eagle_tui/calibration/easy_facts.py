"""An allowance for the built-in facts, which are easier than many that people ask.

With the same doubt in its words, a model is right more often on them than on TriviaQA. Fitted on
them alone, the meter would claim far too much there.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from eagle_tui.calibration.examples import Asked
from eagle_tui.confidence.bands import ValidatedKind, band_of
from eagle_tui.confidence.kinds import THOUGHT_OR_NOT, Kind
from eagle_tui.confidence.linear import logit, sigmoid
from eagle_tui.confidence.profiles.by_kind import KindProfile
from eagle_tui.questions.built_in import KNOW_HOW, built_in_questions

# The gap in log-odds, by the share of built-in facts that a model gets right. The line follows
# four models' answers to TriviaQA's training questions (`benchmarks/quick.py gap`).
_SHARES_RIGHT, _GAPS = (0.25, 0.55), (1.9, 1.0)


def allow_for_easy_facts(profile: KindProfile, singles: Sequence[Asked]) -> KindProfile:
    gap = gap_for(singles)
    if not gap or not any(profile.passed("facts", thought) for thought in THOUGHT_OR_NOT):
        return profile

    def kinds(thought: bool) -> dict[Kind, ValidatedKind]:
        every, record = profile.kinds_for(thought), profile.passed("facts", thought)
        return every | {"facts": lowered(record, gap)} if record else every

    rated = profile.self_rated_facts
    return replace(
        with_probed_facts_lowered(profile, gap),
        kinds=kinds(False),
        after_thinking=kinds(True),
        self_rated_facts=rated and replace(rated, checked=lowered(rated.checked, gap)),
        lowered_by=gap,
    )


def with_probed_facts_lowered(profile: KindProfile, gap: float) -> KindProfile:
    if not (gap and profile.probed and (record := profile.probed.kinds.get("facts"))):
        return profile
    kinds: dict[Kind, ValidatedKind] = profile.probed.kinds | {"facts": lowered(record, gap)}
    return replace(profile, probed=replace(profile.probed, kinds=kinds))


def gap_for(singles: Sequence[Asked]) -> float:
    """It shrinks with their share of the facts, since the others show what is really asked."""
    facts = [a for a in singles if a.answers and a.labels is None and a.question.label == "facts"]
    ordinary = {q.question for q in built_in_questions() if not q.id.startswith(KNOW_HOW)}
    correct = [asked.correct[0] for asked in facts if asked.question.question in ordinary]
    if not correct:
        return 0.0
    return float(np.interp(np.mean(correct), _SHARES_RIGHT, _GAPS)) * len(correct) / len(facts)


def lowered(record: ValidatedKind, gap: float) -> ValidatedKind:
    """The lowest probability moves down too. The highest stays what validation supports."""
    lowest, highest = record.bounds
    lowest = lowest and float(sigmoid(logit(lowest) - gap))
    return replace(
        record,
        predictor=replace(record.predictor, usual=record.predictor.usual - gap),
        bounds=(lowest, highest),
        bands=(*range(band_of(lowest), min(record.bands)), *record.bands),
    )
