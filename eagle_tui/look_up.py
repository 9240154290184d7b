"""Answering again from the library: when, from which passages, and which answer to show."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from eagle_tui.assistant import Assistant, Judged, Reply
from eagle_tui.claims.declining import declines, says_document_lacks_it
from eagle_tui.claims.spans import find_spans
from eagle_tui.claims.words import FILLER
from eagle_tui.confidence.bands import EDGES, NAMES
from eagle_tui.confidence.exchange import Exchange, typed_text
from eagle_tui.confidence.result import Candidate
from eagle_tui.engine.protocol import Delta, Request, Written
from eagle_tui.errors import TooLongError
from eagle_tui.jobs import Job
from eagle_tui.library.search import search_words
from eagle_tui.library.store import Library, Match
from eagle_tui.messages import Attachment, EarlierAnswer, Message, Source, with_sources
from eagle_tui.settings.schema import LookUpMode

# Of a match's strength. A passage that only shares a few words misleads the model and the meter.
_FITS, _STRONG = 0.45, 0.7
_MOST_PASSAGES = 2
_UNLIKELY_BELOW = EDGES[NAMES.index("toss-up")]
_PRONOUN = re.compile(r"\b(?:s?he|him|his|hers?|its?|they|them|their|there|that one)\b", re.I)
_ASKS_ABOUT = re.compile(r"\b(?:wh(?:at|o|ich|en|ere)|about)\b", re.I)
_TURNS_LOOKED_BACK = 2


@dataclass(frozen=True)
class Finding:
    """The passages that fit a question: there may be none."""

    sources: tuple[Source, ...] = ()
    is_strong: bool = False


def find_passages(messages: Sequence[Message], job: Job) -> Finding | None:
    """None without a library. Reading is slow, so a second passage must fit like the first."""
    library = Library()
    if library.is_empty:
        return None
    searches = (library.search(query, _MOST_PASSAGES, job) for query in _queries(messages))
    if _strength(found := max(searches, key=_strength, default=[])) < _FITS:
        return Finding()
    matches = [each for each in found if each.strength >= found[0].strength]
    return Finding(tuple(each.source for each in matches), _strength(matches) >= _STRONG)


def _strength(matches: list[Match]) -> float:
    return max((match.strength for match in matches), default=0)


def _queries(messages: Sequence[Message]) -> list[str]:
    """A pronoun may stand for what was asked about, or for a name in the answer."""
    exchange = Exchange(messages)
    if not (exchange.answers and _PRONOUN.search(exchange.asked)):
        return [exchange.asked] if has_subject(exchange.asked) else []
    subjects = []
    for asked, said in list(zip(messages[::2], messages[1::2], strict=False))[-_TURNS_LOOKED_BACK:]:
        names = [span.text for span in find_spans(said.content, set()) if span.shape == "name"]
        subjects += [" ".join(search_words(typed_text(asked))), *names[:2]]
    return [f"{subject} {exchange.asked}" for subject in reversed(subjects)]


def has_subject(asked: str) -> bool:
    """Any passage with the one word of "Thanks" or "Are you sure?" would match it wholly."""
    words = [word for word in search_words(asked) if word not in FILLER]
    return len(words) >= (1 if _ASKS_ABOUT.search(asked) else 2)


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
