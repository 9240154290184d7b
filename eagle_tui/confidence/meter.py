"""From the engine's observations to what the user is told of each, and which one is picked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from eagle_tui.confidence.agreement import word_overlaps
from eagle_tui.confidence.declining import declines
from eagle_tui.confidence.eagle import default_layer_count, eagle_score
from eagle_tui.confidence.evidence import evidence_of
from eagle_tui.confidence.predictor import Rerolls, sigmoid
from eagle_tui.confidence.profile import Profile, Setup
from eagle_tui.confidence.profile_files import find_profile, profiles_of_same_weights, read_profile
from eagle_tui.confidence.result import (
    Candidate,
    Confidence,
    EagleScore,
    unavailable,
    uncalibrated,
    with_confidence,
)
from eagle_tui.confidence.word_problems import works_a_word_problem
from eagle_tui.errors import EagleError
from eagle_tui.messages import CANCELLED, RATING_PENDING, Message, Observation, Unrated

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
_NO_PROFILE = uncalibrated(
    "no_profile", "Not yet checked against known answers. `eagle calibrate` does that."
)
_DECLINED = unavailable(
    Unrated("declined", "The model says that it does not know, or will not answer.")
)
_REPEATING = uncalibrated(
    "repeating", "The model was repeating itself, so Eagle stopped it. Reword the question."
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
    """`layers` is the user's own k."""

    profile: Profile | None = None
    layers: int | None = None
    no_profile_reason: Confidence = _NO_PROFILE

    @property
    def needs_self_rating(self) -> bool:
        """Whether its verdict on an answer has to wait for the scoring turn."""
        profile = self.profile
        return not (profile and profile.informative) or profile.predictor.needs_self_rating

    def layer_count(self, layers_in_model: int) -> int:
        """The k of the EAGLE score that is reported."""
        fitted = self.profile.predictor.k if self.profile else default_layer_count(layers_in_model)
        return self.layers or min(fitted, layers_in_model)

    def rates_rerolls(self, temperature: float) -> bool:
        """Whether several answers sampled at this temperature can get a probability."""
        rerolls = self.profile.rerolls if self.profile else None
        return rerolls is not None and _covers(rerolls, temperature)

    def judge(
        self, question: Message, observations: Sequence[Observation]
    ) -> tuple[tuple[Candidate, ...], int]:
        """The answers to one question, each with its confidence; and the winner."""
        standings, verdicts = map(list, zip(*map(self._standing, observations), strict=True))
        pool = [index for index, standing in enumerate(standings) if standing == max(standings)]
        eagles = [self._eagle(observation) for observation in observations]
        # Unscored answers lose, and the first wins a tie.
        winner = int(np.argmax([e.score / e.max if (e := eagles[i]) else -1 for i in pool]))
        if self.profile and self.profile.informative and max(standings) == _WHOLE:
            rivals = [observations[index] for index in pool]
            applied, winner = _apply(self.profile, question.content, rivals, winner)
            for index, verdict in zip(pool, applied, strict=True):
                verdicts[index] = verdict
        candidates = tuple(
            with_confidence(observation, replace(verdict, eagle=eagle))
            for observation, verdict, eagle in zip(observations, verdicts, eagles, strict=True)
        )
        return candidates, pool[winner]

    def _eagle(self, observation: Observation) -> EagleScore | None:
        if isinstance(rating := observation.rating, Unrated):
            return None
        k = self.layer_count(len(rating.layer_logits))
        return eagle_score(rating.layer_logits, k, rating.maximum, rating.prompt)

    def _standing(self, observation: Observation) -> tuple[int, Confidence]:
        """No score lifts an answer above one of higher standing. The verdict is the profile's to
        improve on, for a whole answer.
        """
        rating, whole = observation.rating, observation.finish == "stop" and not observation.given
        can_do_without = whole and rating in (RATING_PENDING, CANCELLED)
        if isinstance(rating, Unrated) and (self.needs_self_rating or not can_do_without):
            why = replace(_REPEATING, status="unavailable") if observation.looped else None
            return _UNSCORED, why or unavailable(rating)
        if observation.looped:
            return _PARTIAL, _REPEATING
        if declines(observation.answer):
            return _DECLINING, _DECLINED
        if observation.given:
            return _PARTIAL, _FOREIGN
        verdict = _CUT_OFF
        if self.profile is None or not self.profile.informative:
            verdict = _UNINFORMATIVE if self.profile else self.no_profile_reason
        return _WHOLE if whole else _PARTIAL, verdict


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


def _apply(
    profile: Profile, question: str, rivals: list[Observation], highest: int
) -> tuple[list[Confidence], int]:
    """Each rival's verdict, and the winner: `highest`, where the profile has nothing to say."""
    evidence = [evidence_of(question, rival) for rival in rivals]
    if not profile.fits(evidence[0]):
        return [_MISFIT] * len(rivals), highest
    if profile.scope(evidence[0].probed["question"]) < 0:
        return [_NOT_COVERED] * len(rivals), highest
    log_odds = np.array([profile.predictor.log_odds(each) for each in evidence])
    probabilities, winner = sigmoid(log_odds), int(log_odds.argmax())
    hottest = max(rival.temperature for rival in rivals)
    covered = profile.temperatures[0] <= hottest <= profile.temperatures[1]
    if len(rivals) > 1:
        if profile.rerolls is None:
            return [_NO_REROLLS] * len(rivals), winner
        overlaps = word_overlaps(question, [rival.answer for rival in rivals])
        probabilities, winner = profile.rerolls.probabilities(log_odds, overlaps)
        covered = _covers(profile.rerolls, hottest)
    if not covered:
        return [_changed("temperature", "temperature")] * len(rivals), winner
    pairs = zip(rivals, probabilities, strict=True)
    return [_verdict(profile, question, rival, float(share)) for rival, share in pairs], winner


def _verdict(
    profile: Profile, question: str, candidate: Observation, probability: float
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
