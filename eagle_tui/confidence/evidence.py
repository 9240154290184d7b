"""An observation as the numbers that a profile weighs.

Stored profiles depend on every definition here. To change one, add it under a new name.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from eagle_tui.confidence.eagle import expected_share, softmax
from eagle_tui.confidence.words import new_words
from eagle_tui.messages import Observation, SelfRating

TOKEN_FEATURES = (
    "first_doubt",
    "claim_doubt",
    "claim_entropy",
    "name_entropy",
    "last_entropy",
    "mean_entropy",
    "length",
    "adds_nothing",
)
PROBED = ("digits", "question", "answer", "score")
_CLAIM_WORDS = 3
_LEAST_DOUBT = 0.02


@dataclass(frozen=True)
class Evidence:
    tokens: dict[str, float]
    probed: dict[str, NDArray[np.floating]]
    layer_logits: NDArray[np.float32]

    def eagle(self, k: int, maximum: int) -> float:
        return float(expected_share(softmax(self.layer_logits[-k:, : maximum + 1].mean(axis=0))))


def evidence_of(question: str, observation: Observation) -> Evidence:
    """Without a self-rating, it has no layers, and only the question's state."""
    assert observation.question_state is not None
    probed: dict[str, NDArray[np.floating]] = {"question": observation.question_state}
    logits = np.empty((0, 0), np.float32)
    if isinstance(rating := observation.rating, SelfRating):
        logits = rating.layer_logits
        probed["digits"] = (logits - logits.mean(axis=1, keepdims=True)).ravel()
        probed |= {"answer": rating.answer_state, "score": rating.score_state}
    return Evidence(_token_features(question, observation), probed, logits)


def _token_features(question: str, observation: Observation) -> dict[str, float]:
    """Most of an answer repeats the question or is grammar, and the model is sure of all that.

    So these look at the first words that it adds, and at the last, where a calculation ends.
    """
    words, every = new_words(question, observation.answer), observation.all_tokens
    spans = [observation.tokens_in(*word.span()) for word in words] or [every]
    doubts = np.array([-np.sum([t.logprob for t in span], dtype=np.float32) for span in spans])
    entropies = np.array([np.sum([t.entropy for t in span], dtype=np.float32) for span in spans])
    entropies = entropies.clip(0)
    names = [index for index, word in enumerate(words) if not word[0][0].islower()] or [0]
    features = {
        "first_doubt": np.log(doubts[0] + _LEAST_DOUBT),
        "claim_doubt": np.log(doubts[:_CLAIM_WORDS].max() + _LEAST_DOUBT),
        "claim_entropy": np.sqrt(entropies[:_CLAIM_WORDS].mean()),
        "name_entropy": np.sqrt(entropies[names[:2]].mean()),
        "last_entropy": np.sqrt(entropies[-1]),
        "mean_entropy": np.mean([token.entropy for token in every], dtype=np.float32),
        "length": np.log(len(every)),
        "adds_nothing": not words,
    }
    return {name: float(features[name]) for name in TOKEN_FEATURES}
