"""What passes between the app and the engine.

Those that are never copied or stored are Structs: a dataclass adds a millisecond to every start.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from eagle_tui.confidence.reading import Confidence
from eagle_tui.errors import UsageError
from eagle_tui.settings import schema
from eagle_tui.settings.schema import AnswerSettings, EngineSettings, ScoreSettings

if TYPE_CHECKING:  # it would bring numpy into every command's start
    import numpy as np
    from numpy.typing import NDArray

    from eagle_tui.confidence.signals import Signals, States

# "stop_text" is one of a request's own `stop` texts, which the meter takes as a cut.
Finish = Literal["stop", "stop_text", "length", "cancelled"]

MAX_MESSAGE_CHARACTERS = schema.MAX_MESSAGE_CHARACTERS


def check_message(text: str, name: str) -> None:
    """Refuse what no model could use, before any time is spent on it."""
    if not text.strip():
        raise UsageError(f"The {name} is empty. Write one first.")
    if len(text) > MAX_MESSAGE_CHARACTERS:
        raise UsageError(
            f"The {name} is over the limit of {MAX_MESSAGE_CHARACTERS:,} characters. Shorten it."
        )


class LoadRequest(Struct, frozen=True):
    path: Path
    settings: EngineSettings


class Offloading(Struct, frozen=True):
    """The engine is trying to load with this many layers on the GPU."""

    gpu_layers: int


class ShelveRequest(Struct, frozen=True):
    """The engine is about to be closed."""


@dataclass(frozen=True)
class Exchange:
    question: str
    answer: str


@dataclass(frozen=True)
class AnswerRequest:
    """Sample `count` answers. The first `dropped` exchanges have already left the model's view.

    `shelf` is a folder in which the conversation's cache may be kept. Without `may_drop`, a
    conversation that overflows the window is refused.
    """

    question: str
    settings: AnswerSettings
    scoring: ScoreSettings
    history: tuple[Exchange, ...] = ()
    dropped: int = 0
    count: int = 1
    shelf: Path | None = None
    stop: tuple[str, ...] = ()
    may_drop: bool = True

    def __post_init__(self) -> None:
        check_message(self.question, "question")


class BatchRequest(Struct, frozen=True):
    """Answer many questions, and send `Answered` for each as it ends."""

    requests: tuple[AnswerRequest, ...]


class FitRequest(Struct, frozen=True):
    """Say, without running the model, why any of these would be refused."""

    requests: tuple[AnswerRequest, ...]


@dataclass(frozen=True)
class ScoreRequest:
    """Score an answer as if the model had given it."""

    question: str
    answer: str
    system: str
    scoring: ScoreSettings
    history: tuple[Exchange, ...] = ()

    def __post_init__(self) -> None:
        check_message(self.question, "question")
        check_message(self.answer, "answer")

    @property
    def turns(self) -> tuple[str, ...]:
        earlier = (text for e in self.history for text in (e.question, e.answer))
        return (*earlier, self.question, self.answer.strip())


class ScoreBatchRequest(Struct, frozen=True):
    """Score many answers, and send a tuple of candidates for each few, in order."""

    requests: tuple[ScoreRequest, ...]


class TruthRequest(Struct, frozen=True):
    """P(True) of an answer."""

    subject: ScoreRequest


class AttentionRequest(Struct, frozen=True):
    question: str
    answer: str


class Attention(Struct, frozen=True):
    """For each token of an answer: the byte at which it ends, and a weight from every head."""

    token_ends: "NDArray[np.int64]"
    weights: "NDArray[np.float32]"


class HeadCheck(Struct, frozen=True):
    """The largest gap between Eagle's output head and llama.cpp's, or why the check failed."""

    gap: float | None = None
    failure: str | None = None


@dataclass(frozen=True)
class ModelInfo:
    architecture: str
    backend: str
    layer_count: int
    window: int
    head_check: HeadCheck
    warnings: tuple[str, ...] = ()
    threads: int = 1
    gpu_layers: int = 0
    offloadable_layers: int = 0
    gpu_names: str = ""

    @property
    def partly_on_gpu(self) -> bool:
        return 0 < self.gpu_layers < self.offloadable_layers

    @property
    def placement(self) -> str:
        """What runs where."""
        cpu = f"CPU ({self.threads} thread{'s' * (self.threads > 1)})"
        if not self.gpu_layers:
            return cpu
        gpu = f"{self.backend} ({self.gpu_names})"
        share = f"{self.gpu_layers} of {self.offloadable_layers} layers"
        return f"{gpu} with {share}, and {cpu}" if self.partly_on_gpu else gpu


class Planned(Struct, frozen=True):
    """The prompt fits, with this many of the oldest exchanges left out. `seed` is the first's."""

    dropped: int
    seed: int


class Reading(Struct, frozen=True):
    done: int
    total: int


class Delta(Struct, frozen=True):
    """One more token of a candidate, and the text that it completes."""

    candidate: int
    thinking: str
    answer: str


class Scoring(Struct, frozen=True):
    answers: int


Event = Planned | Reading | Delta | Scoring


@dataclass(frozen=True)
class Trace:
    tokens: list[int]
    digit_tokens: list[int]
    layer_logits: list[list[float]]


@dataclass(frozen=True)
class Candidate:
    answer: str
    thinking: str | None
    finish: Finish
    seed: int | None
    confidence: Confidence
    trace: Trace | None = None
    signals: "Signals | None" = None
    temperature: float = 0.0


class Answered(Struct, frozen=True):
    """The result of the request at `index` of a batch."""

    index: int
    candidates: tuple[Candidate, ...]
    question_states: "States"


@dataclass(frozen=True)
class Timing:
    prompt_s: float
    answer_s: float
    score_s: float
    prompt_tokens: int
    cached_tokens: int
    answer_tokens: int


@dataclass(frozen=True)
class Reply:
    candidates: tuple[Candidate, ...]
    chosen: int
    timing: Timing
    window_used: int

    @property
    def best(self) -> Candidate:
        return self.candidates[self.chosen]

    @property
    def tokens_per_second(self) -> float:
        """Over all candidates; 0 if nothing was written."""
        return self.timing.answer_tokens / self.timing.answer_s if self.timing.answer_s else 0.0
