"""What lies behind one verdict of the meter. It is stored with the answer, in this form."""

import math
from dataclasses import dataclass

from eagle_tui.confidence.evidence import Evidence, evidence_of
from eagle_tui.confidence.profile import Check, Profile
from eagle_tui.confidence.result import Candidate
from eagle_tui.confidence.words import new_words

_DOUBTFUL_WORDS = 4
_SURE_ENOUGH = 0.8


@dataclass(frozen=True)
class Explanation:
    """`doubtful` has words with the chance that the model gave each, lowest first.

    `shifts` are in log-odds, and lead from the check's accuracy to the probability shown.
    """

    layer_logits: list[list[float]]
    doubtful: list[tuple[str, float]]
    shifts: dict[str, float]
    check: Check | None


def explain(question: str, candidate: Candidate, profile: Profile | None) -> Explanation:
    evidence, probability = evidence_of(question, candidate), candidate.confidence.probability
    return Explanation(
        evidence.layer_logits.astype(float).round(2).tolist(),
        _doubtful(question, candidate),
        _shifts(evidence, profile, probability) if profile and probability is not None else {},
        profile.check if profile else None,
    )


def _logit(probability: float) -> float:
    probability = min(max(probability, 1e-6), 1 - 1e-6)
    return math.log(probability / (1 - probability))


def _shifts(evidence: Evidence, profile: Profile, probability: float) -> dict[str, float]:
    """A profile keeps no means of its inputs. A probe's is the accuracy, since it predicts that;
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
        shifts["tokens"] = alone - _logit(accuracy) - sum(shifts.values())
    return shifts | {"rest": _logit(probability) - _logit(accuracy) - sum(shifts.values())}


def _doubtful(question: str, candidate: Candidate) -> list[tuple[str, float]]:
    chances = {
        word[0]: math.exp(sum(token.logprob for token in candidate.tokens_in(*word.span())))
        for word in new_words(question, candidate.answer)
    }
    lowest = sorted(chances.items(), key=lambda item: item[1])[:_DOUBTFUL_WORDS]
    return [(word, chance) for word, chance in lowest if chance < _SURE_ENOUGH]
