"""How the meter did on the facts within answers, by the labels that a table gave them."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from eagle_tui.confidence.metrics import Estimate, auroc, ece, estimate
from eagle_tui.messages import Fact
from eagle_tui.questions.labelling import Label
from eagle_tui.runs.format import Record

_MOST_ATTRIBUTES = 20

_Pair = tuple[Label, Fact | None]


@dataclass(frozen=True)
class FactFigures:
    """`coverage` is the share of the labelled facts that got a probability, and the next four are
    of those. `wrong_when_marked` and `marked_when_wrong` count every labelled fact.
    """

    labelled: int
    coverage: float
    accuracy: float | None
    claimed: float | None
    auroc: Estimate | None
    ece: Estimate | None
    wrong_when_marked: float | None
    marked_when_wrong: float | None


@dataclass(frozen=True)
class FactSummary:
    """`auroc_within` compares only facts of one attribute with each other."""

    overall: FactFigures
    attributes: dict[str, FactFigures]
    auroc_within: float | None


def summarize_facts(records: list[Record]) -> FactSummary | None:
    pairs = [
        (label, next((f for f in record.facts or () if label.overlaps(f.start, f.end)), None))
        for record in records
        for label in record.labels or ()
    ]
    if not pairs:
        return None
    names = Counter(label.attribute for label, _ in pairs).most_common(_MOST_ATTRIBUTES)
    parts = {name: _figures([p for p in pairs if p[0].attribute == name]) for name, _ in names}
    # Each counts by its pairs of a right and a wrong fact.
    ranked = [
        (part.auroc.value, (part.labelled * part.coverage) ** 2 * right * (1 - right))
        for part in parts.values()
        if part.auroc and (right := part.accuracy)
    ]
    values, weights = np.array(ranked).reshape(-1, 2).T
    within = float(np.average(values, weights=weights)) if ranked else None
    return FactSummary(_figures(pairs), parts, within)


def _figures(pairs: list[_Pair]) -> FactFigures:
    right = np.array([label.correct for label, _ in pairs])
    marked = np.array([bool(fact and fact.doubtful) for _, fact in pairs])
    claimed = np.array([fact.probability if fact else None for _, fact in pairs], float)
    rated = ~np.isnan(claimed)

    def mean(values: np.ndarray) -> float | None:
        return float(values.mean()) if len(values) else None

    return FactFigures(
        len(pairs),
        float(rated.mean()),
        mean(right[rated]),
        mean(claimed[rated]),
        estimate(auroc, claimed[rated], right[rated]),
        estimate(ece, claimed[rated], right[rated]),
        mean(~right[marked]),
        mean(marked[~right]),
    )
