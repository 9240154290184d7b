"""Evidence from outside the model. A check is a small class in a file of its own, listed here."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Protocol, TypeVar

from eagle_tui.checks.calculator import Calculator
from eagle_tui.checks.manual import Manual
from eagle_tui.checks.support import Support
from eagle_tui.messages import Evidence, Message, Observation, Source

_Answer = TypeVar("_Answer", bound=Observation)


class Check(Protocol):
    """One that `is_weighed` always runs, since profiles rest on it."""

    name: str
    is_weighed: bool

    def examine(
        self, answer: str, context: Sequence[Message], sources: Sequence[Source]
    ) -> Iterable[Evidence]:
        """`context` is what the model read, and `sources` are those of it from the library."""

    def line(self, answer: str, found: Sequence[Evidence]) -> str:
        """All that it `found`, for the one quiet line under the answer; or nothing."""


CHECKS: tuple[Check, ...] = (Calculator(), Manual(), Support())


def examined(
    answer: _Answer,
    context: Sequence[Message],
    sources: Sequence[Source] = (),
    *,
    everything: bool = False,
) -> _Answer:
    """With its evidence, unless it has that already."""
    if answer.evidence is not None:
        return answer
    checks = (check for check in CHECKS if everything or check.is_weighed)
    found = (each for check in checks for each in check.examine(answer.answer, context, sources))
    return replace(answer, evidence=tuple(found))


def evidence_lines(answer: Observation) -> list[str]:
    found = (
        (check, [each for each in answer.evidence or () if each.check == check.name])
        for check in CHECKS
    )
    return [line for check, own in found if own and (line := check.line(answer.answer, own))]
