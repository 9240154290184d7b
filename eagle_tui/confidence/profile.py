"""What calibration learned about one model. These fields are the profile file's format."""

from dataclasses import dataclass, field
from functools import cached_property

import msgspec
import numpy as np

from eagle_tui.confidence.bands import NAMES, band_of
from eagle_tui.confidence.behaviour import Behaviour
from eagle_tui.confidence.exchange import Exchange
from eagle_tui.confidence.fact_signals import FACT_SIGNALS
from eagle_tui.confidence.kinds import CHECKED_KINDS, LATER_KINDS, THOUGHT_OR_NOT, Kind
from eagle_tui.confidence.linear import Linear
from eagle_tui.confidence.profile_parts import Check, Setup, profile_id
from eagle_tui.confidence.signals import (
    OWN_SIGNALS,
    RATING_SIGNAL,
    SHARED_SIGNALS,
    Signals,
    rating_log_odds,
)
from eagle_tui.confidence.thinking import THINKING_SIGNALS
from eagle_tui.confidence.version_1.profile import FirstProfile
from eagle_tui.confidence.voting import REROLL_TEMPERATURE_SLACK, Rerolls
from eagle_tui.digest import digest
from eagle_tui.messages import Observation, SelfRating, State

FORMAT_VERSION = 2
# A dose must not slip through, so a far lower score than another kind's is enough for it.
_DOSE_SCORE = 0.3


@dataclass(frozen=True)
class Recogniser:
    """Tells a question's kind from the model's state on reading it.

    Each probe scores about 1 for its kind and 0 for others. Under `floor`, it is none of them.
    """

    probes: dict[Kind, Linear]
    floor: float

    def fits(self, state: State) -> bool:
        return all(len(probe.weights) == len(state) for probe in self.probes.values())

    def scores(self, exchange: Exchange, state: State) -> dict[Kind, float]:
        """Of the kinds that such a conversation can be."""
        impossible = [*LATER_KINDS] * (not exchange.answers)
        impossible += ["documents"] * (not exchange.may_hold_document)
        return {k: float(probe(state)) for k, probe in self.probes.items() if k not in impossible}

    def kind_of(self, exchange: Exchange, state: State) -> Kind:
        scores = self.scores(exchange, state)
        if scores.get("doses", 0) >= _DOSE_SCORE:
            return "doses"
        if exchange.has_attachment and "documents" not in scores:  # it has never been shown one
            return "documents"
        likely = [kind for kind, score in scores.items() if score >= self.floor]
        return max(likely, key=scores.__getitem__) if likely else "other"


@dataclass(frozen=True)
class Weight:
    """A signal is held to the range that it had in the fit. `usual` was its mean."""

    signal: str
    weight: float
    low: float
    usual: float
    high: float

    def shift(self, signals: Signals) -> float:
        return self.weight * (min(max(signals[self.signal], self.low), self.high) - self.usual)


@dataclass(frozen=True)
class Predictor:
    """The log-odds of being right, for one kind of answer."""

    usual: float
    weights: tuple[Weight, ...]

    def __post_init__(self) -> None:
        figures = [x for w in self.weights for x in (w.weight, w.low, w.usual, w.high)]
        Linear(tuple(figures), self.usual)  # which checks their range

    def log_odds(self, signals: Signals) -> float:
        return self.usual + sum(weight.shift(signals) for weight in self.weights)


@dataclass(frozen=True)
class CheckedKind:
    """`failure` says why it gets no frequency. One is shown only in `bands`, within `bounds`."""

    predictor: Predictor
    check: Check
    failure: str | None
    bounds: tuple[float, float]
    bands: tuple[int, ...]

    def __post_init__(self) -> None:
        if not 0 <= self.bounds[0] <= self.bounds[1] <= 1:
            raise ValueError("its bounds are not probabilities")
        if not set(self.bands) <= set(range(len(NAMES))):
            raise ValueError("it names a band that does not exist")

    def shown(self, probability: float) -> float | None:
        probability = float(np.clip(probability, *self.bounds))
        return probability if band_of(probability) in self.bands else None


@dataclass(frozen=True)
class SelfRatedFacts:
    """A second record for plain facts, which also weighs the EAGLE score of the last `k` layers.

    It holds under one scoring prompt, for a single answer that was given at once.
    """

    prompt: str
    maximum: int
    k: int
    hottest: float
    checked: CheckedKind

    def __post_init__(self) -> None:
        used = {weight.signal for weight in self.checked.predictor.weights}
        if not used <= {*SHARED_SIGNALS, RATING_SIGNAL} or self.checked.failure or self.k < 1:
            raise ValueError("its record of self-rated facts is not one that this Eagle can use")

    def covers(self, kind: Kind, answer: Observation) -> bool:
        return kind == "facts" and not answer.thinking and answer.temperature <= self.hottest

    def signals(self, kind: Kind, answer: Observation) -> Signals | None:
        """What it adds to the kind's own. None if it does not hold for this answer."""
        rating = answer.rating
        if not (self.covers(kind, answer) and isinstance(rating, SelfRating)):
            return None
        is_same = (rating.prompt, rating.maximum) == (self.prompt, self.maximum)
        if not is_same or len(rating.layer_logits) < self.k:
            return None
        return {RATING_SIGNAL: rating_log_odds(rating, self.k)}


@dataclass(frozen=True)
class Profile:
    """`kinds` rates answers that were given at once, and `after_thinking` the others. `check` pools
    those that passed. `k` is the EAGLE score's, if any answers were rated. `single_facts` rates
    each fact within an answer. Of the temperatures that were tried for rerolls, `rerolls` has the
    one that gave the most right answers. `behaviour` finds the model in another file. The
    log-odds of facts were `lowered_by` so much after the check, because its questions were easy.
    """

    version: int
    model: str
    setup: Setup
    check: Check
    temperatures: tuple[float, float]
    k: int | None
    recogniser: Recogniser
    kinds: dict[Kind, CheckedKind]
    rerolls: Rerolls | None
    questions: tuple[str, ...]
    single_facts: CheckedKind | None = None
    other_rerolls: tuple[Rerolls, ...] = ()
    behaviour: Behaviour | None = None
    lowered_by: float = 0.0
    after_thinking: dict[Kind, CheckedKind] = field(default_factory=dict)
    self_rated_facts: SelfRatedFacts | None = None

    def __post_init__(self) -> None:
        for (kind, thought), checked in self.records.items():
            known = {*SHARED_SIGNALS, *OWN_SIGNALS.get(kind, ()), *THINKING_SIGNALS * thought}
            used = {weight.signal for weight in checked.predictor.weights}
            if kind not in CHECKED_KINDS or not used <= known:
                raise ValueError("it uses a signal or a kind that this Eagle does not know")
        weights = self.single_facts.predictor.weights if self.single_facts else ()
        if not {weight.signal for weight in weights} <= set(FACT_SIGNALS):
            raise ValueError("it uses a signal that this Eagle does not know")
        if self.k is not None and self.k < 1:
            raise ValueError("its k is under 1")

    @cached_property
    def id(self) -> str:
        return profile_id(self)

    @property
    def records(self) -> dict[tuple[Kind, bool], CheckedKind]:
        """By kind, and by whether the model thought first."""
        return {
            (kind, thought): checked
            for thought in THOUGHT_OR_NOT
            for kind, checked in self.kinds_for(thought).items()
        }

    @property
    def informative(self) -> bool:
        return any(checked.failure is None for checked in self.records.values())

    def kinds_for(self, thought: bool) -> dict[Kind, CheckedKind]:
        return self.after_thinking if thought else self.kinds

    def passed(self, kind: Kind, thought: bool = False) -> CheckedKind | None:
        checked = self.kinds_for(thought).get(kind)
        return checked if checked and checked.failure is None else None

    def rerolls_of(self, kind: Kind | None, thought: bool) -> list[Rerolls]:
        every = filter(None, (self.rerolls, *self.other_rerolls))
        return [each for each in every if kind in each.kinds and each.thought == thought]

    def rerolls_for(
        self, kind: Kind | None, temperature: float, thought: bool = False
    ) -> Rerolls | None:
        for each in self.rerolls_of(kind, thought):
            if 0 <= each.temperature - temperature <= REROLL_TEMPERATURE_SLACK:
                return each
        return None

    def for_facts_of(self, answer: Observation) -> CheckedKind | None:
        checked, (coolest, hottest) = self.single_facts, self.temperatures
        holds = coolest <= answer.temperature <= hottest
        holds &= not (answer.structured or answer.thinking)
        return checked if holds and checked and checked.failure is None else None


AnyProfile = Profile | FirstProfile


@dataclass(frozen=True)
class _Header:
    version: int


def question_hash(question: str) -> str:
    """The same whatever the letter case, spacing and final punctuation."""
    return digest(" ".join(question.casefold().split()).rstrip("?. "))[:12]


def decode_profile(text: str) -> AnyProfile:
    """Raises msgspec.DecodeError with what is wrong."""
    version = msgspec.json.decode(text, type=_Header).version
    if version == 1:
        return msgspec.json.decode(text, type=FirstProfile)
    if version != FORMAT_VERSION:
        raise msgspec.DecodeError(
            f"it has version {version}, and this Eagle reads 1 to {FORMAT_VERSION}"
        )
    return msgspec.json.decode(text, type=Profile)
