"""What a model's thinking says of the answer that follows it.

Stored profiles depend on every definition here. To change one, add it under a new name.
"""

import math

from eagle_tui.confidence.token_features import Word, measured_word
from eagle_tui.confidence.words import new_words, stem
from eagle_tui.messages import Observation

THINKING_SIGNALS = ("thinking_length",)


def is_measured(answer: Observation) -> bool:
    """A run of version 1 does not say which tokens wrote which words of the thinking."""
    return not answer.thinking or any(token.end for token in answer.thinking_tokens)


def thought_words(answer: Observation) -> dict[str, Word]:
    """By stem, as each was measured where it first stood in the thinking."""
    read = Observation(answer.thinking or "", tokens=answer.thinking_tokens)
    return {
        stem(match[0]): measured_word(match[0], read.tokens_in(*match.span()))
        for match in new_words("", read.answer)
    }


def thinking_signals(answer: Observation) -> dict[str, float]:
    return {"thinking_length": math.log1p(len(answer.thinking_tokens))}
