"""From the engine's observations to what the user is told of each, and which one is picked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from eagle_tui.claims.declining import declines, says_document_lacks_it
from eagle_tui.confidence import reasons
from eagle_tui.confidence.eagle import default_layer_count, eagle_score
from eagle_tui.confidence.exchange import Exchange
from eagle_tui.confidence.facts import facts_of
from eagle_tui.confidence.kinds import tell_kind
from eagle_tui.confidence.profiles.by_kind import KindProfile, apply_profile
from eagle_tui.confidence.profiles.files import (
    Profile,
    behaviours,
    find_profile,
    profiles_of_same_weights,
    read_profile,
    shipped_profile,
)
from eagle_tui.confidence.profiles.protocol import REROLL_TEMPERATURE_SLACK, Behaviour, Setup
from eagle_tui.confidence.profiles.version_1 import apply_first_profile
from eagle_tui.confidence.result import (
    Candidate,
    Confidence,
    EagleScore,
    unavailable,
    uncalibrated,
    with_confidence,
)
from eagle_tui.confidence.rough_guide import guess_kind, with_rough_guide
from eagle_tui.confidence.signals.answers import OWN_SIGNALS
from eagle_tui.confidence.weighing import highest_allowed
from eagle_tui.errors import EagleError
from eagle_tui.messages import (
    CANCELLED,
    RATING_PENDING,
    RATING_SKIPPED,
    SCORING_OFF,
    Fact,
    Message,
    Observation,
    Unrated,
)
from eagle_tui.settings.schema import BEST_OF_TEMPERATURE

_UNSCORED, _DECLINING, _PARTIAL, _WHOLE = range(4)
_ENOUGH_TO_OVERRULE = 50  # with fewer answers, a kind fails only for want of them
_SETUP_NAMES = {
    "system": "system prompt",
    "chat_template": "chat template",
    "score_prompt": "scoring prompt",
}


@dataclass(frozen=True)
class Meter:
    """`layers` is the user's own k. `shipped` rates what the user's own profile does not cover."""

    profile: Profile | None = None
    layers: int | None = None
    no_profile_reason: Confidence = reasons.NO_PROFILE
    shipped: "Meter | None" = None

    @property
    def profiles(self) -> list[Profile]:
        return [each for each in (self.profile, self.shipped and self.shipped.profile) if each]

    def profile_of(self, confidence: Confidence) -> Profile | None:
        return next((each for each in self.profiles if each.id == confidence.profile), self.profile)

    @property
    def needs_self_rating(self) -> bool:
        """Whether its verdict on every answer has to wait for the scoring turn."""
        if self.profile is None or not self.profile.informative:
            return True
        return (
            not isinstance(self.profile, KindProfile) and self.profile.predictor.needs_self_rating
        )

    @property
    def looks_back(self) -> bool:
        """Whether it weighs the tokens of earlier answers."""
        return any(isinstance(each, KindProfile) and each.informative for each in self.profiles)

    @property
    def rates_given(self) -> bool:
        return any(map(_rates_given, self.profiles))

    @property
    def compares_given(self) -> bool:
        """Whether the model must write an answer of its own, to set a given one against."""
        return any(map(_compares_given, self.profiles))

    @property
    def reroll_temperature(self) -> float:
        """For several answers, unless the user has set one."""
        fitted = (each.rerolls.temperature for each in self.profiles if each.rerolls)
        return next(fitted, BEST_OF_TEMPERATURE)

    def layer_count(self, layers_in_model: int) -> int:
        """The k of the EAGLE score that is reported."""
        fitted = self.profile and self.profile.k
        return self.layers or min(fitted or default_layer_count(layers_in_model), layers_in_model)

    def rates_rerolls(self, temperature: float, like: Candidate) -> bool:
        """Whether several such answers, sampled at this temperature, can get a probability."""
        profile = self.profile
        if (shipped := self._second(like.confidence)) and shipped.rates_rerolls(temperature, like):
            return True
        if profile is None or profile.rerolls is None:
            return False
        if isinstance(profile, KindProfile):
            kind, thought = like.confidence.kind, bool(like.thinking)
            return profile.rerolls_for(kind, temperature, thought) is not None
        return 0 <= profile.rerolls.temperature - temperature <= REROLL_TEMPERATURE_SLACK

    def judge(
        self, messages: Sequence[Message], observations: Sequence[Observation]
    ) -> tuple[tuple[Candidate, ...], int]:
        """The answers to the last of `messages`, each with its confidence; and the winner."""
        exchange = Exchange(messages)
        candidates, winner = self._judge(exchange, observations)
        own = candidates[winner].confidence
        if own.probability is None and (shipped := self._second(own)):
            others, other = shipped._judge(exchange, observations)
            if others[other].confidence.probability is not None:
                return others, other
        return candidates, winner

    def lowered(
        self, messages: Sequence[Message], candidate: Candidate, probability: float
    ) -> Candidate:
        """With its facts, which may go by the probability of the whole."""
        whole = replace(candidate.confidence, probability=probability)
        return with_confidence(candidate, self._with_facts(Exchange(messages), candidate, whole))

    def _second(self, own: Confidence) -> "Meter | None":
        """The shipped meter, unless the user's own check spoke against a number here."""
        if own.kind == "doses" or own.reason_code == RATING_PENDING.code:
            return None
        if isinstance(profile := self.profile, KindProfile):
            failed = {
                kind
                for (kind, _), each in profile.records.items()
                if each.failure and each.check.answers >= _ENOUGH_TO_OVERRULE
            }
            if own.kind in failed or own.reason_code in ("uninformative", "unsupported_band"):
                return None
        return self.shipped

    def _judge(
        self, exchange: Exchange, observations: Sequence[Observation]
    ) -> tuple[tuple[Candidate, ...], int]:
        profile = self.profile
        standings = [self._standing(exchange, observation) for observation in observations]
        verdicts, highest = [each[1] for each in standings], max(each[0] for each in standings)
        pool = [index for index, each in enumerate(standings) if each[0] == highest]
        eagles = [self._eagle(observation) for observation in observations]
        winner = None
        if profile and profile.informative and highest == _WHOLE:
            rivals = [observations[index] for index in pool]
            if isinstance(profile, KindProfile):
                applied, winner = apply_profile(profile, exchange, rivals)
            else:
                applied, winner = apply_first_profile(profile, exchange, rivals)
            for index, verdict in zip(pool, applied, strict=True):
                verdicts[index] = verdict
        elif profile is None and highest == _WHOLE:
            for index in pool:
                verdicts[index] = with_rough_guide(verdicts[index], exchange, observations[index])
        if winner is None:  # unscored answers lose, and the first wins a tie
            winner = int(np.argmax([e.score / e.max if (e := eagles[i]) else -1 for i in pool]))
        candidates = tuple(
            with_confidence(
                observation, self._with_facts(exchange, observation, replace(verdict, eagle=eagle))
            )
            for observation, verdict, eagle in zip(observations, verdicts, eagles, strict=True)
        )
        return candidates, pool[winner]

    def facts(
        self, exchange: Exchange, answer: Observation, whole: Confidence | None = None
    ) -> tuple[Fact, ...]:
        """Without the verdict on the `whole`, the answer may still be unfinished."""
        profile, state = self.profile, answer.question_state
        if self.shipped and not (isinstance(profile, KindProfile) and profile.single_facts):
            return self.shipped.facts(exchange, answer, whole)
        if not (
            isinstance(profile, KindProfile)
            and state is not None
            and profile.recogniser.fits(state)
        ):
            kind = guess_kind(exchange, answer) if profile is None else None
            return facts_of(exchange, answer, kind, None)
        kind = (whole and whole.kind) or tell_kind(profile.recogniser, exchange, state, [answer])
        probability = whole.probability if whole else None
        return facts_of(exchange, answer, kind, profile.for_facts_of(answer), probability)

    def _with_facts(self, exchange: Exchange, answer: Observation, whole: Confidence) -> Confidence:
        if answer.rating == SCORING_OFF or answer.looped:
            return whole
        facts = self.facts(exchange, answer, whole)
        if whole.probability is not None:
            highest = highest_allowed(exchange, answer)
            whole = replace(whole, probability=min(whole.probability, highest))
        return replace(whole, facts=facts)

    def _eagle(self, observation: Observation) -> EagleScore | None:
        if isinstance(rating := observation.rating, Unrated):
            return None
        k = self.layer_count(len(rating.layer_logits))
        return eagle_score(rating.layer_logits, k, rating.maximum, rating.prompt)

    def _does_without_rating(self, observation: Observation) -> bool:
        if observation.rating == RATING_SKIPPED:
            return not (self.profile and self.needs_self_rating)
        # A given answer that was cancelled may have been read only in part.
        unrated = (RATING_PENDING,) if observation.given else (RATING_PENDING, CANCELLED)
        is_read = observation.finish == "stop" and observation.rating in unrated
        return is_read and bool(observation.tokens) and not self.needs_self_rating

    def _has_document(self, exchange: Exchange, observation: Observation) -> bool:
        profile, state = self.profile, observation.question_state
        if (
            isinstance(profile, KindProfile)
            and state is not None
            and profile.recogniser.fits(state)
        ):
            return (
                exchange.has_attachment
                or profile.recogniser.kind_of(exchange, state) == "documents"
            )
        return exchange.has_attachment

    def _standing(self, exchange: Exchange, observation: Observation) -> tuple[int, Confidence]:
        """No score lifts an answer above one of higher standing. The verdict is the profile's to
        improve on, for a whole answer.
        """
        rating, whole = observation.rating, observation.finish == "stop"
        if isinstance(rating, Unrated) and not self._does_without_rating(observation):
            why = replace(reasons.REPEATING, status="unavailable") if observation.looped else None
            return _UNSCORED, why or unavailable(rating)
        if observation.looped:
            return _PARTIAL, reasons.REPEATING
        if says_document_lacks_it(observation.answer) and self._has_document(exchange, observation):
            return _DECLINING, reasons.NOT_IN_DOCUMENT
        if declines(observation.answer):
            return _DECLINING, reasons.DECLINED
        lacks_own = _compares_given(self.profile) and not observation.own
        if observation.given and (lacks_own or not _rates_given(self.profile)):
            return _PARTIAL, reasons.FOREIGN
        if self.profile and (observation.steered or observation.structured):
            return _PARTIAL, reasons.STEERED if observation.steered else reasons.STRUCTURED
        if observation.cut_thought and whole:
            return _PARTIAL, reasons.CUT_THOUGHT
        verdict = reasons.CUT_OFF
        if self.profile is None or not self.profile.informative:
            verdict = reasons.UNINFORMATIVE if self.profile else self.no_profile_reason
        return _WHOLE if whole else _PARTIAL, verdict


def _compares_given(profile: Profile | None) -> bool:
    record = profile.passed("given") if isinstance(profile, KindProfile) else None
    weights = record.predictor.weights if record else ()
    return any(each.signal in OWN_SIGNALS["given"] for each in weights)


def _rates_given(profile: Profile | None) -> bool:
    return isinstance(profile, KindProfile) and profile.passed("given") is not None


def needs_behaviour(setup: Setup, outline: str) -> bool:
    """Whether it could win this file a profile, or cost it one. Measuring takes seconds."""
    known = behaviours(setup.chat_template)
    return find_profile(setup) in known or any(each.outline == outline for each in known.values())


def find_meter(setup: Setup, layers: int | None, behaviour: Behaviour | None = None) -> Meter:
    """Without a profile for `setup`, the meter says what another for these weights differs in."""
    try:
        if path := find_profile(setup, behaviour):
            profile = read_profile(path)
            known = profile.behaviour if isinstance(profile, KindProfile) else None
            if (known and behaviour) or profile.setup in (setup, setup.with_any_prompts):
                shipped = shipped_profile(setup, behaviour) or path
                second = None if shipped == path else Meter(read_profile(shipped), layers)
                return Meter(profile, layers, shipped=second)
            return Meter(None, layers, reasons.MISFIT)
        if find_profile(setup):
            return Meter(None, layers, reasons.OTHER_MODEL)
        others = [read_profile(path).setup for path in profiles_of_same_weights(setup)]
    except EagleError as error:
        return Meter(None, layers, uncalibrated("profile_unreadable", str(error)))
    if fewest := min(filter(None, (_differences(o, setup) for o in others)), key=len, default=None):
        return Meter(None, layers, reasons.changed(fewest[0], _SETUP_NAMES[fewest[0]]))
    return Meter(None, layers)


def _differences(fitted: Setup, setup: Setup) -> list[str]:
    setup = setup.with_any_prompts if fitted == fitted.with_any_prompts else setup
    return [name for name in _SETUP_NAMES if getattr(fitted, name) != getattr(setup, name)]
