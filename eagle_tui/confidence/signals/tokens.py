"""How sure the model was of the words of its claim, and of its thinking.

Stored profiles depend on every definition here. To change one, add it under a new name.
"""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from eagle_tui.claims.words import new_words, stem
from eagle_tui.messages import Observation, Token

# Log-odds of being right, from weights fitted on 1,353 answers of SmolLM2-1.7B. They stand in for
# those of the main claim where the answer copies, since only these words keep their first doubt.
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
THINKING_SIGNALS = ("thinking_length", "thinking_name_entropy")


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


def is_measured(answer: Observation) -> bool:
    """A run of version 1 does not say which tokens wrote which words of the thinking."""
    return not answer.thinking or any(token.end for token in answer.thinking_tokens)


def thought_words(answer: Observation, asked: str = "") -> dict[str, Word]:
    """Those that `asked` lacks, by stem, as each was measured where it first stood."""
    read = Observation(answer.thinking or "", tokens=answer.thinking_tokens)
    return {
        stem(match[0]): measured_word(match[0], read.tokens_in(*match.span()))
        for match in new_words(asked, read.answer)
    }


def thinking_signals(asked: str, answer: Observation) -> dict[str, float]:
    """A model that does not know thinks for longer, and is unsure of the names that it tries."""
    entropies = [word.entropy for word in thought_words(answer, asked).values() if word.is_name]
    return {
        "thinking_length": math.log1p(len(answer.thinking_tokens)),
        "thinking_name_entropy": math.sqrt(fmean(entropies or [0])),
    }
