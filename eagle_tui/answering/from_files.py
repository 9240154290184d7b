"""When the user's files are answered from, and what follows if they give no good answer."""

from dataclasses import replace

from eagle_tui.answering.choosing import GUESS_BELOW, says_something
from eagle_tui.answering.query import Attempt
from eagle_tui.confidence.bands import LIKELY_FROM
from eagle_tui.confidence.result import Candidate, unavailable
from eagle_tui.library.retrieval import Finding
from eagle_tui.library.wording import no_answer_in
from eagle_tui.messages import Unrated
from eagle_tui.settings.schema import LookUpMode

_NOT_FOUND = Unrated("not_in_document", "Eagle may have missed it, so look at the nearest files.")


def wants_unaided(mode: LookUpMode, sourced: Attempt, finding: Finding) -> bool:
    """Whether the model should also answer by itself. It cannot know the user's own affairs."""
    return mode == "always" or (not finding.is_personal and _is_below(sourced, LIKELY_FROM))


def no_answer(sourced: Attempt) -> Attempt | None:
    """What is said in place of a guess at the user's own affairs."""
    if not (sourced.sources and _is_below(sourced, GUESS_BELOW)):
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
