"""The defaults that the chat and every command share."""

from dataclasses import dataclass, field

from eagle_tui.settings.score_prompt import ScorePrompt, load_score_prompt
from gguf_bridge.options import Sampling

# Profiles belong to this exact text, so a change voids every user's.
DEFAULT_SYSTEM = (
    "You are a helpful assistant. Answer directly and concisely. "
    "Give the answer first, and add detail only when it is needed."
)
DEFAULT_TEMPERATURE = 0.3
BEST_OF_TEMPERATURE = 1.0
DEFAULT_MAX_TOKENS = 1024
DEFAULT_WINDOW = 4096
DEFAULT_SCORE_PROMPT = "terse"
MAX_CANDIDATES = 16  # each costs a hybrid model memory of its own


@dataclass(frozen=True)
class EngineSettings:
    """Fixed when a model is loaded."""

    window: int = DEFAULT_WINDOW
    threads: int | None = None
    gpu_layers: int | None = None
    chat_template: str | None = None
    max_candidates: int = 1


@dataclass(frozen=True)
class AnswerSettings:
    system: str = DEFAULT_SYSTEM
    max_tokens: int = DEFAULT_MAX_TOKENS
    seed: int | None = None
    temperature: float | None = None
    top_k: int = Sampling.top_k
    top_p: float = Sampling.top_p
    min_p: float = Sampling.min_p
    repeat_penalty: float = Sampling.repeat_penalty
    thinking: bool = True

    def sampling(self, count: int) -> Sampling:
        """One answer is drawn cool; several are drawn hot, so that they differ."""
        default = DEFAULT_TEMPERATURE if count == 1 else BEST_OF_TEMPERATURE
        temperature = default if self.temperature is None else self.temperature
        return Sampling(temperature, self.top_k, self.top_p, self.min_p, self.repeat_penalty)


@dataclass(frozen=True)
class ScoreSettings:
    prompt: ScorePrompt = field(default_factory=lambda: load_score_prompt(DEFAULT_SCORE_PROMPT))
    layers: int | None = None
    enabled: bool = True
