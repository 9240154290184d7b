"""Answering again from the library: when, from which passages, and which answer to show."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from eagle_tui.assistant import Assistant, Judged, Reply
from eagle_tui.claims.declining import declines, says_document_lacks_it
from eagle_tui.confidence.bands import EDGES, NAMES
from eagle_tui.confidence.result import Candidate
from eagle_tui.engine.protocol import Delta, Request, Written
from eagle_tui.errors import TooLongError
from eagle_tui.jobs import Job
from eagle_tui.library.retrieval import Finding, find_passages
from eagle_tui.messages import Attachment, EarlierAnswer, Source, with_sources
from eagle_tui.settings.schema import LookUpMode

_UNLIKELY_BELOW = EDGES[NAMES.index("toss-up")]


def may_look_up(mode: LookUpMode, request: Request) -> bool:
    """A question that comes with files is about those."""
    has_files = any(isinstance(part, Attachment) for part in request.question.parts)
    is_plain = request.count == 1 and not (request.opening or request.schema or has_files)
    return mode != "never" and is_plain and request.top_tokens is None


def wants_look_up(mode: LookUpMode, first: Candidate, finding: Finding) -> bool:
    confidence = first.confidence
    if first.finish == "cancelled" or confidence.kind in ("fiction", "challenges"):
        return False
    unlikely = confidence.probability is not None and confidence.probability < _UNLIKELY_BELOW
    doubts = any(fact.doubtful for fact in confidence.facts)
    return mode == "always" or finding.is_strong or unlikely or doubts or declines(first.answer)


def prefers_looked_up(first: Candidate, second: Candidate, finding: Finding) -> bool:
    says_nothing = declines(second.answer) or says_document_lacks_it(second.answer)
    if says_nothing or not second.answer or second.finish == "cancelled":
        return False
    before, after = first.confidence.probability, second.confidence.probability
    if declines(first.answer):
        return True
    if before is not None and after is not None:
        return after > before
    known = after if before is None else 1 - before
    return finding.is_strong if known is None else known >= 0.5


@dataclass(frozen=True)
class Outcome:
    """`reply` is the one to show. With `found_nothing`, a look-up was wanted in vain."""

    reply: Reply
    sources: tuple[Source, ...] = ()
    other: Reply | None = None
    other_sources: tuple[Source, ...] = ()
    found_nothing: bool = False


def answer_with_library(
    assistant: Assistant,
    request: Request,
    mode: LookUpMode,
    job: Job,
    earlier: Sequence[EarlierAnswer] | None = None,
) -> Outcome:
    """For callers that cannot take text back. If passages fit, it comes whole, after the choice."""
    finding = find_passages(request.messages, job) if may_look_up(mode, request) else None
    if not (finding and finding.sources):
        reply = assistant.answer(request, job, earlier=earlier)
        return Outcome(
            reply, found_nothing=bool(finding and wants_look_up(mode, reply.best, finding))
        )

    def pass_on(event: object) -> None:
        if not isinstance(event, Delta | Written | Judged):
            job.emit(event)

    outcome = Outcome(
        first := assistant.answer(request, Job(pass_on, job.cancelled), earlier=earlier)
    )
    if wants_look_up(mode, first.best, finding) and not job.cancelled():
        again = replace(request, messages=with_sources(request.messages, finding.sources))
        with suppress(TooLongError):  # the first answer stands
            second = assistant.answer(again, Job(cancelled=job.cancelled), earlier=earlier)
            better = prefers_looked_up(first.best, second.best, finding)
            outcome = (
                Outcome(second, finding.sources, first)
                if better
                else Outcome(first, (), second, finding.sources)
            )
    job.emit(Delta(0, outcome.reply.best.thinking or "", outcome.reply.best.answer))
    return outcome
