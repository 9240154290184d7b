"""What the pipeline's steps may ask for, and what a step that gives a second opinion looks like."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from eagle_tui.answering.query import Attempt
from eagle_tui.engine.protocol import Request
from eagle_tui.messages import Message, Observation, Source
from eagle_tui.system.jobs import Job


@dataclass(frozen=True)
class Fit:
    """Gets an `Excerpted`, or None if all fits."""

    request: Request
    cuts_text: bool


@dataclass(frozen=True)
class Search:
    """Gets a `Finding`, or None without a library."""

    messages: tuple[Message, ...]


@dataclass(frozen=True)
class Verify:
    """Gets those of the passages that their files no longer hold."""

    sources: frozenset[Source]


@dataclass(frozen=True)
class Fetch:
    """Gets what `work` returns, or has its error thrown in. It may block, as on a helper."""

    work: Callable[[Job], object]


@dataclass(frozen=True)
class Ask:
    """Gets the engine's `Rated`, or has its error thrown in. `listen` takes the engine's events.

    Unless it `is_attempt`, the model is asked on the side, and its words answer nobody.
    """

    request: Request
    sources: tuple[Source, ...] = ()
    listen: Callable[[Any], None] = lambda _event: None
    is_attempt: bool = False


_Outcome = TypeVar("_Outcome")
Steps = Generator[Fit | Search | Verify | Fetch | Ask, Any, _Outcome]


@dataclass(frozen=True)
class Opinion:
    """The model's `answers`, with more evidence and their grounds; and any `own` answer, which
    differs from the first of them and competes with them all.
    """

    answers: Sequence[Observation]
    own: Observation | None = None


class Witness(Protocol):
    """It works an answer out without the model's memory, so it may know better."""

    def concerns(self, attempt: Attempt, *, checks: bool) -> bool:
        """At once, since every answer waits for it. `checks` is whether the user has them on."""

    def opinion(self, request: Request, attempts: Sequence[Attempt]) -> Steps[Opinion | None]:
        """On the samples that `request` brought, which have their checks' evidence."""
