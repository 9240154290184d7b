"""What lies behind one verdict of the meter."""

import math
from collections.abc import Sequence

from eagle_tui.confidence.bands import ValidatedKind
from eagle_tui.confidence.exchange import Exchange
from eagle_tui.confidence.kinds import Kind
from eagle_tui.confidence.linear import Signals, logit
from eagle_tui.confidence.profiles.by_kind import KindProfile, record_for
from eagle_tui.confidence.profiles.files import Profile
from eagle_tui.confidence.profiles.version_1 import FirstProfile, Readings, readings_of
from eagle_tui.confidence.result import Candidate, Explanation
from eagle_tui.confidence.signals.answers import RATING_SIGNAL, SHARED_SIGNALS
from eagle_tui.confidence.signals.claim import claim_of
from eagle_tui.confidence.signals.tokens import THINKING_SIGNALS
from eagle_tui.messages import Message, SelfRating

_DOUBTFUL_WORDS = 4
_SURE_ENOUGH = 0.8
_SHIFT_NAMES = {
    **dict.fromkeys(SHARED_SIGNALS, "tokens"),
    **dict.fromkeys(THINKING_SIGNALS, "thinking"),
    RATING_SIGNAL: "eagle",
}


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
    validation, shifts, kinds = profile.check if profile else None, {}, {}
    thought = bool(candidate.thinking)
    if isinstance(profile, KindProfile):
        kinds = {
            name: (each.check.answers, each.check.right, each.failure is None)
            for name, each in profile.kinds_for(thought).items()
        }
        record = profile.passed(kind, thought)
        if probability is not None and (
            found := record_for(profile, kind, exchange, candidate, is_alone=is_alone)
        ):
            record, shifts = found[0], _shifts(kind, *found)
        validation = record.check if record else None
    elif profile and probability is not None:
        shifts = _first_shifts(readings_of(messages[-1].content, candidate), profile)
    lowered_by = profile.lowered_by if isinstance(profile, KindProfile) and kind == "facts" else 0.0
    if lowered_by and shifts:
        shifts |= {"tokens": shifts["tokens"] + lowered_by, "easy_check": -lowered_by}
    if validation and probability is not None:
        shifts["rest"] = (
            logit(probability) - logit(validation.right / validation.answers) - sum(shifts.values())
        )
    logits = rating.layer_logits.astype(float).round(2) if isinstance(rating, SelfRating) else None
    layers = [] if logits is None else logits.tolist()
    doubtful = _doubtful(exchange, candidate, kind)
    return Explanation(layers, doubtful, shifts, validation, kinds, lowered_by)


def _shifts(kind: Kind, record: ValidatedKind, signals: Signals) -> dict[str, float]:
    """A kind's own signals are summed under its name."""
    # The mean of log-odds is not the log-odds of the mean. The tokens make most of that gap.
    shifts = {"tokens": record.predictor.usual - logit(record.check.right / record.check.answers)}
    for weight in record.predictor.weights:
        name = _SHIFT_NAMES.get(weight.signal, kind)
        shifts[name] = shifts.get(name, 0) + weight.shift(signals)
    return shifts


def _first_shifts(readings: Readings, profile: FirstProfile) -> dict[str, float]:
    """Version 1 keeps no means of its inputs. A probe's is the accuracy, since it predicts that;
    the EAGLE score's is taken as the middle of its range; the token features get what is left.
    """
    predictor, accuracy = profile.predictor, profile.check.right / profile.check.answers
    values = predictor.values(readings)
    shifts = {}
    for each, weight, value in zip(predictor.inputs, predictor.fusion.weights, values, strict=True):
        if each.name in predictor.probes:
            shifts[each.name] = weight * (value - accuracy)
        elif each.name == "eagle":
            shifts[each.name] = weight * (value - (each.low + each.high) / 2)
    if len(shifts) < len(values):
        alone = float(predictor.fusion(values))
        shifts["tokens"] = alone - logit(accuracy) - sum(shifts.values())
    return shifts


def _doubtful(exchange: Exchange, candidate: Candidate, kind: Kind) -> list[tuple[str, float]]:
    words = sorted(claim_of(exchange, candidate, kind).words, key=lambda word: -word.doubt)
    chances = [(word.text, math.exp(-word.doubt)) for word in words[:_DOUBTFUL_WORDS]]
    return [(word, chance) for word, chance in chances if chance < _SURE_ENOUGH]
