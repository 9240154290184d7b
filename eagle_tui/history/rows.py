"""Conversations to rows and back. The `details` classes are part of the stored format.

A write touches only what changed, so two Eagles in one conversation add branches and undo nothing.
"""

import sqlite3
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any

import msgspec

from eagle_tui.confidence.result import Candidate, Confidence
from eagle_tui.errors import EagleError
from eagle_tui.history.measurements import encode
from eagle_tui.history.tree import ChatAnswer, Conversation, FactMark, Mark, ScoredSentence, Turn
from eagle_tui.messages import Attachment, Author, Evidence, Finish, Grounds, Source
from eagle_tui.settings.kinds import stored_answer_settings
from eagle_tui.text import printable

# By what each writes, so that a later statement replaces an earlier one that is still waiting.
Writes = dict[tuple[str, int | str], tuple[str, tuple[object, ...]]]


@dataclass(frozen=True)
class QuestionDetails:
    attachments: tuple[Attachment, ...]


@dataclass(frozen=True)
class AnswerDetails:
    thinking: str | None
    finish: Finish
    model: str
    seed: int | None
    settings: dict[str, Any]
    confidence: Confidence
    dropped: int
    claims: tuple[ScoredSentence, ...]
    fact_marks: tuple[FactMark, ...] = ()
    sources: tuple[Source, ...] = ()
    checks: tuple[Evidence, ...] | None = None
    weights: str = ""
    grounds: Grounds | None = None
    author: Author = "model"


_QUESTION = msgspec.json.Decoder(QuestionDetails)
ANSWER = msgspec.json.Decoder(AnswerDetails)


def details_of(answer: ChatAnswer) -> AnswerDetails:
    candidate, settings = answer.candidate, answer.settings
    # A name or a flag from the shell may hold bytes that are not text.
    system = settings.system.encode(errors="replace").decode()
    return AnswerDetails(
        candidate.thinking,
        candidate.finish,
        printable(answer.model),
        candidate.seed,
        asdict(replace(settings, system=system, temperature=candidate.temperature)),
        candidate.confidence,
        answer.dropped,
        answer.claims,
        answer.fact_marks,
        answer.sources,
        candidate.evidence,
        answer.weights,
        candidate.grounds,
        candidate.author,
    )


def turn_writes(conversation: Conversation, turn: Turn, answers: Iterable[ChatAnswer]) -> Writes:
    """With the conversation and the question. They do nothing once it has been removed."""
    details = msgspec.json.encode(QuestionDetails(turn.attachments)).decode()
    parent = turn.parent.id if turn.parent else None
    writes: Writes = {
        ("conversation", conversation.id): (
            "INSERT INTO conversations VALUES (?, ?, ?)"
            " ON CONFLICT DO UPDATE SET updated = max(updated, excluded.updated)",
            (conversation.id, conversation.title, conversation.updated),
        ),
        ("message", turn.id): (
            "INSERT OR IGNORE INTO messages VALUES (?, ?, ?, 'user', ?, ?, ?, NULL)",
            (turn.id, conversation.id, parent, turn.chosen, turn.question, details),
        ),
    }
    for answer in answers:
        details = msgspec.json.encode(details_of(answer)).decode()
        content = (answer.candidate.answer, details, answer.explanation)
        writes["message", answer.id] = (
            "INSERT INTO messages VALUES (?, ?, ?, 'assistant', ?, ?, ?, ?) ON CONFLICT DO UPDATE"
            " SET (chosen, text, details, explanation) = (max(chosen, excluded.chosen),"
            " excluded.text, excluded.details, excluded.explanation)",
            (answer.id, conversation.id, turn.id, answer.chosen, *content),
        )
        if measured := encode(answer.candidate) or answer.measurements:
            statement = (
                "INSERT OR REPLACE INTO measurements SELECT id, ? FROM messages WHERE id = ?"
            )
            writes["measurements", answer.id] = statement, (measured, answer.id)
    return writes


def choice_writes(*messages: Turn | ChatAnswer) -> Writes:
    statement = "UPDATE messages SET chosen = max(chosen, ?) WHERE id = ?"
    return {("chosen", m.id): (statement, (m.chosen, m.id)) for m in messages}


def mark_writes(answer: ChatAnswer) -> Writes:
    if (mark := answer.mark) is None:
        return {("mark", answer.id): ("DELETE FROM marks WHERE message = ?", (answer.id,))}
    statement = "INSERT OR REPLACE INTO marks SELECT id, ?, ? FROM messages WHERE id = ?"
    return {("mark", answer.id): (statement, (mark.right, mark.expected, answer.id))}


def conversation_writes(conversation: Conversation) -> Writes:
    """All of it, which also undoes its removal."""
    writes: Writes = {
        ("removed", conversation.id): ("DELETE FROM removed WHERE id = ?", (conversation.id,))
    }
    for turn in conversation.all_turns():
        writes |= turn_writes(conversation, turn, turn.answers)
        for answer in turn.answers:
            writes |= mark_writes(answer) if answer.mark else {}
    return writes


def read_conversation(connection: sqlite3.Connection, conversation_id: str) -> Conversation:
    row = connection.execute(
        "SELECT title, updated FROM conversations WHERE id = ?", (printable(conversation_id),)
    ).fetchone()
    if row is None:
        raise unknown(conversation_id)
    conversation = Conversation(row[0], [], conversation_id, row[1])
    rows = connection.execute(
        "SELECT id, parent, role, chosen, text, details, explanation, is_right, expected, data"
        " FROM messages LEFT JOIN marks ON marks.message = id"
        " LEFT JOIN measurements ON measurements.message = id WHERE conversation = ? ORDER BY id",
        (conversation_id,),
    )
    turns: dict[int, Turn] = {}
    answers: dict[int, ChatAnswer] = {}
    parents: dict[int, int] = {}
    for number, parent, role, chosen, text, details, explanation, right, expected, data in rows:
        parents[number] = parent
        if role == "user":
            attachments = _QUESTION.decode(details).attachments
            turns[number] = Turn(text, None, attachments, [], number, chosen)
            continue
        d = ANSWER.decode(details)
        settings = stored_answer_settings(d.settings)
        temperature = settings.temperature or 0.0
        answers[number] = ChatAnswer(
            Candidate(
                text,
                d.thinking,
                d.finish,
                d.seed,
                temperature,
                evidence=d.checks,
                grounds=d.grounds,
                author=d.author,
                confidence=d.confidence,
            ),
            d.model,
            settings,
            d.dropped,
            explanation,
            None if right is None else Mark(bool(right), expected),
            d.claims,
            id=number,
            chosen=chosen,
            fact_marks=d.fact_marks,
            sources=d.sources,
            weights=d.weights,
            measurements=data,
        )
    for number, answer in answers.items():
        if turn := turns.get(parents[number]):
            turn.answers.append(answer)
    for number, turn in turns.items():
        turn.parent = answers.get(parents[number])
        conversation.versions(turn).append(turn)
    return conversation


def unknown(conversation_id: str) -> EagleError:
    return EagleError(f"There is no conversation '{conversation_id}'. See `eagle history list`.")
