"""What the model is given, and what is measured of its answer."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePath
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

# "stop_text" is one of a request's own `stop` texts, which the meter takes as a cut.
Finish = Literal["stop", "stop_text", "length", "cancelled"]
# The mean of the middle layers' outputs at one token.
State = NDArray[np.float16]
# Those who can give a second opinion on an answer, or an answer of their own.
Outsider = Literal["reader", "calculator", "manual"]
Author = Literal["model", Outsider, "library"]  # the library only says that it found no answer


@dataclass(frozen=True)
class Attachment:
    name: str
    text: str


@dataclass(frozen=True)
class Source:
    """A passage from the library. `location` is a page, a heading or a line.

    An `unchecked` one could not be compared with its file, whose drive was away. `date` is the
    document's, as YYYY-MM-DD. One that `is_manual` is from a man page, and not from the library.
    Where the helpers chose it, it has their `score`, and may have a `focus` that the model reads
    in place of the whole. An older version of another is only shown, so it is not `is_given`.
    """

    path: str
    location: str
    text: str
    unchecked: bool = False
    date: str = field(default="", compare=False)
    is_manual: bool = False
    score: float | None = field(default=None, compare=False)
    focus: str = ""
    is_given: bool = True

    @property
    def as_read(self) -> str:
        return self.focus or self.text

    @property
    def attachment(self) -> Attachment:
        return Attachment(PurePath(self.path).name, self.as_read)


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    parts: tuple[str | Attachment, ...]

    @cached_property
    def content(self) -> str:
        """The parts as the model reads them."""
        return "\n\n".join(
            part if isinstance(part, str) else f"File {part.name}:\n{fenced(part.text)}"
            for part in self.parts
        )

    @property
    def typed(self) -> str:
        return "\n\n".join(part for part in self.parts if isinstance(part, str))

    @property
    def files(self) -> tuple[Attachment, ...]:
        return tuple(part for part in self.parts if isinstance(part, Attachment))


def from_user(*parts: str | Attachment) -> Message:
    return Message("user", parts)


def from_assistant(text: str) -> Message:
    return Message("assistant", (text,))


def from_pairs(pairs: Iterable[tuple[str, str]]) -> tuple[Message, ...]:
    """Each pair is a question and its answer."""
    return tuple(m for asked, said in pairs for m in (from_user(asked), from_assistant(said)))


def with_sources(messages: Sequence[Message], sources: Sequence[Source]) -> tuple[Message, ...]:
    """As attachments, which is what the profile was fitted on."""
    given = (each.attachment for each in sources if each.is_given)
    return (*messages[:-1], from_user(*given, *messages[-1].parts))


def with_earlier_sources(
    messages: Sequence[Message], earlier: Sequence["EarlierAnswer | None"]
) -> tuple[Message, ...]:
    """Each earlier question keeps the passages that its answer was written from."""
    kept = list(messages)
    for index, answer in zip(range(len(kept) - 3, -1, -2), reversed(earlier), strict=False):
        if answer and answer.sources:
            (kept[index],) = with_sources([kept[index]], answer.sources)
    return tuple(kept)


def fenced(text: str) -> str:
    """A Markdown code block that nothing in `text` can close."""
    fence = "```"
    while fence in text:
        fence += fence
    return f"{fence}\n{text.rstrip()}\n{fence}"


class Token(NamedTuple):
    """It completes the text up to the character `end`; half a character completes nothing.

    `rivals` are the likeliest other tokens in its place, with their log-probabilities. All of its
    figures are from before any sampling filter. On request, `likeliest` has the token itself, and
    then the likeliest of all.
    """

    end: int
    logprob: float
    entropy: float
    rivals: tuple[tuple[str, float], ...] = ()
    likeliest: tuple[tuple[bytes, float], ...] = ()


@dataclass(frozen=True)
class Fact:
    """A name, date or number: the characters `start` to `end` of an answer.

    `probability` is the chance that it is right. A fact can be `doubtful` without one: a wrong
    result of a written sum is, and `correction` then has the right one.
    """

    start: int
    end: int
    text: str
    probability: float | None = None
    doubtful: bool = False
    correction: str | None = None


@dataclass(frozen=True)
class Evidence:
    """What a check found, outside the model, of the characters `start` to `end` of an answer.

    Without a `verdict`, it only points to the line that they seem to rest on.
    """

    check: str
    start: int
    end: int
    verdict: Literal["confirmed", "contradicted", "not_found"] | None
    correction: str | None = None
    source: Source | None = None


@dataclass(frozen=True)
class Grounds:
    """The figures by which a profile rates an answer, once an outsider has given an opinion."""

    by: Outsider
    signals: dict[str, float] = field(hash=False)


class EarlierAnswer(NamedTuple):
    """What is known of an answer further up in the conversation.

    `judged` is whether the meter gave it a verdict, and so whether the rest is what was shown.
    """

    tokens: tuple[Token, ...] = ()
    judged: bool = False
    probability: float | None = None
    facts: tuple[Fact, ...] = ()
    sources: tuple[Source, ...] = ()


@dataclass(frozen=True)
class Trace:
    """The scoring turn up to its digit, and a row of logits for the digits at every layer."""

    tokens: list[int]
    digit_tokens: list[int]
    layer_logits: list[list[float]]


@dataclass(frozen=True, eq=False)
class SelfRating:
    """What the scoring turn showed. The states are from just after the answer, and at the digit."""

    prompt: str
    maximum: int
    layer_logits: NDArray[np.float32]
    answer_state: State
    score_state: State
    trace: Trace | None = None


@dataclass(frozen=True)
class Unrated:
    """Why an answer has no self-rating."""

    code: str
    reason: str


RATING_PENDING = Unrated("pending", "The model has not rated it yet.")
CANCELLED = Unrated("cancelled", "Stopped before the answer was scored.")
NO_ANSWER = Unrated("no_answer", "The model gave no answer to score.")
SCORING_OFF = Unrated("scoring_off", "Scoring is turned off.")
NOT_THE_MODELS = Unrated("not_the_models", "The model did not write this answer.")
RATING_SKIPPED = Unrated("no_self_rating", "The model was not asked to rate it.")


@dataclass(frozen=True)
class Observation:
    """An answer and its measurements.

    A `given` one was read by the model, not written; `own` may then be what the model answers.
    `earlier` goes with the conversation's last answers, oldest first. A `steered` one was written
    on from an opening that the model was given, and a `structured` one was held to a grammar.
    After a `cut_thought`, the model had to answer before it had finished thinking. A `shortened`
    sample was stopped after the sentence with its claim, and would have said more.
    `evidence` is None until the checks have run. One by another `author` has no tokens.
    The `writing_state` is one middle layer's mean output over the answer's first tokens.
    """

    answer: str
    thinking: str | None = None
    finish: Finish = "stop"
    seed: int | None = None
    temperature: float = 0.0
    given: bool = False
    looped: bool = False
    tokens: tuple[Token, ...] = ()
    thinking_tokens: tuple[Token, ...] = ()
    question_state: State | None = field(default=None, compare=False)
    writing_state: State | None = field(default=None, compare=False)
    rating: SelfRating | Unrated = RATING_PENDING
    earlier: tuple[EarlierAnswer, ...] = ()
    own: "Observation | None" = None
    steered: bool = False
    structured: bool = False
    cut_thought: bool = False
    shortened: bool = False
    evidence: tuple[Evidence, ...] | None = None
    grounds: Grounds | None = None
    author: Author = "model"

    @property
    def is_measured(self) -> bool:
        return self.question_state is not None

    @property
    def all_tokens(self) -> tuple[Token, ...]:
        return self.thinking_tokens + self.tokens

    @property
    def trace(self) -> Trace | None:
        return self.rating.trace if isinstance(self.rating, SelfRating) else None

    def tokens_in(self, start: int, end: int) -> tuple[Token, ...]:
        """Those that wrote these characters of the answer."""
        first = bisect_right(self.tokens, start, key=lambda token: token.end)
        last = bisect_left(self.tokens, end, key=lambda token: token.end)
        return self.tokens[first : last + 1]
