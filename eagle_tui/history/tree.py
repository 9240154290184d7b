"""A conversation in memory. Turns form a tree, and one path through it is shown.

Nothing here recurses: a conversation may be thousands of turns deep.
"""

import secrets
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from eagle_tui.checks.support import Support
from eagle_tui.confidence.result import Candidate, Confidence
from eagle_tui.history.measurements import with_measurements
from eagle_tui.messages import Attachment, Fact, Message, Source, from_assistant, from_user
from eagle_tui.settings.schema import AnswerSettings

_TITLE_CHARACTERS = 60
_last_stamp = 0


def stamp() -> int:
    """A number that rises with time. Its random end keeps two Eagles' numbers apart."""
    global _last_stamp
    _last_stamp = max(_last_stamp + 1, time.time_ns() // 1000 * 1024 + secrets.randbelow(1024))
    return _last_stamp


def as_title(text: str) -> str:
    line = " ".join(text[: 10 * _TITLE_CHARACTERS].split())
    return line if len(line) <= _TITLE_CHARACTERS else line[: _TITLE_CHARACTERS - 1] + "…"


@dataclass(frozen=True)
class Mark:
    """The user's verdict. `expected` is the right answer in a few words, if they gave it."""

    right: bool
    expected: str = ""


@dataclass(frozen=True)
class ScoredSentence:
    """One sentence of an answer, which the first release could score on its own."""

    text: str
    confidence: Confidence


@dataclass(frozen=True)
class FactMark:
    """The user's verdict on these characters of an answer."""

    start: int
    end: int
    right: bool


@dataclass(eq=False)
class ChatAnswer:
    """Among siblings, the one with the latest `chosen` is shown.

    The model did not see the first `dropped` turns. `explanation` is JSON. One that was read from
    the history keeps its `measurements` encoded until they are needed.
    """

    candidate: Candidate
    model: str
    settings: AnswerSettings
    dropped: int = 0
    explanation: str | None = None
    mark: Mark | None = None
    claims: tuple[ScoredSentence, ...] = ()
    follow_ups: list["Turn"] = field(default_factory=list, repr=False)
    id: int = field(default_factory=stamp)
    chosen: int = 0
    fact_marks: tuple[FactMark, ...] = ()
    sources: tuple[Source, ...] = ()
    weights: str = ""
    measurements: bytes | None = field(default=None, repr=False)

    @property
    def measured(self) -> Candidate:
        if self.candidate.is_measured or self.measurements is None:
            return self.candidate
        return with_measurements(self.candidate, self.measurements)

    @property
    def doubted(self) -> list[Fact]:
        """The user's own verdict on a fact goes before the meter's and the source's."""
        text, evidence = self.candidate.answer, self.candidate.evidence or ()
        confirmed = [each for each in evidence if each.verdict == "confirmed"]
        failed = [
            Fact(each.start, each.end, text[each.start : each.end], doubtful=True)
            for each in evidence
            if each.verdict in ("contradicted", "not_found")
            and not any(c.start < each.end and each.start < c.end for c in confirmed)
            and each.check == Support.name
        ]
        marks = ((fact, self.mark_of(fact)) for fact in (*self.candidate.confidence.facts, *failed))
        return [fact for fact, right in marks if (fact.doubtful if right is None else not right)]

    def mark_of(self, fact: Fact) -> bool | None:
        return next((mark.right for mark in self.fact_marks if mark.start == fact.start), None)


@dataclass(eq=False)
class Turn:
    """A question and every answer sampled for it. An edited question is a sibling."""

    question: str
    parent: ChatAnswer | None = field(default=None, repr=False)
    attachments: tuple[Attachment, ...] = ()
    answers: list[ChatAnswer] = field(default_factory=list)
    id: int = field(default_factory=stamp)
    chosen: int = field(default_factory=stamp)

    @property
    def shown(self) -> ChatAnswer | None:
        return max(self.answers, key=lambda answer: answer.chosen, default=None)

    @property
    def message(self) -> Message:
        return from_user(*self.attachments, self.question)


@dataclass(eq=False)
class Conversation:
    title: str = ""
    openings: list[Turn] = field(default_factory=list)
    id: str = field(default_factory=lambda: secrets.token_hex(5))
    updated: float = field(default_factory=time.time)

    def touch(self, turn: Turn) -> None:
        """`turn` has changed. The first to do so gives the title."""
        self.title, self.updated = self.title or as_title(turn.question), time.time()

    def versions(self, turn: Turn) -> list[Turn]:
        """The list that holds `turn` and its edits."""
        return turn.parent.follow_ups if turn.parent else self.openings

    def path(self) -> list[Turn]:
        """The turns that are shown."""
        turns, choices = [], self.openings
        while choices:
            turns.append(max(choices, key=lambda turn: turn.chosen))
            shown = turns[-1].shown
            choices = shown.follow_ups if shown else []
        return turns

    def all_turns(self) -> Iterator[Turn]:
        """Each after the turn that it follows."""
        waiting = self.openings[::-1]
        while waiting:
            yield (turn := waiting.pop())
            waiting += [t for answer in turn.answers for t in answer.follow_ups][::-1]

    def answers_before(self, turn: Turn) -> list[ChatAnswer]:
        path = self.path()
        return [earlier.shown for earlier in path[: path.index(turn)] if earlier.shown]

    def messages_up_to(self, turn: Turn) -> tuple[Message, ...]:
        path, messages = self.path(), list[Message]()
        for earlier in path[: path.index(turn)]:
            if earlier.shown:
                messages += [earlier.message, from_assistant(earlier.shown.candidate.answer)]
        return (*messages, turn.message)

    def reveal(self, message_id: int) -> Turn | None:
        """Show the branch that holds this question or answer, and return its turn."""
        turn_of = {n: t for t in self.all_turns() for n in (t.id, *(a.id for a in t.answers))}
        found = turn = turn_of.get(message_id)
        while turn:
            turn.chosen = stamp()
            for answer in turn.answers:
                if answer.id == message_id:
                    answer.chosen = stamp()
            message_id = turn.parent.id if turn.parent else 0
            turn = turn_of.get(message_id)
        return found


@dataclass(frozen=True)
class Opened:
    """`message` is the one that a search found."""

    conversation: Conversation
    message: int | None
