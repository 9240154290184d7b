"""What a profile of any format is: whose it is, and what it can be asked."""

from dataclasses import dataclass

import msgspec
import numpy as np

from eagle_tui.digest import digest

# docs/measurements.md has the distances between quantizations, and between different models.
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


def encode_profile(profile: object) -> str:
    return msgspec.json.encode(profile, order="deterministic").decode() + "\n"


def profile_id(profile: object) -> str:
    return digest(encode_profile(profile))[:12]


def question_hash(question: str) -> str:
    """The same whatever the letter case, spacing and final punctuation."""
    return digest(" ".join(question.casefold().split()).rstrip("?. "))[:12]
