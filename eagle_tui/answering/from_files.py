"""When the user's files are answered from, and what follows if they give no good answer."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from eagle_tui.answering.choosing import GUESS_BELOW, says_something
from eagle_tui.answering.query import Attempt
from eagle_tui.answering.wording import OTHER_FILE, READER
from eagle_tui.checks.calculator.formulas import as_problem
from eagle_tui.checks.calculator.plain import plain_workings, read_question
from eagle_tui.claims.asking import asks_for_a_detail
from eagle_tui.claims.numbers import numbers_in
from eagle_tui.confidence.bands import LIKELY_FROM
from eagle_tui.confidence.result import Candidate, unavailable
from eagle_tui.library.readings import new_stems
from eagle_tui.library.retrieval import Finding
from eagle_tui.library.wording import no_answer_in
from eagle_tui.messages import Message, Source, Unrated, from_user
from eagle_tui.settings.schema import LookUpMode

_INSTRUCTION = "Answer from these files in one short sentence: "
_NOT_FOUND = Unrated("not_in_document", "Eagle may have missed it. Other words may find it.")


def is_a_sum(question: Message) -> bool:
    """One that brings its own numbers needs no file, however personal it sounds."""
    now = datetime.now().astimezone()
    if (mentions := read_question(question.typed, now)) is None:
        return False
    if plain_workings(mentions, now):
        return True
    return len(numbers_in(question.typed)) > 1 and as_problem(mentions) is not None


def wants_a_detail(context: Sequence[Message], sources: Sequence[Source]) -> bool:
    """From passages that the helpers chose."""
    return any(each.score is not None for each in sources) and asks_for_a_detail(context[-1].typed)


def with_instruction(
    context: tuple[Message, ...], sources: Sequence[Source]
) -> tuple[Message, ...]:
    """Without it, a small model often says that it cannot know private things, or gives advice."""
    if not wants_a_detail(context, sources):
        return context
    return (*context[:-1], from_user(*context[-1].files, _INSTRUCTION + context[-1].typed))


def rests_on_the_chat(attempt: Attempt) -> bool:
    """Whether the answer takes its words from what the user said earlier, and not from a file."""
    said = new_stems(attempt.context[-1].typed, attempt.candidate.answer)
    said -= new_stems("", "\n".join(each.as_read for each in attempt.sources))
    return not said.isdisjoint(new_stems("", "\n".join(m.typed for m in attempt.context[:-1:2])))


def wants_unaided(mode: LookUpMode, sourced: Attempt, finding: Finding) -> bool:
    """Whether the model should also answer by itself. It cannot know the user's own affairs."""
    is_unsure = not finding.is_personal and _is_below(sourced, LIKELY_FROM)
    return bool(finding.sources) and (mode == "always" or is_unsure)


def is_worth_a_look(unaided: Attempt, finding: Finding) -> bool:
    """Passages that the helpers chose are tried against any answer that is not likely."""
    answer = unaided.candidate
    is_open = answer.finish != "cancelled" and answer.confidence.kind != "challenges"
    is_unsure = (answer.confidence.probability or 0) < LIKELY_FROM
    return is_open and is_unsure and wants_a_detail(unaided.context, finding.sources)


def no_answer(sourced: Attempt) -> Attempt | None:
    """What is said in place of a guess at the user's own affairs."""
    evidence = sourced.candidate.evidence or ()
    is_seconded = any(e.check in (READER, OTHER_FILE) and not e.correction for e in evidence)
    is_there = is_seconded and says_something(sourced)
    if is_there or not _is_below(sourced, GUESS_BELOW) or rests_on_the_chat(sourced):
        return None
    said = Candidate(
        no_answer_in(sourced.sources),
        question_state=sourced.candidate.question_state,
        rating=_NOT_FOUND,
        evidence=(),
        author="library",
        confidence=unavailable(_NOT_FOUND),
    )
    return replace(sourced, candidate=said)


def _is_below(attempt: Attempt, threshold: float) -> bool:
    probability = attempt.candidate.confidence.probability
    return not says_something(attempt) or (probability is not None and probability < threshold)
