"""The passages of the library that fit a conversation's last question."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass

from eagle_tui.claims.asking import asks_for_a_detail, has_pronoun, standalone
from eagle_tui.claims.spans import find_spans
from eagle_tui.claims.topics import topics_of
from eagle_tui.claims.words import FILLER, words_in
from eagle_tui.confidence.linear import Signals, logit, sigmoid
from eagle_tui.errors import CancelledError, ChildDiedError, EagleError
from eagle_tui.helpers import lack_notice
from eagle_tui.helpers.client import helpers
from eagle_tui.library.selection import MOST_READ, readings_of, selected
from eagle_tui.library.store import Caveat, Library, Match
from eagle_tui.library.terms import search_words
from eagle_tui.library.wording import unchecked_notices
from eagle_tui.messages import Message, Source
from eagle_tui.system.jobs import Job

# The log-odds that the files bear on a question. `benchmarks/look_up.py bearing` fits them.
# A refit with today's topics moves none by more than 0.1.
BEARING = {"constant": 4.9, "relevance": 0.37, "similarity": 2.9, "personal": 1.56}
# On benchmarks/data/households, these part the owners' questions from general ones.
ANSWERED_FIRST, _WORTH_A_LOOK, _WORTH_READING = 0.4, 0.15, 0.05
_MARGIN_WEIGHT, _USUAL_MARGIN = 0.2, -2.0
_PERSONAL = 0.5
_LEAST_RELEVANCE, _LEAST_SIMILARITY = -10.0, 0.25
# Without the helpers, of a match's strength. A passage that only shares a few words misleads.
_FITS, _STRONG = 0.45, 0.7
_ASKS_ABOUT = frozenset(("what", "who", "which", "when", "where", "about", "my", "our"))
_ASKS_OF_ONESELF = re.compile(r"(?i)(?:can|may|must|am|are|do|did|have) (?:i|we)\b")


@dataclass(frozen=True)
class Finding:
    """The passages that fit a question: there may be none. The user must be told the `notices`.

    If it `is_strong`, the files are answered from first. Where the question `is_personal`, nothing
    else can answer it, even if that `is_doubtful`. If the library could not be searched, `failed`
    is set, and a notice says why.
    """

    sources: tuple[Source, ...] = ()
    is_strong: bool = False
    notices: tuple[str, ...] = ()
    failed: bool = False
    is_personal: bool = False
    is_doubtful: bool = False


def find_passages(messages: Sequence[Message], job: Job) -> Finding | None:
    """None without a library."""
    library, events = Library(), list[Caveat]()
    question = standalone([each.typed for each in messages[::2]])
    job = Job(events.append, job.cancelled)
    try:
        if library.is_empty:
            return None
        searches = [library.search(each, MOST_READ, job) for each in _queries(messages, question)]
    except CancelledError:
        raise
    except EagleError as error:
        return Finding(notices=(f"The library was not searched. {error}",), failed=True)
    notices = tuple(filter(None, dict.fromkeys([*(each.text for each in events), lack_notice()])))
    found = max(filter(None, searches), key=lambda each: _bearing(question, each), default=[])
    is_personal = bool(searches) and asks_for_a_detail(question)
    is_personal &= topics_of(question)["personal"] >= _PERSONAL
    bearing = _bearing(question, found) if found else 0
    if not asks_for_a_detail(question) and all(map(is_unrelated, found)):
        bearing = 0  # however personal it sounds
    sources, margin = tuple[Source, ...](), None
    if found and (bearing >= _WORTH_READING or is_personal):
        sources, margin = _chosen(question, found, job)
    if margin is not None:
        bearing = float(sigmoid(logit(bearing) + _MARGIN_WEIGHT * (margin - _USUAL_MARGIN)))
    if bearing < _WORTH_A_LOOK and not is_personal:
        return Finding(notices=notices)
    is_strong = bearing >= ANSWERED_FIRST or is_personal
    is_doubtful = bearing < _STRONG if margin is None else margin < 0
    notices += unchecked_notices(sources)
    return Finding(sources, is_strong, notices, False, is_personal, is_doubtful)


def _chosen(
    question: str, found: Sequence[Match], job: Job
) -> tuple[tuple[Source, ...], float | None]:
    """Also the second reader's log-odds that the first of them answers."""
    if found[0].relevance is not None and (models := helpers()):
        with suppress(ChildDiedError):  # the next search tells of it
            readings = readings_of(models, question, found, job)
            return selected(question, readings), readings[0].margin
    return tuple(each.source for each in found[:2] if each.strength >= found[0].strength), None


def is_unrelated(match: Match) -> bool:
    """Both helpers must say so."""
    is_irrelevant = match.relevance is not None and match.relevance < _LEAST_RELEVANCE
    return is_irrelevant and (match.similarity or 0) < _LEAST_SIMILARITY


def bearing_signals(question: str, matches: Sequence[Match]) -> Signals:
    return {
        "constant": 1,
        "relevance": max(each.relevance or 0 for each in matches),
        "similarity": max(each.similarity or 0 for each in matches),
        "personal": logit(min(max(topics_of(question)["personal"], 0.02), 0.98)),
    }


def _bearing(question: str, matches: Sequence[Match]) -> float:
    if matches[0].relevance is None:
        strength = max(each.strength for each in matches)
        return strength if strength >= _STRONG else _WORTH_A_LOOK * (strength >= _FITS)
    signals = bearing_signals(question, matches)
    return float(sigmoid(sum(weight * signals[name] for name, weight in BEARING.items())))


def outdated_passages(sources: Collection[Source], job: Job) -> set[Source]:
    try:
        return Library().outdated(sources, Job(cancelled=job.cancelled))
    except CancelledError:
        raise
    except EagleError:  # a busy or damaged index never stops an answer
        return set()


def _queries(messages: Sequence[Message], question: str) -> list[str]:
    """A pronoun may stand for what was asked about, or for a name in the answer."""
    asked = messages[-1].typed
    if len(messages) < 3 or (question == asked and not has_pronoun(asked)):
        return [asked] * has_subject(asked)
    names = [span.text for span in find_spans(messages[-2].content, set()) if span.shape == "name"]
    return [question, *(f"{name} {asked}" for name in names[:1])]


def has_subject(asked: str) -> bool:
    """Any passage with the one word of "Thanks" or "Are you sure?" would match it wholly."""
    fewest = 1 if _ASKS_ABOUT & words_in(asked) or _ASKS_OF_ONESELF.match(asked) else 2
    return sum(word not in FILLER for word in search_words(asked)) >= fewest
