"""The passages of the library that fit a conversation's last question."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from eagle_tui.claims.spans import find_spans
from eagle_tui.claims.words import FILLER
from eagle_tui.confidence.exchange import Exchange
from eagle_tui.errors import CancelledError, EagleError
from eagle_tui.library.store import Caveat, Library, Match
from eagle_tui.library.terms import search_words
from eagle_tui.library.wording import unchecked_notices
from eagle_tui.messages import Message, Source
from eagle_tui.system.jobs import Job

# Of a match's strength. A passage that only shares a few words misleads the model and the meter.
_FITS, _STRONG = 0.45, 0.7
_MOST_PASSAGES = 2
_PRONOUN = re.compile(
    r"\b(?:s?he|him|his|hers?|its?|they|them|their|that one"
    r"|(?<!\bis )(?<!\bare )(?<!\bwas )(?<!\bwere )there(?!'s| (?:is|are|was|were|be|been)\b))\b",
    re.I,
)
_ASKS_ABOUT = re.compile(r"\b(?:wh(?:at|o|ich|en|ere)|about)\b", re.I)
_TURNS_LOOKED_BACK, _LONGEST_SUBJECT = 2, 300


@dataclass(frozen=True)
class Finding:
    """The passages that fit a question: there may be none. The user must be told the `notices`.

    If the library could not be searched, `failed` is set, and a notice says why.
    """

    sources: tuple[Source, ...] = ()
    is_strong: bool = False
    notices: tuple[str, ...] = ()
    failed: bool = False


def find_passages(messages: Sequence[Message], job: Job) -> Finding | None:
    """None without a library. Reading is slow, so a second passage must fit like the first."""
    library, events = Library(), list[Caveat]()
    job = Job(events.append, job.cancelled)
    try:
        if library.is_empty:
            return None
        searches = [library.search(query, _MOST_PASSAGES, job) for query in _queries(messages)]
    except CancelledError:
        raise
    except EagleError as error:
        return Finding(notices=(f"The library was not searched. {error}",), failed=True)
    notices = tuple(dict.fromkeys(event.text for event in events))
    if _strength(found := max(searches, key=_strength, default=[])) < _FITS:
        return Finding(notices=notices)
    matches = [each for each in found if each.strength >= found[0].strength]
    sources = tuple(each.source for each in matches)
    return Finding(sources, _strength(matches) >= _STRONG, notices + unchecked_notices(sources))


def outdated_passages(sources: Collection[Source], job: Job) -> set[Source]:
    try:
        return Library().outdated(sources, Job(cancelled=job.cancelled))
    except CancelledError:
        raise
    except EagleError:  # a busy or damaged index never stops an answer
        return set()


def _strength(matches: list[Match]) -> float:
    return max((match.strength for match in matches), default=0)


def _queries(messages: Sequence[Message]) -> list[str]:
    """A pronoun may stand for what was asked about, or for a name in the answer."""
    exchange = Exchange(messages)
    if not (exchange.answers and (pronoun := _PRONOUN.search(exchange.asked))):
        return [exchange.asked] if has_subject(exchange.asked) else []
    subjects = []
    for asked, said in list(zip(messages[::2], messages[1::2], strict=False))[-_TURNS_LOOKED_BACK:]:
        names = [span.text for span in find_spans(said.content, set()) if span.shape == "name"]
        subjects += [asked.typed[:_LONGEST_SUBJECT], *names[:2]]
    if len(_telling_words(exchange.asked[: pronoun.start()])) >= 2:  # or for its own subject
        subjects.append("")
    return [f"{subject} {exchange.asked}" for subject in reversed(subjects)]


def has_subject(asked: str) -> bool:
    """Any passage with the one word of "Thanks" or "Are you sure?" would match it wholly."""
    return len(_telling_words(asked)) >= (1 if _ASKS_ABOUT.search(asked) else 2)


def _telling_words(text: str) -> list[str]:
    return [word for word in search_words(text) if word not in FILLER]
