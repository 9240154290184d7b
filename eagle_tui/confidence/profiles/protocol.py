"""What a profile of any format is: whose it is, and what it can be asked."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Protocol

import msgspec
import numpy as np

from eagle_tui.confidence.bands import ValidatedKind, Validation
from eagle_tui.confidence.exchange import Exchange
from eagle_tui.confidence.metrics import Estimate
from eagle_tui.confidence.profiles.grounded import GroundedRecords
from eagle_tui.confidence.result import Candidate, Confidence, Explanation
from eagle_tui.messages import Fact, Observation
from eagle_tui.system.digest import digest

# Quantizations of one model lie up to 0.45 apart, and two sizes of SmolLM2 0.57.
_MOST_DISTANCE = 0.5
_BLANK_SLACK = 1 << 20
REROLL_TEMPERATURE_SLACK = 0.25  # cooler samples agree more, and that would pass for knowledge


@dataclass(frozen=True)
class Setup:
    """What a profile belongs to. All but `system` are digests; no template is the file's own."""

    weights: str
    chat_template: str | None
    score_prompt: str
    system: str

    @property
    def with_any_prompts(self) -> "Setup":
        """As a profile of version 2 has it."""
        return Setup(self.weights, self.chat_template, "", "")


@dataclass(frozen=True)
class Behaviour:
    """How sure the model is at each token of a few fixed answers.

    A stretch of zeros can spoil what those answers never touch, so `blank_bytes` counts them.
    """

    outline: str
    logprobs: tuple[float, ...]
    entropies: tuple[float, ...]
    blank_bytes: int

    def __post_init__(self) -> None:
        if not 0 < len(self.logprobs) == len(self.entropies):
            raise ValueError("its record of the model's behaviour is incomplete")

    def distance(self, other: "Behaviour") -> float:
        """The mean difference, in nats."""
        if len(self.logprobs) != len(other.logprobs):
            return np.inf
        gaps = np.subtract(self.logprobs + self.entropies, other.logprobs + other.entropies)
        return float(np.abs(gaps).mean())

    def is_shown_by(self, file: "Behaviour") -> bool:
        # Unused tokens may have blank rows, whose size goes with the quantization.
        is_intact = file.blank_bytes <= 4 * self.blank_bytes + _BLANK_SLACK
        return is_intact and self.outline == file.outline and self.distance(file) <= _MOST_DISTANCE


class Profile(Protocol):
    """Only the code that decodes a file knows one format from another."""

    @property
    def id(self) -> str: ...
    @property
    def model(self) -> str: ...
    @property
    def setup(self) -> Setup: ...
    @property
    def behaviour(self) -> Behaviour | None: ...
    @property
    def questions(self) -> tuple[str, ...]: ...
    @property
    def check(self) -> Validation: ...
    @property
    def informative(self) -> bool: ...
    @property
    def k(self) -> int | None: ...
    @property
    def lowered_by(self) -> float: ...
    @property
    def reroll_temperature(self) -> float | None: ...
    @property
    def grounded(self) -> GroundedRecords | msgspec.UnsetType: ...
    @property
    def rating_auroc(self) -> Estimate | msgspec.UnsetType:
        """How well the EAGLE score ranked answers."""

    @property
    def needs_self_rating(self) -> bool:
        """Whether its verdict on every answer has to wait for the scoring turn."""

    @property
    def looks_back(self) -> bool:
        """Whether it weighs the tokens of earlier answers."""

    @property
    def compares_given(self) -> bool:
        """Whether the model must write an answer of its own, to set a given one against."""

    @property
    def listed(self) -> Mapping[str, ValidatedKind]:
        """Its records, by their names in `eagle calibrate --json`."""

    @property
    def rated(self) -> Set[str]:
        """What gets a frequency: names from `listed`, and "rerolls"."""

    @property
    def shown_bands(self) -> Set[int]: ...
    @property
    def coverage(self) -> str:
        """A sentence for its verdict, or nothing."""

    @property
    def details(self) -> Sequence[str]:
        """The last lines of its full verdict."""

    def apply(
        self, exchange: Exchange, rivals: list[Observation]
    ) -> tuple[list[Confidence], int | None]:
        """The verdict on each whole answer, and the winner if the profile can tell."""

    def on_grounds(self, exchange: Exchange, answer: Observation, /) -> Confidence | None:
        """The verdict on a single whole answer, if there is a record for its grounds."""

    def facts(
        self, exchange: Exchange, answer: Observation, whole: Confidence | None
    ) -> tuple[Fact, ...]: ...

    def finds_document(self, exchange: Exchange, answer: Observation) -> bool:
        """Whether it takes the question to be about a text that was pasted in."""

    def rates_rerolls(self, temperature: float, like: Candidate) -> bool: ...

    def takes_shortened(self, temperature: float, /) -> bool:
        """Whether samples of a fact may stop at their claim, without leaving what it validated."""

    def speaks_against(self, own: Confidence) -> bool:
        """Whether its validation showed that such an answer should get no number."""

    def explain(
        self, why: Explanation, exchange: Exchange, candidate: Candidate, *, is_alone: bool
    ) -> Explanation:
        """`why`, with the profile's own part filled in."""


def encode_profile(profile: Profile) -> str:
    return msgspec.json.encode(profile, order="deterministic").decode() + "\n"


def profile_id(profile: Profile) -> str:
    return digest(encode_profile(profile))[:12]


def question_hash(question: str) -> str:
    """The same whatever the letter case, spacing and final punctuation."""
    return digest(" ".join(question.casefold().split()).rstrip("?. "))[:12]
