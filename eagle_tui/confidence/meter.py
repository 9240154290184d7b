"""From the engine's observations to what the user is told of each, and which one is picked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from eagle_tui.claims.agreement import agreeing_groups
from eagle_tui.claims.declining import declines, says_document_lacks_it
from eagle_tui.confidence import reasons
from eagle_tui.confidence.eagle import default_layer_count, eagle_score
from eagle_tui.confidence.exchange import Exchange
from eagle_tui.confidence.facts import facts_of
from eagle_tui.confidence.kinds import asks_for_dose
from eagle_tui.confidence.profiles.files import (
    behaviours,
    find_profile,
    profiles_of_same_weights,
    read_profile,
    shipped_profile,
)
from eagle_tui.confidence.profiles.protocol import Behaviour, Profile, Setup
from eagle_tui.confidence.result import (
    Candidate,
    Confidence,
    EagleScore,
    unavailable,
    uncalibrated,
    with_confidence,
    with_facts,
)
from eagle_tui.confidence.rough_guide import guess_kind, with_rough_guide
from eagle_tui.confidence.unknowable import warning_for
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
_CHANCE = 0.5
# No warning about the question hides these.
_GRAVER = ("model_changed", "profile_unreadable", "repeating", "structured")
_WITHOUT_A_MAIN_CLAIM = ("fiction", "suggestions", "other")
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
        return not (self.profile and self.profile.informative) or self.profile.needs_self_rating

    @property
    def looks_back(self) -> bool:
        return any(each.looks_back for each in self.profiles)

    @property
    def rates_given(self) -> bool:
        return any("given" in each.rated for each in self.profiles)

    @property
    def compares_given(self) -> bool:
        return any(each.compares_given for each in self.profiles)

    @property
    def reroll_temperature(self) -> float:
        """For several answers, unless the user has set one."""
        fitted = (each.reroll_temperature for each in self.profiles)
        return next((each for each in fitted if each is not None), BEST_OF_TEMPERATURE)

    def layer_count(self, layers_in_model: int) -> int:
        """The k of the EAGLE score that is reported."""
        fitted = self.profile and self.profile.k
        return self.layers or min(fitted or default_layer_count(layers_in_model), layers_in_model)

    def rates_rerolls(self, temperature: float, like: Candidate) -> bool:
        """Whether several such answers, sampled at this temperature, can get a probability."""
        if (shipped := self._second(like.confidence)) and shipped.rates_rerolls(temperature, like):
            return True
        if self.rates_rerolls_on_grounds(temperature, like):
            return True
        return self.profile is not None and self.profile.rates_rerolls(temperature, like)

    def rates_rerolls_on_grounds(self, temperature: float, like: Candidate) -> bool:
        records = (each.grounded for each in self.profiles)
        return any(each and each.rates_rerolls(temperature, like) for each in records)

    def takes_shortened(self, temperature: float) -> bool:
        return all(each.takes_shortened(temperature) for each in self.profiles)

    def judge(
        self, messages: Sequence[Message], observations: Sequence[Observation]
    ) -> tuple[tuple[Candidate, ...], int]:
        """The answers to the last of `messages`, each with its confidence; and the winner."""
        exchange = Exchange(messages)
        if len(observations) == 1 and (grounded := self.on_grounds(exchange, observations[0])):
            return (grounded,), 0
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

    def on_grounds(self, exchange: Exchange, answer: Observation) -> Candidate | None:
        """Such a record has weighed the evidence itself, so no contradiction caps its number."""
        verdicts = (each.on_grounds(exchange, answer) for each in self.profiles)
        verdict = next(filter(None, verdicts), None)
        if answer.author != "model":
            return with_confidence(answer, verdict or reasons.UNCHECKED_AUTHOR)
        if verdict is None or self._standing(exchange, answer)[0] != _WHOLE:
            return None
        verdict = replace(verdict, eagle=self._eagle(answer))
        return with_confidence(answer, with_facts(verdict, self.facts(exchange, answer, verdict)))

    def _second(self, own: Confidence) -> "Meter | None":
        """The shipped meter, unless the user's own validation spoke against a number here."""
        if own.is_warning or own.reason_code == RATING_PENDING.code:
            return None
        return None if self.profile and self.profile.speaks_against(own) else self.shipped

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
            applied, winner = profile.apply(exchange, [observations[index] for index in pool])
            for index, verdict in zip(pool, applied, strict=True):
                verdicts[index] = verdict
        elif profile is None and highest == _WHOLE:
            for index in pool:
                verdicts[index] = with_rough_guide(verdicts[index], exchange, observations[index])
        pairs = zip(observations, verdicts, strict=True)
        verdicts = [self._warning(exchange, *each) or each[1] for each in pairs]
        if winner is None:  # unscored answers lose, and the first wins a tie
            winner = int(np.argmax([e.score / e.max if (e := eagles[i]) else -1 for i in pool]))
        candidates = tuple(
            with_confidence(
                observation, self._with_facts(exchange, observation, replace(verdict, eagle=eagle))
            )
            for observation, verdict, eagle in zip(observations, verdicts, eagles, strict=True)
        )
        return candidates, _finished_equal(exchange, candidates, pool[winner])

    def _warning(
        self, exchange: Exchange, answer: Observation, verdict: Confidence
    ) -> Confidence | None:
        """What holds of such a question with any profile, or with none."""
        if verdict.status == "unavailable" or verdict.reason_code in _GRAVER:
            return None
        if verdict.kind is None and asks_for_dose(exchange, [answer]):
            return reasons.not_validated("doses")
        return warning_for(exchange, answer, verdict.kind)

    def facts(
        self, exchange: Exchange, answer: Observation, whole: Confidence | None = None
    ) -> tuple[Fact, ...]:
        """Without the verdict on the `whole`, the answer may still be unfinished."""
        if self.profile is None:
            return facts_of(exchange, answer, guess_kind(exchange, answer), None)
        if self.shipped and "single_facts" not in self.profile.listed:
            return self.shipped.facts(exchange, answer, whole)
        return self.profile.facts(exchange, answer, whole)

    def _with_facts(self, exchange: Exchange, answer: Observation, whole: Confidence) -> Confidence:
        if answer.rating == SCORING_OFF or answer.looped:
            return whole
        facts = self.facts(exchange, answer, whole)
        if whole.probability is not None:
            highest = highest_allowed(exchange, answer)
            whole = replace(whole, probability=min(whole.probability, highest))
        elif whole.is_unknowable:  # the model is as sure of a stale name as of any other
            facts = tuple(f if f.correction else Fact(f.start, f.end, f.text) for f in facts)
        elif self._found_nothing(whole, facts) and not answer.evidence:
            whole = replace(reasons.NO_CLAIMS, kind=whole.kind, eagle=whole.eagle)
        return with_facts(whole, facts)

    def _found_nothing(self, whole: Confidence, facts: Sequence[Fact]) -> bool:
        """Only a profile that rates single facts can say so."""
        return (
            whole.reason_code == "not_covered"
            and whole.kind in _WITHOUT_A_MAIN_CLAIM
            and any("single_facts" in each.rated for each in self.profiles)
            and not any(fact.doubtful or fact.probability is not None for fact in facts)
        )

    def _eagle(self, observation: Observation) -> EagleScore | None:
        if isinstance(rating := observation.rating, Unrated):
            return None
        k = self.layer_count(len(rating.layer_logits))
        eagle = eagle_score(rating.layer_logits, k, rating.maximum, rating.prompt)
        ranking = next((each.rating_auroc for each in self.profiles if each.rating_auroc), None)
        return replace(eagle, is_telling=not ranking or ranking.low > _CHANCE)

    def _does_without_rating(self, observation: Observation) -> bool:
        if observation.rating == RATING_SKIPPED:
            return not (self.profile and self.needs_self_rating)
        # A given answer that was cancelled may have been read only in part.
        unrated = (RATING_PENDING,) if observation.given else (RATING_PENDING, CANCELLED)
        is_read = observation.finish == "stop" and observation.rating in unrated
        return is_read and bool(observation.tokens) and not self.needs_self_rating

    def _standing(self, exchange: Exchange, observation: Observation) -> tuple[int, Confidence]:
        """No score lifts an answer above one of higher standing. The verdict is the profile's to
        improve on, for a whole answer.
        """
        profile, rating, whole = self.profile, observation.rating, observation.finish == "stop"
        if isinstance(rating, Unrated) and not self._does_without_rating(observation):
            why = replace(reasons.REPEATING, status="unavailable") if observation.looped else None
            return _UNSCORED, why or unavailable(rating)
        if observation.looped:
            return _PARTIAL, reasons.REPEATING
        if says_document_lacks_it(observation.answer) and (
            exchange.has_attachment or (profile and profile.finds_document(exchange, observation))
        ):
            return _DECLINING, reasons.NOT_IN_DOCUMENT
        if declines(observation.answer):
            return _DECLINING, reasons.DECLINED
        lacks_own = profile and profile.compares_given and not observation.own
        if observation.given and (lacks_own or not (profile and "given" in profile.rated)):
            return _PARTIAL, reasons.FOREIGN
        if profile and (observation.steered or observation.structured):
            return _PARTIAL, reasons.STEERED if observation.steered else reasons.STRUCTURED
        if observation.cut_thought and whole:
            return _PARTIAL, reasons.CUT_THOUGHT
        verdict = reasons.CUT_OFF
        if profile is None or not profile.informative:
            verdict = reasons.UNINFORMATIVE if profile else self.no_profile_reason
        return _WHOLE if whole else _PARTIAL, verdict


def _finished_equal(exchange: Exchange, candidates: Sequence[Candidate], winner: int) -> int:
    """One that says the same, is as likely, and needs no finishing; or else the winner."""
    best = candidates[winner]
    if not best.shortened or best.confidence.probability is None:
        return winner
    groups = agreeing_groups(exchange.asked, [each.answer for each in candidates])
    equals = (
        index
        for index in next(group for group in groups if winner in group)
        if candidates[index].confidence.probability == best.confidence.probability
    )
    return next((index for index in equals if not candidates[index].shortened), winner)


def needs_behaviour(setup: Setup, outline: str) -> bool:
    """Whether it could win this file a profile, or cost it one. Measuring takes seconds."""
    known = behaviours(setup.chat_template)
    return find_profile(setup) in known or any(each.outline == outline for each in known.values())


def find_meter(setup: Setup, layers: int | None, behaviour: Behaviour | None = None) -> Meter:
    """Without a profile for `setup`, the meter says what another for these weights differs in."""
    try:
        if path := find_profile(setup, behaviour):
            profile = read_profile(path)
            if (profile.behaviour and behaviour) or profile.setup in (
                setup,
                setup.with_any_prompts,
            ):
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
