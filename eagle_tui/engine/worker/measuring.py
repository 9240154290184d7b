"""Logits and layers, boiled down to what an observation holds."""

import codecs
import math
from itertools import accumulate

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eagle_tui.messages import State, Token
from gguf_bridge.vocabulary import Vocabulary

# Lower ones add nothing to a sum, but are slow to exponentiate, and minus infinity spoils it.
_NEGLIGIBLE_LOGIT = np.float32(-80)
_MOST_RIVALS, _LEAST_RIVAL_CHANCE = 5, 0.01


def measure_token(
    logits: NDArray[np.float32], token: int, end: int, vocabulary: Vocabulary
) -> Token:
    top = logits.max()
    shifted = logits - top
    np.maximum(shifted, _NEGLIGIBLE_LOGIT, out=shifted)
    weights = np.exp(shifted)
    total = float(weights.sum())
    log_total = math.log(total)
    least = _LEAST_RIVAL_CHANCE * total
    likely = np.flatnonzero(weights >= least).tolist() if total - weights[token] >= least else []
    others = sorted((each for each in likely if each != token), key=lambda each: -logits[each])
    rivals = tuple(
        (vocabulary.piece(each).decode(errors="replace"), float(shifted[each]) - log_total)
        for each in others[:_MOST_RIVALS]
    )
    entropy = log_total - float(weights @ shifted) / total
    # Rounded as a run stores them, so that it reads to the same probability later.
    figures = np.array([float(logits[token] - top) - log_total, entropy], np.float32).tolist()
    return Token(end, figures[0], figures[1], rivals)


def likeliest(
    logits: NDArray[np.float32], token: int, logprob: float, count: int, vocabulary: Vocabulary
) -> tuple[tuple[bytes, float], ...]:
    """The token that was drawn, whose `logprob` is known, and then the `count` likeliest."""
    top = np.argpartition(-logits, count)[:count].tolist()
    ranked = [token, *sorted(top, key=lambda each: -logits[each])]
    return tuple(
        (vocabulary.piece(each), logprob + float(logits[each] - logits[token])) for each in ranked
    )


def pooled(layer_states: NDArray[np.float32]) -> State:
    """Of the middle layers, where probes do best."""
    first = len(layer_states) // 3
    return mean_state(layer_states[first : max(first + 1, 3 * len(layer_states) // 4)])


def mean_state(states: ArrayLike) -> State:
    """Each counts at a root mean square of 1."""
    rows = np.asarray(states, np.float64)
    sizes = np.sqrt(np.mean(rows**2, axis=1, keepdims=True))
    return np.asarray((rows / np.maximum(sizes, 1e-12)).mean(axis=0), np.float16)


def spelled(tokens: list[int], vocabulary: Vocabulary) -> tuple[str, list[int]]:
    """Their text, and the character at which each of them ends."""
    decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
    pieces = [decoder.decode(vocabulary.piece(token)) for token in tokens]
    return "".join(pieces), list(accumulate(map(len, pieces)))
