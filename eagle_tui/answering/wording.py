"""Whose an answer is and what it rests on, in words: the same in the chat and in the shell."""

from collections.abc import Sequence

from eagle_tui.answering.query import Attempt
from eagle_tui.checks import evidence_lines
from eagle_tui.confidence.result import Candidate
from eagle_tui.library.wording import describe_sources
from eagle_tui.messages import Author, Source

_GIVEN_BY: dict[Author, str] = {
    "reader": "A second reading gives",
    "calculator": "The calculator gives",
    "manual": "The manual gives",
}


def overruling(winner: Attempt) -> str:
    """What follows an answer that has been sent already, and has lost."""
    unaided = "From your files" if winner.sources else "Without your files"
    return f"{_GIVEN_BY.get(winner.candidate.author, unaided)}: {winner.candidate.answer}"


def lines_under(
    answer: Candidate, sources: Sequence[Source], others: Sequence[Candidate], hint: str = ""
) -> list[str]:
    """The evidence. `hint` says how to open the passages."""
    lines = evidence_lines(answer)
    if from_library := [each for each in sources if not each.is_manual]:
        lines.append(describe_sources(from_library).rstrip(".") + (hint or "."))
    return lines
