"""An answer's signals as the numbers that a profile weighs.

Stored profiles depend on every definition here. To change one, add it under a new name.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from eagle_tui.confidence.eagle import expected_share, softmax
from eagle_tui.confidence.signals import Signals
from eagle_tui.confidence.words import new_words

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


def evidence_of(question: str, signals: Signals) -> Evidence:
    logits = signals.layer_logits
    probed: dict[str, NDArray[np.floating]] = {
        "digits": (logits - logits.mean(axis=1, keepdims=True)).ravel(),
        "question": signals.question_states,
        "answer": signals.answer_states,
        "score": signals.score_states,
    }
    return Evidence(_token_features(question, signals), probed, logits)


def _token_features(question: str, signals: Signals) -> dict[str, float]:
    """Most of an answer repeats the question or is grammar, and the model is sure of all that.

    So these look at the first words that it adds, and at the last, where a calculation ends.
    """
    ends = np.cumsum([len(text) for text in signals.token_texts])
    words = new_words(question, "".join(signals.token_texts))
    spans = [
        slice(np.searchsorted(ends, word.start(), "right"), np.searchsorted(ends, word.end()) + 1)
        for word in words
    ] or [slice(None)]
    doubts = np.array([-signals.token_logprobs[span].sum() for span in spans])
    entropies = np.array([signals.token_entropies[span].sum() for span in spans]).clip(0)
    names = [index for index, word in enumerate(words) if not word[0][0].islower()] or [0]
    features = {
        "first_doubt": np.log(doubts[0] + _LEAST_DOUBT),
        "claim_doubt": np.log(doubts[:_CLAIM_WORDS].max() + _LEAST_DOUBT),
        "claim_entropy": np.sqrt(entropies[:_CLAIM_WORDS].mean()),
        "name_entropy": np.sqrt(entropies[names[:2]].mean()),
        "last_entropy": np.sqrt(entropies[-1]),
        "mean_entropy": signals.token_entropies.mean(),
        "length": np.log(len(ends)),
        "adds_nothing": not words,
    }
    return {name: float(features[name]) for name in TOKEN_FEATURES}
