"""Whose an answer is and what it rests on, in words: the same in the chat and in the shell."""

from collections.abc import Iterator, Sequence
from pathlib import PurePath
from textwrap import shorten

from eagle_tui.answering.query import Attempt
from eagle_tui.checks import evidence_lines
from eagle_tui.library.passages import QUOTED
from eagle_tui.library.wording import describe_sources
from eagle_tui.messages import Author, Evidence, Observation, Source

# The names of the second reader's evidence: of one passage, and of each among several that differ.
READER, OTHER_FILE = "reader", "other_file"
_GIVEN_BY: dict[Author, str] = {
    "reader": "A second reading gives: ",
    "calculator": "The calculator gives: ",
    "library": "That was only a guess. ",
}
_LONGEST_VALUE, _LONGEST_QUOTE = 60, 160


def overruling(winner: Attempt) -> str:
    """What follows an answer that has been sent already, and has lost."""
    unaided = "From your files: " if winner.sources else "Without your files: "
    return _GIVEN_BY.get(winner.candidate.author, unaided) + winner.candidate.answer


def lines_under(answer: Observation, sources: Sequence[Source], key: str = "") -> list[str]:
    """The evidence. Where a `key` opens the passages, a quoted line stands in for their list."""
    lines = evidence_lines(answer)
    from_library = [each for each in sources if not each.is_manual]
    if from_library and answer.author == "library":
        return [f"{key} opens the nearest passage."] * bool(key)
    if from_library and key and lines and not any(each.unchecked for each in from_library):
        lines[-1] += f" · {key} opens it"
    elif from_library:
        lines.append(describe_sources(from_library) + f" {key} shows the passage." * bool(key))
    return [*lines, *_other_readings(answer)]


def overruled(winner: Observation, loser: Observation, key: str = "") -> str:
    """The model's own words stay in sight when an outsider's lead; but not a mere guess."""
    if winner.author == "library":
        return f"{key} shows the model's guess." * bool(key)
    said = shorten(loser.answer, _LONGEST_QUOTE, placeholder=" …")
    lead = "✗ Corrected by the calculator. " * (winner.author == "calculator")
    return f"{lead}The model wrote: “{said}”" + f" · {key} shows it" * bool(key)


def _other_readings(answer: Observation) -> Iterator[str]:
    evidence = answer.evidence or ()
    if len(versions := [each for each in evidence if each.check == OTHER_FILE]) > 1:
        versions.sort(key=lambda each: each.source.date if each.source else "", reverse=True)
        yield f"Your files differ: {'; '.join(_reading(answer, each) for each in versions)}."
    for each in evidence:
        if each.check == READER and each.correction:
            yield f"A second reading gives {_reading(answer, each)}."


def _reading(answer: Observation, found: Evidence) -> str:
    assert found.source is not None
    value = found.correction or answer.answer[found.start : found.end]
    date = "quoted from an earlier mail" if QUOTED in found.source.location else found.source.date
    where = ", ".join(filter(None, (PurePath(found.source.path).name, date)))
    return f"“{shorten(value, _LONGEST_VALUE, placeholder=' …')}” ({where})"
