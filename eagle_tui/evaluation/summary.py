"""A run's records as figures."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from eagle_tui.confidence.bands import LIKELY_FROM, NAMES, BandRecord, band_records
from eagle_tui.confidence.meter import Meter
from eagle_tui.confidence.metrics import Estimate, Labels, Scores, auroc, brier, ece, estimate
from eagle_tui.evaluation.methods.layers import LayerMaps
from eagle_tui.evaluation.methods.selection import RuleSummary
from eagle_tui.evaluation.single_facts import FactSummary, summarize_facts
from eagle_tui.runs.format import Record
from eagle_tui.runs.records import NO_CLAIM

_MOST_PARTS = 20


@dataclass(frozen=True)
class MethodSummary:
    """Over the answers that the method scored, which are `coverage` of all.

    `meter_gain` is the meter's AUROC minus the method's, on the answers that both scored.
    """

    coverage: float
    auroc: Estimate | None
    ece: Estimate | None
    brier: Estimate | None
    meter_gain: Estimate | None


@dataclass(frozen=True)
class PartSummary:
    """The meter on some of the questions. `coverage` is of their whole answers, and the rest is
    over those that got a probability. `likely_when_wrong` is the share of the wrong ones that were
    shown as likely, and `claimed_when_wrong` is their mean probability.
    """

    questions: int
    coverage: float | None
    accuracy: float | None = None
    claimed: float | None = None
    auroc: Estimate | None = None
    ece: Estimate | None = None
    claimed_when_wrong: float | None = None
    likely_when_wrong: float | None = None


@dataclass(frozen=True)
class Summary:
    """`left_out` counts the questions that the profile was fitted on, and `no_probability` the
    answers that the meter gave none, by its reason. `kinds` and `systems` divide the questions by
    the kind that the meter took them for, and by any system prompts of their own.
    """

    model: str
    profile: str | None
    questions: int
    left_out: int
    accuracy: float
    methods: dict[str, MethodSummary]
    bands: dict[str, BandRecord]
    no_probability: dict[str, int]
    selection: dict[str, RuleSummary] | None = None
    layers: LayerMaps | None = None
    overall: PartSummary | None = None
    kinds: dict[str, PartSummary] = field(default_factory=dict)
    systems: dict[str, PartSummary] = field(default_factory=dict)
    facts: FactSummary | None = None


def score_columns(records: list[Record]) -> tuple[dict[str, Scores], Labels]:
    """Each method's scores, NaN where it has none; and which answers are right."""
    names = dict.fromkeys(name for record in records for name in record.scores)
    columns = {name: np.array([r.scores.get(name) for r in records], float) for name in names}
    return columns, np.array([record.correct for record in records], bool)


def summarize(records: list[Record], model: str, meter: Meter, left_out: int) -> Summary:
    columns, correct = score_columns(records)
    # Its ECE is zero and it tells nothing, which is why ECE never stands alone.
    columns["constant"] = np.full(len(records), correct.mean())
    shown = ~np.isnan(columns["meter"])
    bands = band_records(columns["meter"][shown], correct[shown])
    return Summary(
        model=model,
        profile=meter.profile.id if meter.profile else None,
        questions=len(records),
        left_out=left_out,
        accuracy=float(correct.mean()),
        methods={
            name: _summarize_method(scores, columns["meter"], correct)
            for name, scores in columns.items()
        },
        bands={name: band for name, band in zip(NAMES, bands, strict=True) if band.answers},
        no_probability=dict(Counter(r.reason_code for r in records if r.reason_code)),
        overall=_summarize_part(records) if shown.any() else None,
        kinds=_summarize_parts(records, lambda record: record.recognised_kind),
        systems=_summarize_parts(records, lambda record: record.system) if shown.any() else {},
        facts=summarize_facts(records),
    )


def _summarize_parts(
    records: list[Record], part_of: Callable[[Record], str | None]
) -> dict[str, PartSummary]:
    names = Counter(name for record in records if (name := part_of(record)) is not None)
    return {
        name: _summarize_part([record for record in records if part_of(record) == name])
        for name, _ in names.most_common(_MOST_PARTS)
    }


def _summarize_part(records: list[Record]) -> PartSummary:
    whole = [r for r in records if r.finish == "stop" and r.reason_code not in NO_CLAIM]
    rated = [record for record in whole if record.scores["meter"] is not None]
    if not rated:
        return PartSummary(len(records), 0.0 if whole else None)
    columns, correct = score_columns(rated)
    meter = columns["meter"]
    wrong = meter[~correct]
    return PartSummary(
        len(records),
        len(rated) / len(whole),
        float(correct.mean()),
        float(meter.mean()),
        estimate(auroc, meter, correct),
        estimate(ece, meter, correct),
        float(wrong.mean()) if len(wrong) else None,
        float((wrong >= LIKELY_FROM).mean()) if len(wrong) else None,
    )


def _summarize_method(scores: Scores, meter: Scores, correct: Labels) -> MethodSummary:
    scored = ~np.isnan(scores)
    ranking, calibration, squared_error = (
        estimate(metric, scores[scored], correct[scored]) for metric in (auroc, ece, brier)
    )
    both = scored & ~np.isnan(meter)
    pairs = np.column_stack([meter, scores])[both]
    gain = None if scores is meter else estimate(_auroc_gain, pairs, correct[both])
    return MethodSummary(float(scored.mean()), ranking, calibration, squared_error, gain)


def _auroc_gain(pairs: Scores, correct: Labels) -> float:
    return auroc(pairs[:, 0], correct) - auroc(pairs[:, 1], correct)
