"""What the model reveals about an answer at no extra cost, and the scores made from it alone."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

States = NDArray[np.float16]

# Lower ones add nothing to a sum, but are slow to exponentiate, and minus infinity spoils it.
_NEGLIGIBLE_LOGIT = np.float32(-80)


@dataclass(frozen=True)
class Signals:
    """Three values for each token written, each layer's digits, and three pooled states.

    A token's text is what it added to the answer: nothing, while the model thinks.
    """

    token_logprobs: NDArray[np.float32]
    token_entropies: NDArray[np.float32]
    token_texts: NDArray[np.str_]
    layer_logits: NDArray[np.float32]
    question_states: States
    answer_states: States
    score_states: States


def pooled(layer_states: NDArray[np.float32]) -> States:
    """The mean of the middle layers, where probes do best, each at a root mean square of 1."""
    first = len(layer_states) // 3
    middle = layer_states[first : max(first + 1, 3 * len(layer_states) // 4)].astype(np.float64)
    sizes = np.sqrt(np.mean(middle**2, axis=1, keepdims=True))
    return np.asarray((middle / np.maximum(sizes, 1e-12)).mean(axis=0), np.float16)


def token_certainty(logits: NDArray[np.float32], token: int) -> tuple[float, float]:
    """The token's log-probability and the entropy in nats, before any sampling filter."""
    top = logits.max()
    shifted = logits - top
    np.maximum(shifted, _NEGLIGIBLE_LOGIT, out=shifted)
    weights = np.exp(shifted)
    total = float(weights.sum())
    mean_shifted = float(weights @ shifted) / total
    return float(logits[token] - top) - math.log(total), math.log(total) - mean_shifted


def likelihood(token_logprobs: NDArray[np.float32]) -> float:
    """Sequence likelihood, normalised for length: the geometric mean of the probabilities."""
    return float(np.exp(token_logprobs.mean(dtype=np.float64)))


def self_evaluation(last_layer_logits: NDArray[np.float32], maximum: int) -> float:
    """Plain self-evaluation: the digit that the model would print, over the top score."""
    return float(np.argmax(last_layer_logits[: maximum + 1]) / maximum)
