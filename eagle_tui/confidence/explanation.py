"""What lies behind one verdict of the meter."""

import math
from collections.abc import Sequence

from eagle_tui.confidence.exchange import Exchange
from eagle_tui.confidence.kinds import Kind
from eagle_tui.confidence.linear import logit
from eagle_tui.confidence.profiles.protocol import Profile
from eagle_tui.confidence.result import Candidate, Explanation
from eagle_tui.confidence.signals.claim import claim_of
from eagle_tui.messages import Message, SelfRating

_DOUBTFUL_WORDS = 4
_SURE_ENOUGH = 0.8


def explain(
    messages: Sequence[Message],
    candidate: Candidate,
    profile: Profile | None,
    *,
    is_alone: bool = True,
) -> Explanation:
    """One that `is_alone` had no rivals."""
    exchange, rating = Exchange(messages), candidate.rating
    kind, probability = candidate.confidence.kind or "other", candidate.confidence.probability
    logits = rating.layer_logits.astype(float).round(2) if isinstance(rating, SelfRating) else None
    layers = [] if logits is None else logits.tolist()
    why = Explanation(layers, _doubtful(exchange, candidate, kind), {}, None)
    if profile:
        why = profile.explain(why, exchange, candidate, is_alone=is_alone)
    if why.check and probability is not None:
        why.shifts["rest"] = (
            logit(probability) - logit(why.check.accuracy) - sum(why.shifts.values())
        )
    return why


def _doubtful(exchange: Exchange, candidate: Candidate, kind: Kind) -> list[tuple[str, float]]:
    words = sorted(claim_of(exchange, candidate, kind).words, key=lambda word: -word.doubt)
    chances = [(word.text, math.exp(-word.doubt)) for word in words[:_DOUBTFUL_WORDS]]
    return [(word, chance) for word, chance in chances if chance < _SURE_ENOUGH]
