"""The paper's experiments on the stored logits: its ablation and its heat maps."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from eagle_tui.confidence.eagle import expected_share, softmax
from eagle_tui.confidence.metrics import Labels, auroc, ece


@dataclass(frozen=True)
class LayerMaps:
    """Indexed by the first and the last layer that are averaged. None where that is undefined."""

    auroc: list[list[float | None]]
    ece: list[list[float | None]]


def ablation(digit_logits: NDArray[np.float32], k: int) -> dict[str, float]:
    """The six rows of the paper's table 2, from the logits of the range's digits at each layer."""
    distributions = {
        "last": softmax(digit_logits[-1]),
        "probs": softmax(digit_logits[-k:]).mean(axis=0),
        "logits": softmax(digit_logits[-k:].mean(axis=0)),
    }
    scores = {}
    for name, distribution in distributions.items():
        scores[f"ablation_{name}_max"] = float(distribution.argmax() / (len(distribution) - 1))
        scores[f"ablation_{name}_mean"] = float(expected_share(distribution))
    return scores


def layer_maps(digit_logits: NDArray[np.float32], correct: Labels) -> LayerMaps:
    """From logits that are answers by layers by digits."""
    count = digit_logits.shape[1]
    maps = LayerMaps([[None] * count for _ in range(count)], [[None] * count for _ in range(count)])
    for first in range(count):
        for last in range(first, count):
            scores = expected_share(softmax(digit_logits[:, first : last + 1].mean(axis=1)))
            ranking = auroc(scores, correct)
            maps.auroc[first][last] = None if np.isnan(ranking) else ranking
            maps.ece[first][last] = ece(scores, correct)
    return maps
