"""How sure the model was of the words that make an answer's claim.

Stored profiles depend on every definition here. To change one, add it under a new name.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eagle_tui.messages import Token

# The shared base: log-odds of being right, from weights fitted on 1,353 answers of SmolLM2-1.7B.
# They rank other models' answers as well, so every profile starts from them.
_BASE_WEIGHTS = {
    "first_doubt": 0.028,
    "claim_doubt": -0.437,
    "claim_entropy": -0.079,
    "name_entropy": -0.402,
    "last_entropy": -0.216,
    "mean_entropy": -0.64,
    "length": -0.044,
    "adds_nothing": -0.272,
}
_BASE_BIAS = 1.0
TOKEN_FEATURES = tuple(_BASE_WEIGHTS)
CLAIM_WORDS = 3
_LEAST_DOUBT = 0.02


class Word(NamedTuple):
    """`doubt` is minus the log of the chance that the model gave it."""

    text: str
    doubt: float
    entropy: float

    @property
    def is_name(self) -> bool:
        """Or a number."""
        return not self.text[:1].islower()

    def no_surer_than(self, first: "Word") -> "Word":
        return Word(self.text, max(self.doubt, first.doubt), max(self.entropy, first.entropy))


def measured_word(text: str, tokens: Sequence[Token]) -> Word:
    doubt = -np.sum([token.logprob for token in tokens], dtype=np.float32)
    entropy = np.sum([token.entropy for token in tokens], dtype=np.float32)
    return Word(text, float(doubt), max(float(entropy), 0.0))


def log_doubt(doubt: float) -> float:
    return float(np.log(max(doubt, 0) + _LEAST_DOUBT))


def token_features(words: Sequence[Word], every: Sequence[Token]) -> dict[str, float]:
    """Most of an answer repeats the question or is grammar, and the model is sure of all that.

    So these look at the first `words` that it adds, and at the last, where a calculation ends.
    """
    added = words or [measured_word("", every)]
    claim, names = added[:CLAIM_WORDS], [word for word in added if word.is_name] or added[:1]
    features = {
        "first_doubt": log_doubt(added[0].doubt),
        "claim_doubt": log_doubt(max(word.doubt for word in claim)),
        "claim_entropy": np.sqrt(np.mean([word.entropy for word in claim])),
        "name_entropy": np.sqrt(np.mean([word.entropy for word in names[:2]])),
        "last_entropy": np.sqrt(added[-1].entropy),
        "mean_entropy": np.mean([token.entropy for token in every], dtype=np.float32),
        "length": np.log(len(every)),
        "adds_nothing": not words,
    }
    return {name: float(features[name]) for name in TOKEN_FEATURES}


def base_log_odds(features: dict[str, float]) -> float:
    return _BASE_BIAS + sum(weight * features[name] for name, weight in _BASE_WEIGHTS.items())
