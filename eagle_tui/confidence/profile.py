"""What calibration learned about one model file. These fields are the profile file's format."""

from dataclasses import dataclass
from functools import cached_property

import msgspec

from eagle_tui.confidence.bands import NAMES, BandRecord, band_of
from eagle_tui.confidence.evidence import Evidence
from eagle_tui.confidence.metrics import Estimate
from eagle_tui.confidence.predictor import Linear, Predictor, Rerolls
from eagle_tui.digest import digest

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Setup:
    """What a profile belongs to. All but `system` are digests; no template is the file's own."""

    weights: str
    chat_template: str | None
    score_prompt: str
    system: str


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


@dataclass(frozen=True)
class Profile:
    """`scope` is positive for the kind of question that it was fitted on. No probability outside
    `bounds` is shown. `thinking` lists whether the fitted answers thought, did not, or both.
    `word_problems` is whether enough worked ones were fitted, and were rated truly.
    """

    version: int
    model: str
    setup: Setup
    informative: bool
    check: Check
    temperatures: tuple[float, float]
    thinking: tuple[bool, ...]
    word_problems: bool
    bounds: tuple[float, float]
    predictor: Predictor
    scope: Linear
    rerolls: Rerolls | None
    questions: tuple[str, ...]

    def __post_init__(self) -> None:
        if not 0 <= self.bounds[0] <= self.bounds[1] <= 1:
            raise ValueError("its bounds are not probabilities")

    @cached_property
    def id(self) -> str:
        return digest(encode_profile(self))[:12]

    def fits(self, evidence: Evidence) -> bool:
        """Whether its probes are as wide as the model's states."""
        probes = [("question", self.scope), *self.predictor.probes.items()]
        return all(len(p.weights) == len(evidence.probed.get(n, p.weights)) for n, p in probes)

    def shown(self, probability: float) -> float | None:
        """The probability within the bounds; None in a band that the check does not support."""
        probability = min(max(probability, self.bounds[0]), self.bounds[1])
        band = band_of(probability)
        return probability if self.check.bands[band].supports(band) else None


@dataclass(frozen=True)
class _Header:
    version: int


def question_hash(question: str) -> str:
    """The same whatever the letter case, spacing and final punctuation."""
    return digest(" ".join(question.casefold().split()).rstrip("?. "))[:12]


def encode_profile(profile: Profile) -> str:
    return msgspec.json.encode(profile, order="deterministic").decode() + "\n"


def decode_profile(text: str) -> Profile:
    """Raises msgspec.DecodeError with what is wrong."""
    version = msgspec.json.decode(text, type=_Header).version
    if version != FORMAT_VERSION:
        raise msgspec.DecodeError(
            f"it has version {version}, and this Eagle reads {FORMAT_VERSION}"
        )
    return msgspec.json.decode(text, type=Profile)
