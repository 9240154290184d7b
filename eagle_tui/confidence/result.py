"""What the meter holds for one answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from eagle_tui.confidence.bands import Validation
from eagle_tui.confidence.kinds import MOST_WORDS_OF_A_CLAIM, Kind
from eagle_tui.messages import EarlierAnswer, Fact, Observation, Outsider, Source, Unrated

RoughGuide = Literal["steady", "wavering", "shaky"]
# Facts are calibrated on set questions. In free text, some of the doubt is only about what to say
# next, and their odds of being right are so much better. It was fitted on 40 answers.
_FREE_TEXT_ODDS = 2.3
_COVERS_MAIN_ANSWER = "This covers the main answer, not every statement in it."


@dataclass(frozen=True)
class EagleScore:
    """The model's rating of its own answer, from 0 to `max`. It is not a probability.

    It `is_telling` unless calibration found it no better than chance on this model.
    """

    score: float
    max: int
    prompt: str
    distribution: tuple[float, ...]
    layers: tuple[int, ...]
    is_telling: bool = True


@dataclass(frozen=True)
class Confidence:
    """The `confidence` object of the JSON output.

    `covers` limits what a probability is about. `kind` is what the meter took the question for.
    Without a profile, `rough_guide` says how much the model hesitated. `expected_wrong_facts`
    is how many are likely to be wrong of those `facts` that have a probability.
    """

    status: Literal["calibrated", "uncalibrated", "uninformative", "unavailable"]
    probability: float | None = None
    reason: str | None = None
    reason_code: str | None = None
    profile: str | None = None
    eagle: EagleScore | None = None
    covers: str | None = None
    kind: Kind | None = None
    facts: tuple[Fact, ...] = ()
    rough_guide: RoughGuide | None = None
    expected_wrong_facts: float | None = None

    @property
    def is_unknowable(self) -> bool:
        """Whether the answer is a guess, or may be stale, however sure the model was."""
        return self.reason_code in ("cannot_know", "may_have_changed")

    @property
    def is_warning(self) -> bool:
        return self.is_unknowable or self.kind == "doses"


@dataclass(frozen=True)
class Candidate(Observation):
    """An answer with what the meter says of it."""

    confidence: Confidence = field(kw_only=True)

    def as_earlier(self, sources: tuple[Source, ...] = ()) -> EarlierAnswer:
        """After thinking, its tokens only show how sure the model was of copying."""
        tokens, confidence = () if self.thinking else self.tokens, self.confidence
        return EarlierAnswer(tokens, True, confidence.probability, confidence.facts, sources)

    @property
    def was_cut_off(self) -> bool:
        """By the length limit, and not because it was repeating itself."""
        return self.finish == "length" and self.confidence.reason_code != "repeating"


def with_confidence(observation: Observation, confidence: Confidence) -> Candidate:
    return Candidate(**dict[str, Any](vars(observation), confidence=confidence))


def with_facts(confidence: Confidence, facts: tuple[Fact, ...]) -> Confidence:
    """Facts that only share the answer's probability are not counted."""
    is_the_claim = confidence.probability is not None and len(facts) == 1
    expected = None if is_the_claim or confidence.kind == "documents" else expected_wrong(facts)
    return replace(confidence, facts=facts, expected_wrong_facts=expected)


def expected_wrong(facts: Sequence[Fact]) -> float | None:
    """None unless one has a probability."""
    chances = [fact.probability for fact in facts if fact.probability is not None]
    risks = [(1 - each) / (1 - each + each * _FREE_TEXT_ODDS) for each in chances]
    return sum(risks) if risks else None


def calibrated(probability: float, profile: str, answer: str) -> Confidence:
    covers = _COVERS_MAIN_ANSWER if len(answer.split()) > MOST_WORDS_OF_A_CLAIM else None
    return Confidence("calibrated", probability, profile=profile, covers=covers)


def uncalibrated(reason_code: str, reason: str) -> Confidence:
    return Confidence("uncalibrated", reason=reason, reason_code=reason_code)


def unavailable(why: Unrated) -> Confidence:
    return Confidence("unavailable", reason=why.reason, reason_code=why.code)


@dataclass(frozen=True)
class Explanation:
    """`doubtful` has words with the chance that the model gave each, lowest first.

    `shifts` are in log-odds, and lead from the accuracy in `check` to the probability shown.
    `kinds` has, for each that was validated: its answers, how many were right, and whether it
    passed. The profile has `lowered_by` so much what validation found. If it has weighed the
    opinion of an `outsider`, that is the shift under the kind's name, and `check` is of
    such answers.
    """

    layer_logits: list[list[float]]
    doubtful: list[tuple[str, float]]
    shifts: dict[str, float]
    check: Validation | None
    kinds: dict[Kind, tuple[int, int, bool]] = field(default_factory=dict)
    lowered_by: float = 0.0
    outsider: Outsider | None = None
