"""Today's profile, which is validated kind by kind. Its fields are the file's format."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from msgspec import UNSET, UnsetType

from eagle_tui.claims.agreement import agreeing_groups
from eagle_tui.claims.numbers import numbers_in
from eagle_tui.claims.words import words_in
from eagle_tui.confidence import reasons
from eagle_tui.confidence.bands import ValidatedKind, Validation
from eagle_tui.confidence.exchange import Exchange
from eagle_tui.confidence.facts import facts_of
from eagle_tui.confidence.kinds import (
    KINDS,
    LATER_KINDS,
    THOUGHT_OR_NOT,
    VALIDATED_KINDS,
    Kind,
    KindTeller,
    kind_in_words,
    speaks_of_doses,
    tell_kind,
)
from eagle_tui.confidence.linear import Predictor, Signals, logit, sigmoid
from eagle_tui.confidence.metrics import Estimate
from eagle_tui.confidence.profiles.grounded import KIND_OF, GroundedRecords, probability_of
from eagle_tui.confidence.profiles.probed import (
    MOST_FOR_A_FICTION,
    STATE_SIGNAL,
    ProbedRecords,
    state_signals,
)
from eagle_tui.confidence.profiles.protocol import (
    REROLL_TEMPERATURE_SLACK,
    Behaviour,
    Setup,
    profile_id,
)
from eagle_tui.confidence.profiles.voting import Rerolls, vote
from eagle_tui.confidence.result import Candidate, Confidence, Explanation, calibrated, unavailable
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
from eagle_tui.messages import RATING_PENDING, Fact, Observation, SelfRating, State

FORMAT_VERSION = 3  # it only adds to version 2
COVERS_GIVEN = "This goes by what the model knows. A right answer that it does not know rates low."
_ENOUGH_TO_OVERRULE = 50  # with fewer answers, a kind fails only for want of them
_SHIFT_NAMES = {
    **dict.fromkeys(SHARED_SIGNALS, "tokens"),
    **dict.fromkeys(THINKING_SIGNALS, "thinking"),
    RATING_SIGNAL: "eagle",
    STATE_SIGNAL: "writing",
}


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
    log-odds of facts were `lowered_by` so much after validation, whose questions were easy.
    The last three are left out of a file that has none, which so keeps its id.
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
    grounded: GroundedRecords | UnsetType = UNSET
    probed: ProbedRecords | UnsetType = UNSET
    rating_auroc: Estimate | UnsetType = UNSET

    needs_self_rating = False

    def __post_init__(self) -> None:
        every = [
            (k, THINKING_SIGNALS * thought, each) for (k, thought), each in self.records.items()
        ]
        every += [(kind, (STATE_SIGNAL,), each) for kind, each in self._probed_kinds.items()]
        for kind, further, record in every:
            known = {*SHARED_SIGNALS, *OWN_SIGNALS.get(kind, ()), *further}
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
    def _probed_kinds(self) -> dict[Kind, ValidatedKind]:
        kinds = self.probed.kinds if self.probed else {}
        return {kind: record for kind, record in kinds.items() if not record.failure}

    @property
    def every_rerolls(self) -> list[Rerolls]:
        return [each for each in (self.rerolls, *self.other_rerolls) if each]

    @property
    def informative(self) -> bool:
        return any(record.failure is None for record in self.records.values())

    @property
    def looks_back(self) -> bool:
        return self.informative

    @property
    def compares_given(self) -> bool:
        weights = record.predictor.weights if (record := self.passed("given")) else ()
        return any(each.signal in OWN_SIGNALS["given"] for each in weights)

    @property
    def reroll_temperature(self) -> float | None:
        return self.rerolls.temperature if self.rerolls else None

    @property
    def listed(self) -> dict[str, ValidatedKind]:
        records = [*self.kinds.items(), ("single_facts", self.single_facts)]
        records += [(f"{kind}_after_thinking", each) for kind, each in self.after_thinking.items()]
        if self.self_rated_facts:
            records.append(("self_rated_facts", self.self_rated_facts.checked))
        records += [(f"{kind}_with_state", each) for kind, each in self._probed_kinds.items()]
        records += self.grounded.records.items() if self.grounded else ()
        return {name: record for name, record in records if record}

    @property
    def rated(self) -> set[str]:
        passed = {name for name, record in self.listed.items() if not record.failure}
        seconds = {"self_rated_facts", *(f"{kind}_with_state" for kind in self._probed_kinds)}
        return passed - seconds | {*self._probed_kinds} | ({"rerolls"} if self.rerolls else set())

    @property
    def shown_bands(self) -> set[int]:
        return {band for each in self.records.values() if not each.failure for band in each.bands}

    @property
    def coverage(self) -> str:
        names = [
            kind_in_words(kind, thought)
            for thought in THOUGHT_OR_NOT
            for kind in VALIDATED_KINDS
            if self.passed(kind, thought) or (kind in self._probed_kinds and not thought)
        ]
        return f"It is checked on {', '.join(names)}."

    @property
    def details(self) -> list[str]:
        if not self.informative:
            return []
        rows = {KINDS[kind]: self.kinds.get(kind) for kind in VALIDATED_KINDS}
        for kind in filter(self.after_thinking.get, VALIDATED_KINDS):
            rows[f"{kind.replace('_', '-')} after thinking"] = self.after_thinking[kind]
        for kind in filter(self._probed_kinds.get, VALIDATED_KINDS):
            rows[f"{kind.replace('_', '-')}, with the state"] = self._probed_kinds[kind]
        if self.self_rated_facts:
            rows["facts, with the self-rating"] = self.self_rated_facts.checked
        rows["single facts within an answer"] = self.single_facts
        for name, record in sorted(self.grounded.records.items()) if self.grounded else ():
            rows[_in_words(name)] = record
        names = (kind_in_words(k, each.thought) for each in self.every_rerolls for k in each.kinds)
        checked = sorted(self.grounded.rerolls) if self.grounded else []
        rerolled = [*dict.fromkeys(names), *(f"answers {_in_words(each)}" for each in checked)]
        return [
            f"\n{'Kind':<34}Answers  Right  AUROC              ECE",
            *(f"{name:<34}{_figures(record)}" for name, record in rows.items()),
            f"\nRerolls are checked on {', '.join(rerolled) or 'nothing yet'}.",
        ]

    def kinds_for(self, thought: bool) -> dict[Kind, ValidatedKind]:
        return self.after_thinking if thought else self.kinds

    def passed(self, kind: Kind, thought: bool = False) -> ValidatedKind | None:
        record = self.kinds_for(thought).get(kind)
        return record if record and record.failure is None else None

    def with_rerolls(self, fitted: Sequence[Rerolls]) -> "KindProfile":
        """Those of them that passed take precedence, in their order."""
        every = [*(each for each in fitted if each.kinds), *self.every_rerolls]
        return replace(self, rerolls=next(iter(every), None), other_rerolls=tuple(every[1:]))

    def apply(
        self, exchange: Exchange, rivals: list[Observation]
    ) -> tuple[list[Confidence], int | None]:
        state, count = self._state_of(rivals[0]), len(rivals)
        if state is None:
            return [reasons.MISFIT] * count, None
        kind = tell_kind(self.recogniser, exchange, state, rivals)
        premise = self.probed.premise_score(rivals) if self.probed else None
        kind = "facts" if kind == "premises" and premise is not None else kind
        thought = [bool(rival.thinking) for rival in rivals]
        temperature = max(each.temperature for each in rivals)
        rerolls = self.rerolls_for(kind, temperature, any(thought)) if count > 1 else None
        records = [self._record_for(kind, exchange, rival, count == 1, rerolls) for rival in rivals]
        if not all(records):
            return [replace(self._why_unvalidated(kind), kind=kind)] * count, None
        parts, signals = zip(*filter(None, records), strict=True)
        rated, first = self.self_rated_facts, rivals[0]
        waits = rated and rated.covers(kind, first) and first.rating == RATING_PENDING
        if count == 1 and waits and STATE_SIGNAL not in signals[0]:
            return [replace(unavailable(RATING_PENDING), kind=kind)], None

        log_odds = np.array([p.predictor.log_odds(s) for p, s in zip(parts, signals, strict=True)])
        groups = agreeing_groups(exchange.asked, [rival.answer for rival in rivals])
        probabilities, winner = sigmoid(log_odds), vote(log_odds, groups)
        (coolest, hottest), refusal = self.temperatures, None
        if rerolls:
            probabilities = rerolls.probabilities(log_odds, groups)
        elif count > 1 and not self._rerolls_of(kind, any(thought)):
            refusal = reasons.NO_REROLLS
        elif count > 1 or (kind != "given" and not coolest <= temperature <= hottest):
            refusal = reasons.changed("temperature", "temperature")

        if kind == "facts" and (premise or 0) > 0 and probabilities.max() >= MOST_FOR_A_FICTION:
            return [reasons.not_validated("premises")] * count, winner
        facts = self.passed("facts")

        def verdict(rival: Observation, record: ValidatedKind, probability: float) -> Confidence:
            shown = record.shown(probability)
            if shown is None or _works_on(exchange, rival, kind):
                return reasons.UNSUPPORTED_BAND
            if (
                highest := ceiling(facts.predictor if facts else None, exchange, rival, kind)
            ) is None:
                return reasons.UNRATED_SOURCE
            confidence = calibrated(min(shown, highest), self.id, rival.answer)
            return replace(confidence, covers=COVERS_GIVEN) if kind == "given" else confidence

        rows = zip(rivals, parts, probabilities, strict=True)
        return [replace(refusal or verdict(*row), kind=kind) for row in rows], winner

    def on_grounds(self, exchange: Exchange, answer: Observation) -> Confidence | None:
        if not (answer.grounds and (record := self._grounded_record(answer))):
            return None
        if speaks_of_doses(exchange.asked) or speaks_of_doses(answer.answer):
            return reasons.not_validated("doses")
        verdict = reasons.UNSUPPORTED_BAND
        if (probability := probability_of(record, answer.grounds)) is not None:
            verdict = calibrated(probability, self.id, answer.answer)
        return replace(verdict, kind=KIND_OF[answer.grounds.by])

    def _grounded_record(self, answer: Observation) -> ValidatedKind | None:
        return self.grounded.record_for(answer) if self.grounded else None

    def facts(
        self, exchange: Exchange, answer: Observation, whole: Confidence | None
    ) -> tuple[Fact, ...]:
        if (state := self._state_of(answer)) is None:
            return facts_of(exchange, answer, None, None)
        kind = (whole and whole.kind) or tell_kind(self.recogniser, exchange, state, [answer])
        record, (coolest, hottest) = self.single_facts, self.temperatures
        is_usual = not (answer.structured or answer.thinking)
        if not (is_usual and coolest <= answer.temperature <= hottest) or (
            record and record.failure
        ):
            record = None
        return facts_of(exchange, answer, kind, record, whole.probability if whole else None)

    def finds_document(self, exchange: Exchange, answer: Observation) -> bool:
        state = self._state_of(answer)
        return state is not None and self.recogniser.kind_of(exchange, state) == "documents"

    def rates_rerolls(self, temperature: float, like: Candidate) -> bool:
        rerolls = self.rerolls_for(like.confidence.kind, temperature, bool(like.thinking))
        return rerolls is not None

    def takes_shortened(self, temperature: float) -> bool:
        rerolls = self.rerolls_for("facts", temperature)
        return rerolls is None or bool(rerolls.shortened)

    def speaks_against(self, own: Confidence) -> bool:
        return own.reason_code in ("uninformative", "unsupported_band") or any(
            kind == own.kind and each.failure and each.check.answers >= _ENOUGH_TO_OVERRULE
            for (kind, _), each in self.records.items()
        )

    def explain(
        self, why: Explanation, exchange: Exchange, candidate: Candidate, *, is_alone: bool
    ) -> Explanation:
        kind, thought = candidate.confidence.kind or "other", bool(candidate.thinking)
        kinds = {
            name: (each.check.answers, each.check.right, each.failure is None)
            for name, each in self.kinds_for(thought).items()
        }
        record, shifts = self.passed(kind, thought), {}
        if candidate.grounds and (grounded := self._grounded_record(candidate)):
            shifts = _shifts(kind, grounded, candidate.grounds.signals)
            why = replace(why, outsider=candidate.grounds.by)
            return replace(why, shifts=shifts, check=grounded.check, kinds=kinds)
        rerolls = None if is_alone else next(iter(self._rerolls_of(kind, thought)), None)
        if candidate.confidence.probability is not None and (
            found := self._record_for(kind, exchange, candidate, is_alone, rerolls)
        ):
            record, shifts = found[0], _shifts(kind, *found)
        lowered_by = self.lowered_by if kind == "facts" else 0.0
        if lowered_by and shifts:
            shifts |= {"tokens": shifts["tokens"] + lowered_by, "easy_check": -lowered_by}
        validation = record.check if record else None
        return replace(why, shifts=shifts, check=validation, kinds=kinds, lowered_by=lowered_by)

    def _state_of(self, answer: Observation) -> State | None:
        """None unless its kind can be told from it."""
        state = answer.question_state
        return state if state is not None and self.recogniser.fits(state) else None

    def _rerolls_of(self, kind: Kind | None, thought: bool) -> list[Rerolls]:
        return [e for e in self.every_rerolls if kind in e.kinds and e.thought == thought]

    def rerolls_for(
        self, kind: Kind | None, temperature: float, thought: bool = False
    ) -> Rerolls | None:
        for each in self._rerolls_of(kind, thought):
            if 0 <= each.temperature - temperature <= REROLL_TEMPERATURE_SLACK:
                return each
        return None

    def _record_for(
        self,
        kind: Kind,
        exchange: Exchange,
        answer: Observation,
        is_alone: bool,
        rerolls: Rerolls | None,
    ) -> tuple[ValidatedKind, Signals] | None:
        """The record that rates this answer, and the signals that it weighs."""
        probed, rated = self.probed, self.self_rated_facts
        if probed and kind in self._probed_kinds:
            holds = answer.temperature <= probed.hottest if is_alone else rerolls and rerolls.probed
            if holds and (more := state_signals(probed.probe, answer)):
                return probed.kinds[kind], signals_of(exchange, answer, kind) | more
        if not (record := self.passed(kind, bool(answer.thinking))) or not is_measured(answer):
            return None
        signals = signals_of(exchange, answer, kind)
        if is_alone and rated and (more := rated.signals(kind, answer)):
            return rated.checked, signals | more
        return record, signals

    def _why_unvalidated(self, kind: Kind) -> Confidence:
        """If it has passed in one way, it is the other that these answers needed."""
        if self.passed(kind):
            return reasons.ONLY_WITHOUT_THINKING
        return (
            reasons.ONLY_AFTER_THINKING if self.passed(kind, True) else reasons.not_validated(kind)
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
    if back is None and kind == "documents" and exchange.answers:
        claim = claim_of(exchange, answer, "follow_ups")
        names = " ".join(word.text for word in claim.words if word.is_name)
        back = (
            claim.source if names and not words_in(names) & exchange.words_of_attachments else None
        )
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


def _works_on(exchange: Exchange, answer: Observation, kind: Kind) -> bool:
    """From an earlier turn's file, to a number that it lacks. That was never validated."""
    *before, asked = exchange.messages[::2]
    goes_on = kind in (*LATER_KINDS, "sums") and any(each.files for each in before[-1:])
    if asked.files or not (goes_on or (kind == "documents" and exchange.has_attachment)):
        return False
    known = {each.value for each in numbers_in("\n".join(exchange.question_and_document))}
    return any(each.value not in known for each in numbers_in(answer.answer))


def _shifts(kind: Kind, record: ValidatedKind, signals: Signals) -> dict[str, float]:
    """A kind's own signals are summed under its name."""
    # The mean of log-odds is not the log-odds of the mean. The tokens make most of that gap.
    shifts = {"tokens": record.predictor.usual - logit(record.check.accuracy)}
    for weight in record.predictor.weights:
        name = _SHIFT_NAMES.get(weight.signal, kind)
        shifts[name] = shifts.get(name, 0) + weight.shift(signals)
    return shifts


def _in_words(grounded: str) -> str:
    return grounded.replace("_by_", " by the ")


def _figures(record: ValidatedKind | None) -> str:
    if record is None:
        return f"{'':>7}  not checked"
    validation = record.check
    outcome = f"{validation.auroc.with_interval()} {validation.ece:.3f}"
    if record.failure:
        outcome = f"not passed: {record.failure}"
    return f"{validation.answers:>7,}  {validation.accuracy:>5.0%}  {outcome}"
