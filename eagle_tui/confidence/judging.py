"""Applying a profile to the whole answers to one question."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from eagle_tui.claims.agreement import agreeing_groups
from eagle_tui.confidence import reasons
from eagle_tui.confidence.claim import claim_of, earlier_answers, only_affirms
from eagle_tui.confidence.doses import speaks_of_doses
from eagle_tui.confidence.exchange import Exchange
from eagle_tui.confidence.kinds import LATER_KINDS, UNCHECKED_KINDS, Kind
from eagle_tui.confidence.linear import sigmoid
from eagle_tui.confidence.profile import CheckedKind, Predictor, Profile, Recogniser
from eagle_tui.confidence.result import Confidence, calibrated, unavailable
from eagle_tui.confidence.signals import Signals, earlier_signals, signals_of
from eagle_tui.confidence.thinking import is_measured
from eagle_tui.confidence.voting import vote
from eagle_tui.confidence.weighing import highest_allowed
from eagle_tui.messages import RATING_PENDING, Observation, State

_MESSAGES_SEARCHED_FOR_DOSES = 5
COVERS_GIVEN = "This goes by what the model knows. A right answer that it does not know rates low."


def recognise(
    recogniser: Recogniser, exchange: Exchange, state: State, answers: Sequence[Observation]
) -> Kind:
    """The kind of these answers to one question."""
    kind = recogniser.kind_of(exchange, state)
    said = exchange.messages[-_MESSAGES_SEARCHED_FOR_DOSES if kind in LATER_KINDS else -1 :]
    if any(
        map(speaks_of_doses, [*(each.typed for each in said), *(each.answer for each in answers)])
    ):
        return "doses"
    if any(each.given for each in answers) and kind not in UNCHECKED_KINDS:
        return "other" if kind == "documents" else "given"
    return kind


def apply_profile(
    profile: Profile, exchange: Exchange, rivals: list[Observation]
) -> tuple[list[Confidence], int | None]:
    """Each rival's verdict, and the winner if the profile can tell."""
    state, count = rivals[0].question_state, len(rivals)
    if state is None or not profile.recogniser.fits(state):
        return [reasons.MISFIT] * count, None
    kind = recognise(profile.recogniser, exchange, state, rivals)
    thought = [bool(rival.thinking) for rival in rivals]
    if not all(profile.passed(kind, each) for each in thought) or not all(map(is_measured, rivals)):
        return [replace(_why_unchecked(profile, kind), kind=kind)] * count, None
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

    def verdict(rival: Observation, checked: CheckedKind, probability: float) -> Confidence:
        if (shown := checked.shown(probability)) is None:
            return reasons.UNSUPPORTED_BAND
        if (highest := ceiling(facts.predictor if facts else None, exchange, rival, kind)) is None:
            return reasons.UNRATED_SOURCE
        confidence = calibrated(min(shown, highest), profile.id, rival.answer)
        return replace(confidence, covers=COVERS_GIVEN) if kind == "given" else confidence

    rows = zip(rivals, parts, probabilities, strict=True)
    return [replace(refusal or verdict(*row), kind=kind) for row in rows], winner


def record_for(
    profile: Profile, kind: Kind, exchange: Exchange, answer: Observation, *, is_alone: bool
) -> tuple[CheckedKind, Signals] | None:
    """The record that rates this answer, and the signals that it weighs."""
    if not (checked := profile.passed(kind, bool(answer.thinking))):
        return None
    signals, rated = signals_of(exchange, answer, kind), profile.self_rated_facts
    if is_alone and rated and (more := rated.signals(kind, answer)):
        return rated.checked, signals | more
    return checked, signals


def _why_unchecked(profile: Profile, kind: Kind) -> Confidence:
    """If it has passed in one way, it is the other that these answers needed."""
    if profile.passed(kind):
        return reasons.ONLY_WITHOUT_THINKING
    return reasons.ONLY_AFTER_THINKING if profile.passed(kind, True) else reasons.not_checked(kind)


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
