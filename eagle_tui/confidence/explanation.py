"""What lies behind one verdict of the meter. It is stored with the answer, in this form."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from eagle_tui.confidence.claim import claim_of
from eagle_tui.confidence.exchange import Exchange
from eagle_tui.confidence.judging import record_for
from eagle_tui.confidence.kinds import Kind
from eagle_tui.confidence.linear import logit
from eagle_tui.confidence.profile import AnyProfile, CheckedKind, Profile
from eagle_tui.confidence.profile_parts import Check
from eagle_tui.confidence.result import Candidate
from eagle_tui.confidence.signals import RATING_SIGNAL, SHARED_SIGNALS, Signals
from eagle_tui.confidence.thinking import THINKING_SIGNALS
from eagle_tui.confidence.version_1.evidence import Evidence, evidence_of
from eagle_tui.confidence.version_1.profile import FirstProfile
from eagle_tui.messages import Message, SelfRating

_DOUBTFUL_WORDS = 4
_SURE_ENOUGH = 0.8
_SHIFT_NAMES = {
    **dict.fromkeys(SHARED_SIGNALS, "tokens"),
    **dict.fromkeys(THINKING_SIGNALS, "thinking"),
    RATING_SIGNAL: "eagle",
}


@dataclass(frozen=True)
class Explanation:
    """`doubtful` has words with the chance that the model gave each, lowest first.

    `shifts` are in log-odds, and lead from the check's accuracy to the probability shown. `kinds`
    has, for each that was checked: its answers, how many were right, and whether it passed. The
    profile has `lowered_by` so much what the check found.
    """

    layer_logits: list[list[float]]
    doubtful: list[tuple[str, float]]
    shifts: dict[str, float]
    check: Check | None
    kinds: dict[Kind, tuple[int, int, bool]] = field(default_factory=dict)
    lowered_by: float = 0.0


def explain(
    messages: Sequence[Message],
    candidate: Candidate,
    profile: AnyProfile | None,
    *,
    is_alone: bool = True,
) -> Explanation:
    """One that `is_alone` had no rivals."""
    exchange, rating = Exchange(messages), candidate.rating
    kind, probability = candidate.confidence.kind or "other", candidate.confidence.probability
    check, shifts, kinds = profile.check if profile else None, {}, {}
    thought = bool(candidate.thinking)
    if isinstance(profile, Profile):
        kinds = {
            name: (each.check.answers, each.check.right, each.failure is None)
            for name, each in profile.kinds_for(thought).items()
        }
        checked = profile.passed(kind, thought)
        if probability is not None and (
            found := record_for(profile, kind, exchange, candidate, is_alone=is_alone)
        ):
            checked, shifts = found[0], _shifts(kind, *found)
        check = checked.check if checked else None
    elif profile and probability is not None:
        shifts = _first_shifts(evidence_of(messages[-1].content, candidate), profile)
    lowered_by = profile.lowered_by if isinstance(profile, Profile) and kind == "facts" else 0.0
    if lowered_by and shifts:
        shifts |= {"tokens": shifts["tokens"] + lowered_by, "easy_check": -lowered_by}
    if check and probability is not None:
        shifts["rest"] = (
            logit(probability) - logit(check.right / check.answers) - sum(shifts.values())
        )
    logits = rating.layer_logits.astype(float).round(2) if isinstance(rating, SelfRating) else None
    layers = [] if logits is None else logits.tolist()
    doubtful = _doubtful(exchange, candidate, kind)
    return Explanation(layers, doubtful, shifts, check, kinds, lowered_by)


def _shifts(kind: Kind, checked: CheckedKind, signals: Signals) -> dict[str, float]:
    """A kind's own signals are summed under its name."""
    # The mean of log-odds is not the log-odds of the mean. The tokens make most of that gap.
    shifts = {
        "tokens": checked.predictor.usual - logit(checked.check.right / checked.check.answers)
    }
    for weight in checked.predictor.weights:
        name = _SHIFT_NAMES.get(weight.signal, kind)
        shifts[name] = shifts.get(name, 0) + weight.shift(signals)
    return shifts


def _first_shifts(evidence: Evidence, profile: FirstProfile) -> dict[str, float]:
    """Version 1 keeps no means of its inputs. A probe's is the accuracy, since it predicts that;
    the EAGLE score's is taken as the middle of its range; the token features get what is left.
    """
    predictor, accuracy = profile.predictor, profile.check.right / profile.check.answers
    values = predictor.values(evidence)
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
