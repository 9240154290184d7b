"""Contextualized sequence likelihood (Lin, Trivedi and Sun, arXiv 2406.01806)."""

import numpy as np

from eagle_tui.confidence.metrics import Labels, Scores, auroc
from eagle_tui.engine.protocol import Attention
from eagle_tui.messages import Observation

_HEADS = 10
_FOLDS = 5


def head_scores(attention: Attention, observation: Observation) -> list[float]:
    """For each head, the answer's log-probabilities weighted by its attention."""
    # The judging prompt may split the answer otherwise than the model wrote it.
    last = observation.tokens[-1:]
    written = [(observation.tokens_in(end - 1, end) or last)[-1] for end in attention.token_ends]
    weights = attention.weights.astype(np.float64) + 1e-30
    scores = weights @ [token.logprob for token in written] / weights.sum(axis=1)
    return [round(float(score), 4) for score in scores]


def csl_scores(by_head: Scores, correct: Labels) -> Scores:
    """From answers by heads. Each fold is scored by the heads that rank the other folds best."""
    scores = np.empty(len(correct))
    folds = np.arange(len(correct)) % _FOLDS
    for fold in np.unique(folds):
        others = folds != fold
        quality = np.nan_to_num([auroc(head, correct[others]) for head in by_head[others].T])
        best = np.argsort(-quality, kind="stable")[:_HEADS]
        scores[~others] = np.exp(by_head[~others][:, best].mean(axis=1))
    return scores
