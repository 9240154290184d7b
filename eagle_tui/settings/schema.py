"""Every setting's type, range and default: for flags, the file, the form, the server and Python."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Literal

from msgspec import Meta

from eagle_tui.settings.score_prompt import ScoreMaximum, ScorePrompt, load_score_prompt
from gguf_bridge.options import SEED_LIMIT, Sampling

# Profiles belong to this exact text, so a change voids every user's.
DEFAULT_SYSTEM = (
    "You are a helpful assistant. Answer directly and concisely. "
    "Give the answer first, and add detail only when it is needed."
)
DEFAULT_TEMPERATURE = 0.3
BEST_OF_TEMPERATURE = 1.0
# What the makers of SmolLM3 and Qwen3 ask for. A cooler thought tends to go round in circles.
THINKING_TEMPERATURE = 0.6
DEFAULT_MAX_TOKENS = 1024
DEFAULT_WINDOW = 4096
DEFAULT_SCORE_PROMPT = "terse"
DEFAULT_REROLL_BUDGET = 4
MAX_CANDIDATES = 16  # each costs a hybrid model memory of its own
MAX_MESSAGE_CHARACTERS = 1_000_000

# A number's bounds also keep NaN out.
Probability = Annotated[float, Meta(ge=0, le=1)]
Temperature = Annotated[float, Meta(ge=0, le=100)]
RepeatPenalty = Annotated[float, Meta(ge=0.1, le=10)]
AnswerLength = Annotated[int, Meta(ge=1, le=1 << 22)]
LookUpMode = Literal["never", "unsure", "always"]
_Name = Annotated[str, Meta(max_length=4096, pattern=r"^[^\0]*$")]  # it may be a path


@dataclass(frozen=True)
class EngineSettings:
    """Fixed when a model is loaded."""

    window: Annotated[int, Meta(ge=256, le=1 << 22)] = DEFAULT_WINDOW
    threads: Annotated[int, Meta(ge=1, le=256)] | None = None
    gpu_layers: Annotated[int, Meta(ge=0, le=9999)] | None = None
    chat_template: str | None = None
    max_candidates: int = 1


@dataclass(frozen=True)
class AnswerSettings:
    system: Annotated[str, Meta(max_length=MAX_MESSAGE_CHARACTERS)] = DEFAULT_SYSTEM
    max_tokens: AnswerLength = DEFAULT_MAX_TOKENS
    seed: Annotated[int, Meta(ge=0, le=SEED_LIMIT - 1)] | None = None
    temperature: Temperature | None = None
    top_k: Annotated[int, Meta(ge=0, le=10**6)] = Sampling.top_k
    top_p: Probability = Sampling.top_p
    min_p: Probability = Sampling.min_p
    repeat_penalty: RepeatPenalty = Sampling.repeat_penalty
    thinking: bool = False

    def sampling(
        self, count: int, *, first: bool = False, hot: float = BEST_OF_TEMPERATURE
    ) -> Sampling:
        """One answer is drawn cool. Several are drawn `hot`, so that they differ, but for the
        `first`, which is the careful answer that the others must beat.
        """
        default = DEFAULT_TEMPERATURE if count == 1 else 0.0 if first else hot
        temperature = default if self.temperature is None else self.temperature
        return Sampling(temperature, self.top_k, self.top_p, self.min_p, self.repeat_penalty)

    @property
    def thought_sampling(self) -> Sampling:
        """The makers' own, but for what the user has set."""
        temperature = THINKING_TEMPERATURE if self.temperature is None else self.temperature
        min_p = 0.0 if self.min_p == Sampling.min_p else self.min_p
        return replace(self.sampling(1), temperature=temperature, min_p=min_p)


@dataclass(frozen=True)
class ScoreSettings:
    prompt: ScorePrompt = field(default_factory=lambda: load_score_prompt(DEFAULT_SCORE_PROMPT))
    layers: Annotated[int, Meta(ge=1)] | None = None
    enabled: bool = True
    self_rating: bool = True


@dataclass(frozen=True)
class AppSettings:
    """Those that never reach the engine as they are."""

    model: _Name | None = None
    offline: bool = False
    score_prompt: _Name = DEFAULT_SCORE_PROMPT
    score_max: ScoreMaximum = 9
    private: bool = False
    mark_facts: bool = True
    always_show_rating: bool = False
    check: bool = True
    look_up: LookUpMode = "unsure"
    reroll_below: Probability | None = None
    reroll_budget: Annotated[int, Meta(ge=1, le=32)] = DEFAULT_REROLL_BUDGET
    theme: _Name | None = None
