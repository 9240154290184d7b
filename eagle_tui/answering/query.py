"""What a front end asks of the pipeline, the events that it draws, and the result that it gets."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from eagle_tui.confidence.meter import Meter
from eagle_tui.confidence.result import Candidate
from eagle_tui.engine.protocol import Request, Timing
from eagle_tui.messages import EarlierAnswer, Evidence, Fact, Message, Source
from eagle_tui.settings.schema import DEFAULT_REROLL_BUDGET, LookUpMode

# A `thought` is another answer after thinking, and a `steered` one goes on from a given opening.
Origin = Literal["question", "reroll", "look_up", "thought", "steered"]


@dataclass(frozen=True)
class Policy:
    """With `cuts_text`, a long text that was sent beside the question is cut as a file would be.

    With `whole_samples`, none stops at its claim, since all of them will be read.
    """

    look_up: LookUpMode = "never"
    check: bool = False
    reroll_below: float | None = None
    reroll_budget: int = DEFAULT_REROLL_BUDGET
    watches_facts: bool = False
    cuts_text: bool = False
    whole_samples: bool = False


@dataclass(frozen=True)
class Attempt:
    """One answer. `context` is what the model really read, but for its `dropped` first turns.

    Only the `candidate`, its `sources` and whether it `may_think` are needed of a rival.
    """

    candidate: Candidate
    sources: tuple[Source, ...] = ()
    may_think: bool = False
    context: tuple[Message, ...] = ()
    dropped: int = 0
    timing: Timing | None = None
    meter_s: float = 0.0  # from the last token to the meter's verdict
    is_outdated: bool = False  # a file no longer holds one of its sources

    @property
    def setting(self) -> object:
        """Attempts that share it are samples of one another."""
        return self.sources, self.may_think, self.candidate.author


@dataclass(frozen=True)
class Query:
    """A reroll, or a look-up that the user asks for, enters with the `rivals` that it must beat.

    `earlier` goes with the conversation's last answers. Without it, they are recalled, or else
    measured as the model reads them. The first attempt is given any `sources`. `notices` say
    what was left out of the files when they were read. If a rival is `opened`, all that is asked is
    to finish it.
    """

    request: Request
    policy: Policy = field(default_factory=Policy)
    earlier: Sequence[EarlierAnswer | None] | None = None
    origin: Origin = "question"
    rivals: tuple[Attempt, ...] = ()
    sources: tuple[Source, ...] = ()
    notices: tuple[str, ...] = ()
    opened: int | None = None


@dataclass(frozen=True)
class Result:
    """The query's rivals come first among the `attempts`. A look-up in vain adds none."""

    attempts: tuple[Attempt, ...]
    chosen: int
    meter: Meter
    notices: tuple[str, ...] = ()
    is_checked: bool = False

    @property
    def winner(self) -> Attempt:
        return self.attempts[self.chosen]

    @property
    def best(self) -> Candidate:
        return self.winner.candidate

    @property
    def candidates(self) -> list[Candidate]:
        """The winner's, and those that were sampled in the same way."""
        return [each.candidate for each in self.attempts if each.setting == self.winner.setting]

    @property
    def chosen_candidate(self) -> int:
        return sum(each.setting == self.winner.setting for each in self.attempts[: self.chosen])

    @property
    def other(self) -> Attempt | None:
        """The answer that lost: the model's or an outsider's, with the library or without it."""
        lost = [each for each in self.attempts if each.setting != self.winner.setting]
        return min(lost, key=lambda each: each.sources != self.winner.sources, default=None)

    @property
    def timing(self) -> Timing:
        """The winner's; or, if that is a rival, the last attempt's."""
        timing = self.winner.timing or self.attempts[-1].timing
        assert timing is not None
        return timing

    @property
    def window_used(self) -> int:
        return self.timing.prompt_tokens + len(self.best.all_tokens)

    def checks_of(self, candidate: Candidate) -> tuple[Evidence, ...]:
        found = (candidate.evidence or ()) if self.is_checked else ()
        return tuple(each for each in found if each.verdict)


@dataclass(frozen=True)
class Attempting:
    """The model begins on `request`. The engine's own events follow."""

    origin: Origin
    request: Request
    sources: tuple[Source, ...]


@dataclass(frozen=True)
class Provisional:
    """Text or a verdict that a later attempt may replace. The winner's text then comes again,
    whole and not wrapped, for those who cannot take text back.
    """

    event: object


@dataclass(frozen=True)
class FactsSoFar:
    """The facts of an answer that is still being written."""

    facts: tuple[Fact, ...]


@dataclass(frozen=True)
class Judged:
    """A probability that did not have to wait for the self-rating."""

    best: Candidate


@dataclass(frozen=True)
class Seconded:
    """An outsider has added an answer of its own to the attempt's."""


@dataclass(frozen=True)
class Chosen:
    """How things stand after an attempt."""

    result: Result


@dataclass(frozen=True)
class Told:
    """One of the result's notices, as soon as it is known."""

    notice: str
    is_about_dropped_turns: bool = False
