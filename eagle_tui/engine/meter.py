"""From the engine's candidates to what the user is told of each, and which one is picked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from eagle_tui.confidence.agreement import agreements
from eagle_tui.confidence.declining import declines
from eagle_tui.confidence.eagle import default_layer_count, eagle_score
from eagle_tui.confidence.evidence import evidence_of
from eagle_tui.confidence.predictor import Rerolls, sigmoid
from eagle_tui.confidence.profile import Profile, Setup
from eagle_tui.confidence.reading import (
    DECLINED,
    NO_PROFILE,
    Confidence,
    highest_rated,
    uncalibrated,
)
from eagle_tui.confidence.word_problems import works_a_word_problem
from eagle_tui.engine.messages import Candidate, Reply
from eagle_tui.engine.profiles import find_profile, profiles_of_same_weights, read_profile
from eagle_tui.errors import EagleError

_LONG_ANSWER_WORDS = 60
_LONG_PROGRAM_LINES = 15
_CODE_BLOCK = re.compile(r"```(.*?)(?:```|\Z)", re.DOTALL)
_REROLL_TEMPERATURE_SLACK = 0.25
_UNSCORED, _DECLINING, _PARTIAL, _WHOLE = range(4)
_SETUP_NAMES = {
    "system": "system prompt",
    "chat_template": "chat template",
    "score_prompt": "scoring prompt",
}

_COVERS_MAIN_ANSWER = "This covers the main answer, not every statement in it."
_UNINFORMATIVE = Confidence(
    "uninformative",
    reason="Calibration found nothing that tells this model's right answers from its wrong ones.",
    reason_code="uninformative",
)
_FOREIGN = uncalibrated("foreign_answer", "A profile holds only for answers that the model writes.")
_NOT_COVERED = uncalibrated(
    "not_covered", "This is unlike the factual questions that the meter was checked on."
)
_CUT_OFF = uncalibrated("cut_off", "The meter was checked on whole answers only.")
_WORD_PROBLEM = uncalibrated(
    "word_problem", "The meter has not passed a check on word problems. Check the steps yourself."
)
_NO_REROLLS = uncalibrated(
    "rerolls_not_measured", "Rerolls have not been checked yet. A longer calibration does that."
)
_UNSUPPORTED_BAND = uncalibrated(
    "unsupported_band", "Too few of the checked answers were like this one to give a frequency."
)
_MISFIT = uncalibrated(
    "profile_unreadable", "The profile does not fit this model. Replace it: `eagle calibrate`."
)


def _changed(code: str, what: str) -> Confidence:
    advice = "Change it back, or run `eagle calibrate` with the same flags."
    return uncalibrated(f"{code}_changed", f"The profile was made with another {what}. {advice}")


@dataclass(frozen=True)
class Meter:
    """`lack` says why there is no profile. `layers` is the user's own k."""

    profile: Profile | None = None
    layers: int | None = None
    lack: Confidence = NO_PROFILE

    def layer_count(self, layers_in_model: int) -> int:
        """The k of the EAGLE score that is reported."""
        fitted = self.profile.predictor.k if self.profile else default_layer_count(layers_in_model)
        return self.layers or min(fitted, layers_in_model)

    def rates_rerolls(self, temperature: float) -> bool:
        """Whether several answers sampled at this temperature can get a probability."""
        rerolls = self.profile.rerolls if self.profile else None
        return rerolls is not None and _covers(rerolls, temperature)

    def judge(self, question: str, reply: Reply) -> Reply:
        candidates, chosen = self.read(question, reply.candidates)
        return replace(reply, candidates=tuple(candidates), chosen=chosen)

    def read(self, question: str, candidates: Sequence[Candidate]) -> tuple[list[Candidate], int]:
        """The candidates with their final confidence, and the winner. It may be applied again."""
        read = [self._without_probability(candidate) for candidate in candidates]
        standings = [_standing(candidate) for candidate in read]
        pool = [index for index, standing in enumerate(standings) if standing == max(standings)]
        rivals = [read[index] for index in pool]
        winner = highest_rated([rival.confidence for rival in rivals])
        if self.profile and self.profile.informative and max(standings) == _WHOLE:
            try:
                verdicts, winner = _apply(self.profile, question, rivals, winner)
            except ValueError:  # its weights have another width than the model's states
                verdicts = [_MISFIT] * len(rivals)
            for index, rival, verdict in zip(pool, rivals, verdicts, strict=True):
                confidence = replace(verdict, eagle=rival.confidence.eagle)
                read[index] = replace(rival, confidence=confidence)
        return read, pool[winner]

    def _without_probability(self, candidate: Candidate) -> Candidate:
        eagle, signals, trace = candidate.confidence.eagle, candidate.signals, candidate.trace
        if eagle is None:
            return candidate
        if source := signals or trace:
            logits = np.array(source.layer_logits, np.float32)
            eagle = eagle_score(logits, self.layer_count(len(logits)), eagle.max, eagle.prompt)
        if declines(candidate.answer):
            verdict = DECLINED
        elif signals is None:
            verdict = _FOREIGN
        elif self.profile is None:
            verdict = self.lack
        elif not self.profile.informative:
            verdict = _UNINFORMATIVE
        else:  # a whole answer of the model's own goes on to `_apply`
            verdict = _CUT_OFF
        return replace(candidate, confidence=replace(verdict, eagle=eagle))


def find_meter(setup: Setup, layers: int | None) -> Meter:
    """Without a profile for `setup`, the meter says what another for these weights differs in."""
    try:
        if path := find_profile(setup):
            profile = read_profile(path)
            return (
                Meter(profile, layers) if profile.setup == setup else Meter(None, layers, _MISFIT)
            )
        others = [read_profile(path).setup for path in profiles_of_same_weights(setup)]
    except EagleError as error:
        return Meter(None, layers, uncalibrated("profile_unreadable", str(error)))
    differences = ([f for f in _SETUP_NAMES if getattr(o, f) != getattr(setup, f)] for o in others)
    if fewest := min(filter(None, differences), key=len, default=None):
        return Meter(None, layers, _changed(fewest[0], _SETUP_NAMES[fewest[0]]))
    return Meter(None, layers)


def _covers(rerolls: Rerolls, temperature: float) -> bool:
    """Cooler samples agree more, and that would pass for knowledge."""
    return rerolls.temperature - _REROLL_TEMPERATURE_SLACK <= temperature <= rerolls.temperature


def _standing(candidate: Candidate) -> int:
    """No score lifts a candidate above one of higher standing."""
    if candidate.confidence.eagle is None:
        return _UNSCORED
    if candidate.confidence.reason_code == "declined":
        return _DECLINING
    return _WHOLE if candidate.finish == "stop" and candidate.signals else _PARTIAL


def _apply(
    profile: Profile, question: str, rivals: list[Candidate], highest: int
) -> tuple[list[Confidence], int]:
    """Each rival's verdict, and the winner: `highest`, where the profile has nothing to say."""
    evidence = [evidence_of(question, rival.signals) for rival in rivals if rival.signals]
    if profile.scope(evidence[0].probed["question"]) < 0:
        return [_NOT_COVERED] * len(rivals), highest
    log_odds = np.array([profile.predictor.log_odds(each) for each in evidence])
    probabilities, winner = sigmoid(log_odds), int(log_odds.argmax())
    hottest = max(rival.temperature for rival in rivals)
    covered = profile.temperatures[0] <= hottest <= profile.temperatures[1]
    if len(rivals) > 1:
        if profile.rerolls is None:
            return [_NO_REROLLS] * len(rivals), winner
        agreeing = agreements(question, [rival.answer for rival in rivals])
        probabilities, winner = profile.rerolls.probabilities(log_odds, agreeing)
        covered = _covers(profile.rerolls, hottest)
    if not covered:
        return [_changed("temperature", "temperature")] * len(rivals), winner
    pairs = zip(rivals, probabilities, strict=True)
    return [_verdict(profile, question, rival, float(share)) for rival, share in pairs], winner


def _verdict(
    profile: Profile, question: str, candidate: Candidate, probability: float
) -> Confidence:
    if bool(candidate.thinking) not in profile.thinking:
        return _changed("thinking", "setting of thinking")
    if (
        sum(code.count("\n") for code in _CODE_BLOCK.findall(candidate.answer))
        > _LONG_PROGRAM_LINES
    ):
        return _NOT_COVERED
    if not profile.word_problems and works_a_word_problem(question, candidate.answer):
        return _WORD_PROBLEM
    if (shown := profile.shown(probability)) is None:
        return _UNSUPPORTED_BAND
    covers = _COVERS_MAIN_ANSWER if len(candidate.answer.split()) > _LONG_ANSWER_WORDS else None
    return Confidence("calibrated", shown, profile=profile.id, covers=covers)
