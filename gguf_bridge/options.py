"""Plain settings, importable by a process that never loads llama.cpp."""

from dataclasses import dataclass

# llama.cpp takes a 32-bit seed, and reads the largest one as "choose at random".
SEED_LIMIT = 2**32 - 1

# Values of llama.cpp's `llama_ftype`.
QUANTIZATIONS = {"f16": 1, "q8_0": 7, "q6_k": 18, "q5_k_m": 17, "q4_k_m": 15, "q4_0": 2}


@dataclass(frozen=True)
class Sampling:
    """How the next token is drawn. Temperature 0 always takes the likeliest."""

    temperature: float
    top_k: int = 40
    top_p: float = 0.95
    min_p: float = 0.05
    repeat_penalty: float = 1.0


@dataclass(frozen=True)
class Penalties:
    """What is taken from a token's logit for each recent use of it, and for any."""

    frequency: float = 0.0
    presence: float = 0.0


@dataclass(frozen=True)
class Tuning:
    """How llama.cpp is run. None of it changes what a model computes, but for rounding.

    `flash_attention` is for writing. Long batches are always read with it.
    """

    writing_threads: int
    reading_threads: int
    batch_size: int = 256  # the CPU notices a cancel between graph nodes, which grow with it
    flash_attention: bool = True
    reads_unrepacked: bool = False

    def __post_init__(self) -> None:
        counts = self.writing_threads, self.reading_threads
        if not (1 <= min(counts) <= max(counts) <= 512 and 64 <= self.batch_size <= 512):
            raise ValueError("llama.cpp cannot be run so")
