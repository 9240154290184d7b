"""What a model's thinking says of the answer that follows it.

Stored profiles depend on every definition here. To change one, add it under a new name.
"""

import math
from statistics import fmean

from eagle_tui.claims.words import new_words, stem
from eagle_tui.confidence.token_features import Word, measured_word
from eagle_tui.messages import Observation

THINKING_SIGNALS = ("thinking_length", "thinking_name_entropy")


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
