"""Adding to the records the scores of the methods that have been measured."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from eagle_tui.confidence.eagle import eagle_score
from eagle_tui.evaluation.methods.csl import csl_scores
from eagle_tui.evaluation.methods.layers import ablation
from eagle_tui.evaluation.methods.measuring import prompt_variants
from eagle_tui.evaluation.methods.names import METHODS
from eagle_tui.runs.folder import RunFolder
from eagle_tui.runs.format import Record

_STORED_AS_SCORES = ("p_true", "self_consistency", "semantic_entropy")


def add_scores(run: RunFolder, methods: frozenset[str], k_of: Callable[[int], int]) -> None:
    """Whatever was measured stays in the records, even when `methods` no longer names it."""
    variants = prompt_variants(frozenset(METHODS))
    for record in run.records:
        for name in _STORED_AS_SCORES:
            if run.has_measurement(record, name):
                record.scores[name] = run.measurement(record, name)
        for name, prompt in variants.items():
            if logits := run.measurement(record, name):
                k = min(k_of(len(logits)), len(logits))
                eagle = eagle_score(np.array(logits), k, prompt.maximum, name)
                record.scores[name] = eagle.score / eagle.max
    _add_csl(run)
    if "ablation" in methods:
        for record, digit_logits in stored_digit_logits(run, run.records):
            record.scores.update(ablation(digit_logits, k_of(len(digit_logits))))
    run.replace_records(run.records)


def stored_digit_logits(
    run: RunFolder, records: list[Record]
) -> Iterator[tuple[Record, NDArray[np.float32]]]:
    """Layers by the digits of the run's range, for each record that was scored."""
    digits = run.setup.score_prompt.maximum + 1
    for record in records:
        if record.scores["eagle"] is not None:
            yield record, run.layer_logits(record)[:, :digits]


def _add_csl(run: RunFolder) -> None:
    records = sorted((r for r in run.records if run.measurement(r, "csl")), key=lambda r: r.id)
    by_head = np.array([run.measurement(record, "csl") for record in records])
    scores = csl_scores(by_head, np.array([record.correct for record in records], bool))
    for record, score in zip(records, scores, strict=True):
        record.scores["csl"] = float(score)
