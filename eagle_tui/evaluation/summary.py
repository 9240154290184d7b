"""A run's records as figures."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from eagle_tui.confidence.bands import NAMES, BandRecord, band_records
from eagle_tui.confidence.meter import Meter
from eagle_tui.confidence.metrics import Estimate, Labels, Scores, auroc, brier, ece, estimate
from eagle_tui.evaluation.methods.layers import LayerMaps
from eagle_tui.evaluation.methods.selection import RuleSummary
from eagle_tui.questions.run_format import Record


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
class Summary:
    """`left_out` counts the questions that the profile was fitted on, and `no_probability` the
    answers that the meter gave none, by its reason.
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
