"""What profiles of every version hold: whose they are, and how they did."""

from dataclasses import dataclass

import msgspec

from eagle_tui.confidence.bands import NAMES, BandRecord
from eagle_tui.confidence.metrics import Estimate
from eagle_tui.digest import digest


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
class Check:
    """How the meter did on answers that were held out of its fit, with a record for each band."""

    answers: int
    right: int
    auroc: Estimate
    ece: float
    brier: float
    bands: tuple[BandRecord, ...]

    def __post_init__(self) -> None:
        if not 0 < self.right < self.answers or len(self.bands) != len(NAMES):
            raise ValueError("its check does not add up")


def encode_profile(profile: object) -> str:
    return msgspec.json.encode(profile, order="deterministic").decode() + "\n"


def profile_id(profile: object) -> str:
    return digest(encode_profile(profile))[:12]
