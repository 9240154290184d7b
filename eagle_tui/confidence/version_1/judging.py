"""Applying a profile of version 1 to the whole answers to one question."""

import re

import numpy as np

from eagle_tui.claims.agreement import word_overlaps
from eagle_tui.confidence import reasons
from eagle_tui.confidence.claim import claim_of
from eagle_tui.confidence.doses import speaks_of_doses
from eagle_tui.confidence.exchange import Exchange
from eagle_tui.confidence.linear import sigmoid
from eagle_tui.confidence.result import Confidence, calibrated, uncalibrated
from eagle_tui.confidence.version_1.evidence import evidence_of
from eagle_tui.confidence.version_1.profile import FirstProfile
from eagle_tui.confidence.voting import REROLL_TEMPERATURE_SLACK
from eagle_tui.messages import Observation

_LONG_PROGRAM_LINES = 15
_CODE_BLOCK = re.compile(r"```(.*?)(?:```|\Z)", re.DOTALL)
_WORD_PROBLEM_WORDS = 20
_RESULT = re.compile(r"= ?[-$€£]?\d")
_WORD_PROBLEM = uncalibrated("word_problem", "Check the steps yourself.")


def apply_first_profile(
    profile: FirstProfile, exchange: Exchange, rivals: list[Observation]
) -> tuple[list[Confidence], int | None]:
    """Each rival's verdict, and the winner if the profile can tell."""
    question, count = exchange.messages[-1].content, len(rivals)
    evidence = [evidence_of(question, rival) for rival in rivals]
    if not profile.fits(evidence[0]):
        return [reasons.MISFIT] * count, None
    if profile.scope(evidence[0].probed["question"]) < 0:
        return [reasons.not_checked("other")] * count, None
    log_odds = np.array([profile.predictor.log_odds(each) for each in evidence])
    probabilities, winner = sigmoid(log_odds), int(log_odds.argmax())
    coolest, hottest = profile.temperatures
    if count > 1:
        if profile.rerolls is None:
            return [reasons.NO_REROLLS] * count, winner
        overlaps = word_overlaps(question, [rival.answer for rival in rivals])
        probabilities, winner = profile.rerolls.probabilities(log_odds, overlaps)
        hottest = profile.rerolls.temperature
        coolest = hottest - REROLL_TEMPERATURE_SLACK
    if not coolest <= max(rival.temperature for rival in rivals) <= hottest:
        return [reasons.changed("temperature", "temperature")] * count, winner
    pairs = zip(rivals, probabilities, strict=True)
    return [_verdict(profile, exchange, rival, float(share)) for rival, share in pairs], winner


def _verdict(
    profile: FirstProfile, exchange: Exchange, rival: Observation, probability: float
) -> Confidence:
    answer = rival.answer
    if any(map(speaks_of_doses, [*(each.typed for each in exchange.messages[-3:]), answer])):
        return reasons.not_checked("doses")
    if exchange.has_attachment:
        return reasons.not_checked("documents")
    if claim_of(exchange, rival, "facts").source:
        return reasons.not_checked("follow_ups")
    if bool(rival.thinking) not in profile.thinking:
        return reasons.changed("thinking", "setting of thinking")
    if sum(code.count("\n") for code in _CODE_BLOCK.findall(answer)) > _LONG_PROGRAM_LINES:
        return reasons.not_checked("other")
    is_worked = len(exchange.asked.split()) >= _WORD_PROBLEM_WORDS and _RESULT.search(answer)
    if is_worked and not profile.word_problems:
        return _WORD_PROBLEM
    if (shown := profile.shown(probability)) is None:
        return reasons.UNSUPPORTED_BAND
    return calibrated(shown, profile.id, answer)
