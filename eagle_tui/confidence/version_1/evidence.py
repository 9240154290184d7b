"""An observation as the numbers that a profile weighs.

Stored profiles depend on every definition here. To change one, add it under a new name.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from eagle_tui.claims.words import new_words
from eagle_tui.confidence.eagle import expected_share, softmax
from eagle_tui.confidence.token_features import measured_word, token_features
from eagle_tui.messages import Observation, SelfRating

PROBED = ("digits", "question", "answer", "score")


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
    matches = new_words(question, observation.answer)
    words = [measured_word(match[0], observation.tokens_in(*match.span())) for match in matches]
    return Evidence(token_features(words, observation.all_tokens), probed, logits)
