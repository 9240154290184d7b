"""A fact as the numbers that a profile weighs. They look only backwards, so text can stream.

Stored profiles depend on every definition here. To change one, add it under a new name.
"""

import math
from collections.abc import Iterator, Sequence

from eagle_tui.claims.spans import Span
from eagle_tui.confidence.linear import Signals
from eagle_tui.confidence.signals.tokens import log_doubt
from eagle_tui.messages import Observation

# The shared base for facts: log-odds of being right, as fitted on 838 facts of SmolLM2-1.7B.
_BASE_WEIGHTS = {
    "doubt": -0.342,
    "peak_entropy": -0.944,
    "later_entropy": -1.32,
    "other_wording": 3.5,
    "earlier_entropy": -0.966,
    "is_first": -0.784,
}
_BASE_BIAS = 3.01
FACT_SIGNALS = tuple(_BASE_WEIGHTS)
_USUAL_ENTROPY = 0.7
_SMALL_WORDS = ("The", "A", "It")


def fact_signals(observation: Observation, spans: Sequence[Span]) -> Iterator[Signals]:
    """At a fact's first token, the model also chooses how to word the sentence. So its `doubt`
    counts only rivals of the same shape, and the chance of the others is `other_wording`.
    """
    entropy_so_far = 0.0
    for index, span in enumerate(spans):
        first, *later = tokens = observation.tokens_in(span.start, span.end)
        entropies = [max(token.entropy, 0) for token in tokens]
        other = sum(
            math.exp(chance) for text, chance in first.rivals if not are_alike(text, span.text)
        )
        doubt = max(math.log(max(1 - other, 1e-6)) - first.logprob, 0)
        yield {
            "doubt": log_doubt(doubt - sum(token.logprob for token in later)),
            "peak_entropy": max(entropies) ** 0.5,
            "later_entropy": sum(entropies[1:]) ** 0.5,
            "other_wording": other**0.5,
            "earlier_entropy": entropy_so_far / index if index else _USUAL_ENTROPY,
            "is_first": float(not index),
        }
        entropy_so_far += sum(entropies) ** 0.5


def base_of_fact(signals: Signals) -> float:
    return _BASE_BIAS + sum(weight * signals[name] for name, weight in _BASE_WEIGHTS.items())


def are_alike(rival: str, fact: str) -> bool:
    """Whether both begin with a digit, with a capital, or with neither."""
    start = rival.strip()[:1]
    same = (start.isdigit(), start.isupper()) == (fact[0].isdigit(), fact[0].isupper())
    return bool(start) and same and rival.strip() not in _SMALL_WORDS
