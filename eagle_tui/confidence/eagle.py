"""The EAGLE score: equations 4 to 6 of arXiv 2509.01564."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from eagle_tui.confidence.metrics import Labels, auroc
from eagle_tui.confidence.result import EagleScore
from eagle_tui.messages import SelfRating


def default_layer_count(layers_in_model: int) -> int:
    """The last quarter: the paper finds the signal in the final few layers."""
    return max(1, round(layers_in_model / 4))


def best_ranking_k(ratings: Sequence[SelfRating], correct: Labels) -> int:
    """Among the last layers only, since on few answers an earlier one can win by chance."""

    def ranking(k: int) -> float:
        scores = [eagle_score(each.layer_logits, k, each.maximum, "").score for each in ratings]
        return auroc(np.array(scores), correct)

    return max(range(default_layer_count(len(ratings[0].layer_logits)), 0, -1), key=ranking)


def softmax(logits: NDArray[np.floating]) -> NDArray[np.float64]:
    """Over the last axis."""
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True), dtype=np.float64)
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def expected_share(distribution: NDArray[np.float64]) -> NDArray[np.float64]:
    """The expected digit as a share of the top one, over the last axis."""
    return np.asarray(np.minimum(distribution @ np.linspace(0, 1, distribution.shape[-1]), 1))


def eagle_score(
    layer_logits: NDArray[np.floating], k: int, maximum: int, prompt: str
) -> EagleScore:
    """The expected digit, from a row of logits for the digits 0 to 9 at every layer."""
    layer_count, digit_count = layer_logits.shape
    if not (1 <= k <= layer_count and 1 <= maximum < digit_count):
        raise ValueError(f"k={k} and maximum={maximum} do not fit {layer_logits.shape} logits")
    distribution = softmax(layer_logits[-k:, : maximum + 1].mean(axis=0, dtype=np.float64))
    return EagleScore(
        score=float(expected_share(distribution)) * maximum,
        max=maximum,
        prompt=prompt,
        distribution=tuple(distribution.tolist()),
        layers=tuple(range(layer_count - k, layer_count)),
    )
