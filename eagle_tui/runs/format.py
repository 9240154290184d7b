"""What the files of a run hold. Version 2 only adds to version 1, so one reader serves both."""

import math
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct, ValidationError

from eagle_tui.confidence.kinds import Kind
from eagle_tui.messages import Author, Evidence, Fact, Finish, Grounds, Source
from eagle_tui.questions.labelling import Label
from eagle_tui.settings.score_prompt import SCORE_MAXIMA, ScorePrompt
from eagle_tui.system.digest import digest
from gguf_bridge.options import Sampling

FORMAT_VERSION = 2
SCORE_NAMES = ("meter", "eagle", "self_eval", "likelihood")

_Count = Annotated[int, Meta(ge=1)]
_Score = Annotated[float, Meta(ge=0, le=1.001)]  # rounding can pass 1
_Finite = Annotated[float, Meta(ge=-1e30, le=1e30)]
_ByHead = Annotated[list[_Finite], Meta(min_length=1)]
_Digits = Annotated[list[_Finite], Meta(min_length=10, max_length=10)]
_ByLayer = Annotated[list[_Digits], Meta(min_length=1)]


class RunSetup(Struct, frozen=True, omit_defaults=True):
    """Everything that decides a run's answers, and so must be the same for it to resume."""

    questions: str
    model: str
    weights: str
    window: int
    chat_template: str | None
    system: str
    history: tuple[tuple[str, str], ...]
    max_tokens: int
    seed: int | None
    sampling: Sampling
    best_of: _Count | None
    score_prompt: ScorePrompt
    layers: _Count | None
    thinking: bool = True
    looks_up: bool = False

    def __post_init__(self) -> None:
        if self.score_prompt.maximum not in SCORE_MAXIMA:
            raise ValidationError("No scoring prompt has that `maximum`")
        if not math.isfinite(self.sampling.temperature):
            raise ValidationError("The `temperature` is not a number")

    @property
    def digest(self) -> str:
        return digest(msgspec.to_builtins(self))

    def differences(self, other: "RunSetup") -> list[str]:
        return [key for key in self.__struct_fields__ if getattr(self, key) != getattr(other, key)]


class Sample(Struct, frozen=True, omit_defaults=True):
    """One graded answer. `scores` has `SCORE_NAMES`, and those of any further methods."""

    id: str
    question: str
    answer: str
    thinking: str | None
    correct: bool
    finish: Finish
    seed: int | None
    reason_code: str | None
    scores: dict[str, _Score | None]
    shortened: bool = False

    def __post_init__(self) -> None:
        if not self.scores.keys() >= set(SCORE_NAMES):
            raise ValidationError(f"The `scores` lack one of {', '.join(SCORE_NAMES)}")


class GroundedAnswer(Struct, frozen=True):
    """One on which there was a second opinion, or that opinion's own. It need not have won."""

    answer: str
    author: Author
    grounds: Grounds
    correct: bool


class Record(Sample, frozen=True, kw_only=True, omit_defaults=True):
    """A question with the sample that was picked. Only a best-of run lists its `candidates`.

    `kind` is the question's own, and `recognised_kind` is what the meter took it for. Only a
    question from a table has `labels`, and only a record of version 1 lacks `facts` and `sources`.
    """

    answers: tuple[str, ...]
    choices: Annotated[tuple[str, ...], Meta(max_length=26)] = ()
    passage: str = ""
    history: tuple[tuple[str, str], ...] = ()
    system: str | None = None
    given: bool = False
    kind: Kind | None = None
    recognised_kind: Kind | None = None
    facts: tuple[Fact, ...] | None = None
    sources: tuple[Source, ...] | None = None
    labels: tuple[Label, ...] | None = None
    candidates: tuple[Sample, ...] = ()
    chosen: int | None = None
    checks: tuple[Evidence, ...] | None = None
    notices: tuple[str, ...] = ()
    attempts: _Count | None = None
    author: Author | None = None  # unless it is the model
    grounded: tuple[GroundedAnswer, ...] = ()
    signals: Annotated[str, Meta(pattern=r"\Asignals/[\w-]+\.npz\Z")]

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.chosen not in (range(len(self.candidates)) or [None]):
            raise ValidationError("`chosen` is none of the `candidates`")


class Measurement(Struct, frozen=True):
    """What a method that costs model time found for one answer, or None if it found nothing."""

    id: str
    answer: str
    method: str
    value: Any

    def __post_init__(self) -> None:
        kinds = {"csl": _ByHead, "prompt": _ByLayer, "range": _ByLayer}
        if self.value is not None:
            msgspec.convert(self.value, kinds.get(self.method.partition("_")[0], _Score))
