"""Profiles of the first release, which are still read and applied, but no longer made.

Stored profiles depend on every definition here. To change one, add it under a new name.
"""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from types import MappingProxyType

import msgspec
import numpy as np
from numpy.typing import NDArray

from eagle_tui.claims.agreement import word_overlaps
from eagle_tui.claims.words import new_words
from eagle_tui.confidence import reasons
from eagle_tui.confidence.bands import ValidatedKind, Validation, band_of
from eagle_tui.confidence.eagle import expected_share, softmax
from eagle_tui.confidence.exchange import Exchange
from eagle_tui.confidence.facts import facts_of
from eagle_tui.confidence.kinds import speaks_of_doses
from eagle_tui.confidence.linear import Linear, Vector, logit, sigmoid
from eagle_tui.confidence.profiles.protocol import REROLL_TEMPERATURE_SLACK, Setup, profile_id
from eagle_tui.confidence.result import Candidate, Confidence, Explanation, calibrated, uncalibrated
from eagle_tui.confidence.signals.claim import claim_of
from eagle_tui.confidence.signals.tokens import TOKEN_FEATURES, measured_word, token_features
from eagle_tui.messages import Fact, Observation, SelfRating

_PROBED = ("digits", "question", "answer", "score")
_LONG_PROGRAM_LINES = 15
_CODE_BLOCK = re.compile(r"```(.*?)(?:```|\Z)", re.DOTALL)
_WORD_PROBLEM_WORDS = 20
_RESULT = re.compile(r"= ?[-$€£]?\d")
_WORD_PROBLEM = uncalibrated("word_problem", "Check the steps yourself.")


@dataclass(frozen=True)
class Readings:
    tokens: dict[str, float]
    probed: dict[str, NDArray[np.floating]]
    layer_logits: NDArray[np.float32]

    def eagle(self, k: int, maximum: int) -> float:
        return float(expected_share(softmax(self.layer_logits[-k:, : maximum + 1].mean(axis=0))))


def readings_of(question: str, observation: Observation) -> Readings:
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
    return Readings(token_features(words, observation.all_tokens), probed, logits)


@dataclass(frozen=True)
class Input:
    """A signal, and the range that it had in the fit. It is held to that range."""

    name: str
    low: float
    high: float


@dataclass(frozen=True)
class FirstPredictor:
    """`fusion` weighs the `inputs`, in their order."""

    k: int
    maximum: int
    probes: dict[str, Linear]
    inputs: tuple[Input, ...]
    fusion: Linear

    def __post_init__(self) -> None:
        known = {"eagle", *TOKEN_FEATURES, *(self.probes.keys() & _PROBED)}
        if not set(self.names) <= known or not self.probes.keys() <= set(_PROBED):
            raise ValueError("it uses a signal that this Eagle does not know")
        if len(self.inputs) != len(self.fusion.weights) or self.k < 1:
            raise ValueError("its weights do not match its signals")

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.inputs]

    def log_odds(self, readings: Readings) -> float:
        return float(self.fusion(self.values(readings)))

    def values(self, readings: Readings) -> list[float]:
        """Of the `inputs`."""

        def value(name: str) -> float:
            if name in self.probes:
                return float(self.probes[name](readings.probed[name]))
            return (
                readings.eagle(self.k, self.maximum) if name == "eagle" else readings.tokens[name]
            )

        return [float(np.clip(value(each.name), each.low, each.high)) for each in self.inputs]


@dataclass(frozen=True)
class FirstRerolls:
    """Rates samples drawn at `temperature` in the light of each other.

    The highest of several noisy estimates tends to be too high, which `winner_shift` undoes.
    """

    temperature: float
    fusion: Linear
    winner_shift: float
    groups: int

    def __post_init__(self) -> None:
        if len(self.fusion.weights) != 3:
            raise ValueError("its rerolls' weights do not match their signals")

    def probabilities(self, log_odds: Vector, word_overlaps: Vector) -> tuple[Vector, int]:
        """Also which sample wins."""
        joint = self.fusion(_reroll_inputs(log_odds, word_overlaps))
        winner = int(joint.argmax())
        joint[winner] += self.winner_shift
        return sigmoid(np.minimum(joint, joint[winner])), winner


def _reroll_inputs(log_odds: Vector, word_overlaps: Vector) -> Vector:
    """For each sample: its own log-odds, its agreement with the others, and the mean log-odds."""
    count = len(log_odds)
    support = (word_overlaps.sum(axis=1) - word_overlaps.diagonal()) / (count - 1)
    return np.column_stack([log_odds, support, np.full(count, log_odds.mean())])


@dataclass(frozen=True)
class FirstProfile:
    """`scope` is positive for the kind of question that it was fitted on. No probability outside
    `bounds` is shown. `thinking` lists whether the fitted answers thought, did not, or both.
    `word_problems` is whether enough worked ones were fitted, and were rated truly.
    """

    version: int
    model: str
    setup: Setup
    informative: bool
    check: Validation
    temperatures: tuple[float, float]
    thinking: tuple[bool, ...]
    word_problems: bool
    bounds: tuple[float, float]
    predictor: FirstPredictor
    scope: Linear
    rerolls: FirstRerolls | None
    questions: tuple[str, ...]

    behaviour, lowered_by, looks_back, compares_given = None, 0.0, False, False
    grounded = rating_auroc = msgspec.UNSET
    listed, rated, coverage = MappingProxyType[str, ValidatedKind]({}), frozenset[str](), ""
    details = (
        "This profile is of version 1. It holds under one system prompt, and was not checked "
        "kind by kind. `eagle calibrate` makes a newer one.",
    )

    def __post_init__(self) -> None:
        if not 0 <= self.bounds[0] <= self.bounds[1] <= 1:
            raise ValueError("its bounds are not probabilities")

    @cached_property
    def id(self) -> str:
        return profile_id(self)

    @property
    def k(self) -> int:
        return self.predictor.k

    @property
    def needs_self_rating(self) -> bool:
        return not set(self.predictor.names) <= {*TOKEN_FEATURES, "question"}

    @property
    def reroll_temperature(self) -> float | None:
        return self.rerolls.temperature if self.rerolls else None

    @property
    def shown_bands(self) -> set[int]:
        return {band for band, record in enumerate(self.check.bands) if record.supports(band)}

    def apply(
        self, exchange: Exchange, rivals: list[Observation]
    ) -> tuple[list[Confidence], int | None]:
        question, count = exchange.messages[-1].content, len(rivals)
        readings = [readings_of(question, rival) for rival in rivals]
        if not self._fits(readings[0]):
            return [reasons.MISFIT] * count, None
        if self.scope(readings[0].probed["question"]) < 0:
            return [reasons.not_validated("other")] * count, None
        log_odds = np.array([self.predictor.log_odds(each) for each in readings])
        probabilities, winner = sigmoid(log_odds), int(log_odds.argmax())
        coolest, hottest = self.temperatures
        if count > 1:
            if self.rerolls is None:
                return [reasons.NO_REROLLS] * count, winner
            overlaps = word_overlaps(question, [rival.answer for rival in rivals])
            probabilities, winner = self.rerolls.probabilities(log_odds, overlaps)
            hottest = self.rerolls.temperature
            coolest = hottest - REROLL_TEMPERATURE_SLACK
        if not coolest <= max(rival.temperature for rival in rivals) <= hottest:
            return [reasons.changed("temperature", "temperature")] * count, winner
        pairs = zip(rivals, probabilities, strict=True)
        return [self._verdict(exchange, rival, float(share)) for rival, share in pairs], winner

    def on_grounds(self, _exchange: Exchange, _answer: Observation) -> None:
        return None

    def facts(
        self, exchange: Exchange, answer: Observation, whole: Confidence | None
    ) -> tuple[Fact, ...]:
        return facts_of(exchange, answer, None, None)

    def finds_document(self, exchange: Exchange, answer: Observation) -> bool:
        return False

    def rates_rerolls(self, temperature: float, like: Candidate) -> bool:
        fitted = self.reroll_temperature
        return fitted is not None and 0 <= fitted - temperature <= REROLL_TEMPERATURE_SLACK

    def takes_shortened(self, _temperature: float, /) -> bool:
        return False

    def speaks_against(self, own: Confidence) -> bool:
        return False

    def explain(
        self, why: Explanation, exchange: Exchange, candidate: Candidate, *, is_alone: bool
    ) -> Explanation:
        """It keeps no means of its inputs. A probe's is the accuracy, since it predicts that; the
        EAGLE score's is taken as the middle of its range; the token features get what is left.
        """
        if candidate.confidence.probability is None:
            return replace(why, check=self.check)
        predictor, accuracy, shifts = self.predictor, self.check.accuracy, {}
        values = predictor.values(readings_of(exchange.messages[-1].content, candidate))
        weighed = zip(predictor.inputs, predictor.fusion.weights, values, strict=True)
        for each, weight, value in weighed:
            if each.name in predictor.probes:
                shifts[each.name] = weight * (value - accuracy)
            elif each.name == "eagle":
                shifts[each.name] = weight * (value - (each.low + each.high) / 2)
        if len(shifts) < len(values):
            alone = float(predictor.fusion(values))
            shifts["tokens"] = alone - logit(accuracy) - sum(shifts.values())
        return replace(why, shifts=shifts, check=self.check)

    def _fits(self, readings: Readings) -> bool:
        """Whether its probes are as wide as the model's states."""
        probes = [("question", self.scope), *self.predictor.probes.items()]
        return all(len(p.weights) == len(readings.probed.get(n, p.weights)) for n, p in probes)

    def _verdict(self, exchange: Exchange, rival: Observation, probability: float) -> Confidence:
        answer = rival.answer
        if any(map(speaks_of_doses, [*(each.typed for each in exchange.messages[-3:]), answer])):
            return reasons.not_validated("doses")
        if exchange.has_attachment:
            return reasons.not_validated("documents")
        if claim_of(exchange, rival, "facts").source:
            return reasons.not_validated("follow_ups")
        if bool(rival.thinking) not in self.thinking:
            return reasons.changed("thinking", "setting of thinking")
        if sum(code.count("\n") for code in _CODE_BLOCK.findall(answer)) > _LONG_PROGRAM_LINES:
            return reasons.not_validated("other")
        is_worked = len(exchange.asked.split()) >= _WORD_PROBLEM_WORDS and _RESULT.search(answer)
        if is_worked and not self.word_problems:
            return _WORD_PROBLEM
        shown = min(max(probability, self.bounds[0]), self.bounds[1])
        if band_of(shown) not in self.shown_bands:
            return reasons.UNSUPPORTED_BAND
        return calibrated(shown, self.id, answer)
