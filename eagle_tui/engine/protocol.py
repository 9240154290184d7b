"""What passes between the app and the engine."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from eagle_tui.errors import EagleError, UsageError
from eagle_tui.messages import EarlierAnswer, Message, Observation, State, Token, from_user
from eagle_tui.settings.schema import (
    BEST_OF_TEMPERATURE,
    MAX_MESSAGE_CHARACTERS,
    AnswerSettings,
    EngineSettings,
    ScoreSettings,
)
from gguf_bridge.options import Penalties, Sampling


def _check_text(text: str, name: str) -> None:
    """Refuse what no model could use, before any time is spent on it."""
    if not text.strip():
        raise UsageError(f"The {name} is empty. Write one first.")
    if len(text) > MAX_MESSAGE_CHARACTERS:
        raise UsageError(
            f"The {name} is over the limit of {MAX_MESSAGE_CHARACTERS:,} characters. Shorten it."
        )


@dataclass(frozen=True)
class Request:
    """Write `count` answers to the last of `messages`; or read the one that is `given`.

    The user's messages and the assistant's alternate. The first `dropped` pairs have already left
    the model's view, and more may follow if it `may_drop`. The conversation's attention cache may
    be kept in `cache_folder`. The last `measured_answers` of the earlier answers are measured as
    they are read. With `compares`, the model also writes an answer of its own beside the given one.
    Each answer opens with any `prefill`, which is measured too unless scoring is off. It
    obeys any JSON `schema`. With `top_tokens`, its tokens list that many `likeliest`.
    With a `side_grammar` of llguidance's, it is asked on the side and leaves the cache as it was.
    If it `shortens`, any answer but a careful first one stops after the sentence with its claim.
    """

    messages: tuple[Message, ...]
    settings: AnswerSettings
    scoring: ScoreSettings
    count: int = 1
    given: str | None = None
    stop: tuple[str, ...] = ()
    dropped: int = 0
    may_drop: bool = False
    cache_folder: Path | None = None
    measured_answers: int = 0
    compares: bool = False
    prefill: str = ""
    reroll_temperature: float | None = None
    is_reroll: bool = False
    penalties: Penalties = field(default_factory=Penalties)
    schema: str | None = None
    top_tokens: int | None = None
    side_grammar: str | None = None
    shortens: bool = False

    def __post_init__(self) -> None:
        _check_text(self.question.content, "question")
        if self.given is not None:
            _check_text(self.given, "answer")

    @property
    def question(self) -> Message:
        return self.messages[-1]

    def sampling(self, index: int) -> Sampling:
        """One that `is_reroll` has had its careful first answer already."""
        hot, count = self.reroll_temperature or BEST_OF_TEMPERATURE, self.count + self.is_reroll
        return self.settings.sampling(count, first=not (index or self.is_reroll), hot=hot)

    @property
    def opening(self) -> str:
        """What of the answer the model reads, and does not write."""
        return (self.given or self.prefill).strip()


def score_request(
    question: str, answer: str, settings: AnswerSettings, scoring: ScoreSettings
) -> Request:
    """For an answer from anywhere, as if the model had given it in a first turn."""
    scoring = replace(scoring, enabled=True)
    return Request((from_user(question),), settings, scoring, given=answer)


class Planned(Struct, frozen=True):
    """The prompt fits, with this many of the oldest pairs left out. `seed` is the first's."""

    dropped: int
    seed: int


class Reading(Struct, frozen=True):
    done: int
    total: int


class Understood(Struct, frozen=True):
    """The prompt has been read. The observations will hold these too."""

    question_state: State | None
    earlier: tuple[EarlierAnswer, ...]


class Delta(Struct, frozen=True):
    """The text that a candidate's newest token completes. Text that was held back has no token."""

    candidate: int
    thinking: str
    answer: str
    token: Token | None = None


class Written(Struct, frozen=True):
    """The answers are whole, and their self-ratings are still to come."""

    observations: tuple[Observation, ...]


Event = Planned | Reading | Understood | Delta | Written


@dataclass(frozen=True)
class Timing:
    prompt_s: float
    answer_s: float
    score_s: float
    prompt_tokens: int
    cached_tokens: int
    answer_tokens: int

    @property
    def tokens_per_second(self) -> float:
        """Over all candidates; 0 if nothing was written."""
        return self.answer_tokens / self.answer_s if self.answer_s else 0.0


class Rated(Struct, frozen=True):
    """A request's last event: the observations, now with their self-ratings."""

    observations: tuple[Observation, ...]
    timing: Timing
    dropped: int = 0


class Batch(Struct, frozen=True):
    """Background work, which waits for any other. Its only events are `BatchItem`s."""

    requests: tuple[Request, ...]


class BatchItem(Struct, frozen=True):
    index: int
    outcome: Rated | EagleError


class FitRequest(Struct, frozen=True):
    """Say, without running the model, why any of these would be refused."""

    requests: tuple[Request, ...]


class ReadAhead(Struct, frozen=True):
    """Read what the prompts of both begin with, until any request for an answer comes."""

    first: Request
    second: Request


class TruthRequest(Struct, frozen=True):
    """P(True) of a given answer."""

    subject: Request


class AttentionRequest(Struct, frozen=True):
    question: str
    answer: str


class Attention(Struct, frozen=True):
    """For each token of an answer: the character at which it ends, and a weight from every head."""

    token_ends: list[int]
    weights: NDArray[np.float32]


class EndThought(Struct, frozen=True):
    """Answers that are being thought over begin now."""


class SaveCacheRequest(Struct, frozen=True):
    """The engine is about to be closed."""


class LoadRequest(Struct, frozen=True):
    path: Path
    settings: EngineSettings


class Offloading(Struct, frozen=True):
    """The engine is trying to load with this many layers on the GPU."""

    gpu_layers: int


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
    sees_gpu: bool = False
    outline: str = ""  # what every quantization of the model has in common
    can_think: bool = False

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
