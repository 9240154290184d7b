"""Today's profile, which is validated kind by kind. Its fields are the file's format."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from eagle_tui.claims.agreement import agreeing_groups
from eagle_tui.confidence import reasons
from eagle_tui.confidence.bands import ValidatedKind, Validation
from eagle_tui.confidence.exchange import Exchange
from eagle_tui.confidence.kinds import THOUGHT_OR_NOT, VALIDATED_KINDS, Kind, KindTeller, tell_kind
from eagle_tui.confidence.linear import Predictor, Signals, sigmoid
from eagle_tui.confidence.profiles.protocol import (
    REROLL_TEMPERATURE_SLACK,
    Behaviour,
    Setup,
    profile_id,
)
from eagle_tui.confidence.profiles.voting import Rerolls, vote
from eagle_tui.confidence.result import Confidence, calibrated, unavailable
from eagle_tui.confidence.signals.answers import (
    OWN_SIGNALS,
    RATING_SIGNAL,
    SHARED_SIGNALS,
    earlier_signals,
    rating_log_odds,
    signals_of,
)
from eagle_tui.confidence.signals.claim import claim_of, earlier_answers, only_affirms
from eagle_tui.confidence.signals.facts import FACT_SIGNALS
from eagle_tui.confidence.signals.tokens import THINKING_SIGNALS, is_measured
from eagle_tui.confidence.weighing import highest_allowed
from eagle_tui.messages import RATING_PENDING, Observation, SelfRating

FORMAT_VERSION = 2
COVERS_GIVEN = "This goes by what the model knows. A right answer that it does not know rates low."


@dataclass(frozen=True)
class SelfRatedFacts:
    """A second record for plain facts, which also weighs the EAGLE score of the last `k` layers.

    It holds under one scoring prompt, for a single answer that was given at once.
    """

    prompt: str
    maximum: int
    k: int
    hottest: float
    checked: ValidatedKind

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
class KindProfile:
    """`kinds` rates answers that were given at once, and `after_thinking` the others. `check` pools
    those that passed. `k` is the EAGLE score's, if any answers were rated. `single_facts` rates
    each fact within an answer. Of the temperatures that were tried for rerolls, `rerolls` has the
    one that gave the most right answers. `behaviour` finds the model in another file. The
    log-odds of facts were `lowered_by` so much after the check, because its questions were easy.
    """

    version: int
    model: str
    setup: Setup
    check: Validation
    temperatures: tuple[float, float]
    k: int | None
    recogniser: KindTeller
    kinds: dict[Kind, ValidatedKind]
    rerolls: Rerolls | None
    questions: tuple[str, ...]
    single_facts: ValidatedKind | None = None
    other_rerolls: tuple[Rerolls, ...] = ()
    behaviour: Behaviour | None = None
    lowered_by: float = 0.0
    after_thinking: dict[Kind, ValidatedKind] = field(default_factory=dict)
    self_rated_facts: SelfRatedFacts | None = None

    def __post_init__(self) -> None:
        for (kind, thought), record in self.records.items():
            known = {*SHARED_SIGNALS, *OWN_SIGNALS.get(kind, ()), *THINKING_SIGNALS * thought}
            used = {weight.signal for weight in record.predictor.weights}
            if kind not in VALIDATED_KINDS or not used <= known:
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
    def records(self) -> dict[tuple[Kind, bool], ValidatedKind]:
        """By kind, and by whether the model thought first."""
        return {
            (kind, thought): record
            for thought in THOUGHT_OR_NOT
            for kind, record in self.kinds_for(thought).items()
        }

    @property
    def informative(self) -> bool:
        return any(record.failure is None for record in self.records.values())

    def kinds_for(self, thought: bool) -> dict[Kind, ValidatedKind]:
        return self.after_thinking if thought else self.kinds

    def passed(self, kind: Kind, thought: bool = False) -> ValidatedKind | None:
        record = self.kinds_for(thought).get(kind)
        return record if record and record.failure is None else None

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

    def for_facts_of(self, answer: Observation) -> ValidatedKind | None:
        record, (coolest, hottest) = self.single_facts, self.temperatures
        holds = coolest <= answer.temperature <= hottest
        holds &= not (answer.structured or answer.thinking)
        return record if holds and record and record.failure is None else None


def apply_profile(
    profile: KindProfile, exchange: Exchange, rivals: list[Observation]
) -> tuple[list[Confidence], int | None]:
    """Each rival's verdict, and the winner if the profile can tell."""
    state, count = rivals[0].question_state, len(rivals)
    if state is None or not profile.recogniser.fits(state):
        return [reasons.MISFIT] * count, None
    kind = tell_kind(profile.recogniser, exchange, state, rivals)
    thought = [bool(rival.thinking) for rival in rivals]
    if not all(profile.passed(kind, each) for each in thought) or not all(map(is_measured, rivals)):
        return [replace(_why_unvalidated(profile, kind), kind=kind)] * count, None
    rated, first = profile.self_rated_facts, rivals[0]
    if count == 1 and rated and rated.covers(kind, first) and first.rating == RATING_PENDING:
        return [replace(unavailable(RATING_PENDING), kind=kind)], None

    found = (record_for(profile, kind, exchange, rival, is_alone=count == 1) for rival in rivals)
    parts, signals = zip(*filter(None, found), strict=True)
    log_odds = np.array([p.predictor.log_odds(s) for p, s in zip(parts, signals, strict=True)])
    groups = agreeing_groups(exchange.asked, [rival.answer for rival in rivals])
    probabilities, winner = sigmoid(log_odds), vote(log_odds, groups)
    (coolest, hottest), refusal = profile.temperatures, None
    temperature = max(each.temperature for each in rivals)
    if count > 1 and (rerolls := profile.rerolls_for(kind, temperature, any(thought))):
        probabilities = rerolls.probabilities(log_odds, groups)
    elif count > 1 and not profile.rerolls_of(kind, any(thought)):
        refusal = reasons.NO_REROLLS
    elif count > 1 or (kind != "given" and not coolest <= temperature <= hottest):
        refusal = reasons.changed("temperature", "temperature")

    facts = profile.passed("facts")

    def verdict(rival: Observation, record: ValidatedKind, probability: float) -> Confidence:
        if (shown := record.shown(probability)) is None:
            return reasons.UNSUPPORTED_BAND
        if (highest := ceiling(facts.predictor if facts else None, exchange, rival, kind)) is None:
            return reasons.UNRATED_SOURCE
        confidence = calibrated(min(shown, highest), profile.id, rival.answer)
        return replace(confidence, covers=COVERS_GIVEN) if kind == "given" else confidence

    rows = zip(rivals, parts, probabilities, strict=True)
    return [replace(refusal or verdict(*row), kind=kind) for row in rows], winner


def record_for(
    profile: KindProfile, kind: Kind, exchange: Exchange, answer: Observation, *, is_alone: bool
) -> tuple[ValidatedKind, Signals] | None:
    """The record that rates this answer, and the signals that it weighs."""
    if not (record := profile.passed(kind, bool(answer.thinking))):
        return None
    signals, rated = signals_of(exchange, answer, kind), profile.self_rated_facts
    if is_alone and rated and (more := rated.signals(kind, answer)):
        return rated.checked, signals | more
    return record, signals


def _why_unvalidated(profile: KindProfile, kind: Kind) -> Confidence:
    """If it has passed in one way, it is the other that these answers needed."""
    if profile.passed(kind):
        return reasons.ONLY_WITHOUT_THINKING
    return (
        reasons.ONLY_AFTER_THINKING if profile.passed(kind, True) else reasons.not_validated(kind)
    )


def ceiling(
    facts: Predictor | None, exchange: Exchange, answer: Observation, kind: Kind
) -> float | None:
    """The most that it may be shown with; None if that cannot be known.

    A model is sure of whatever it copies, so saying a thing again must not raise its number.
    """
    highest = highest_allowed(exchange, answer)
    insists = kind == "challenges" or (kind == "follow_ups" and only_affirms(answer.answer))
    back = 1 if insists else claim_of(exchange, answer, kind).source
    if back is None:
        return highest
    source = earlier_answers(exchange, answer)[-back]
    probability = source.probability
    if not source.judged and facts and (signals := earlier_signals(exchange, answer, back)):
        probability = float(sigmoid(facts.log_odds(signals)))
    if probability is not None:
        return min(highest, probability)
    # A word from a story or an explanation has brought its own doubt along, if it was measured.
    return highest if source.tokens and not insists else None
