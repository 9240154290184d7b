"""Listing conversations, and finding them by their words."""

import re
import sqlite3
from dataclasses import dataclass

from eagle_tui.errors import UsageError
from eagle_tui.text import printable

MAX_SEARCH_CHARACTERS = 500
_EXCERPT_BEFORE, _EXCERPT_LENGTH = 20, 120
# Thai, Lao, Khmer, kana and Han put no spaces between words, so the index cannot find one.
_UNSPACED = "[\u0e00-\u0eff\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]"  # slow to compile


@dataclass(frozen=True)
class Found:
    """A conversation. After a search, also its newest message that matched, if one did."""

    id: str
    title: str
    updated: float
    message: int | None = None
    excerpt: str = ""


def _recent(connection: sqlite3.Connection) -> list[Found]:
    query = "SELECT id, title, updated FROM conversations ORDER BY updated DESC"
    return [Found(*row) for row in connection.execute(query)]


def search(connection: sqlite3.Connection, text: str, limit: int) -> list[Found]:
    """Those with a message or a title that has a word beginning with each word of `text`."""
    if len(text) > MAX_SEARCH_CHARACTERS:
        raise UsageError(f"A search can have {MAX_SEARCH_CHARACTERS} characters. Use fewer words.")
    words = printable(text).split()
    newest = _newest_matches(connection, words, limit) if words else {}
    found: list[Found] = []
    for each in _recent(connection):
        if message := newest.get(each.id):
            query = "SELECT text FROM messages WHERE id = ?"
            excerpt = _excerpt(connection.execute(query, (message,)).fetchone()[0], words[0])
            found.append(Found(each.id, each.title, each.updated, message, excerpt))
        elif all(word.casefold() in each.title.casefold() for word in words):
            found.append(each)
        if len(found) == limit:
            break
    return found


def _newest_matches(connection: sqlite3.Connection, words: list[str], limit: int) -> dict[str, int]:
    if any(re.search(_UNSPACED, word) or not any(map(str.isalnum, word)) for word in words):
        holds_all = " AND ".join(["instr(lower(text), lower(?))"] * len(words))
        query = f"SELECT conversation, id FROM messages WHERE {holds_all} ORDER BY id DESC"
        rows = connection.execute(query, words)
    else:
        phrases = " ".join('"{}"*'.format(word.replace('"', '""')) for word in words)
        rows = connection.execute(
            "SELECT conversation, id FROM words JOIN messages ON id = words.rowid"
            " WHERE words MATCH ? ORDER BY words.rowid DESC",
            (phrases,),
        )
    newest: dict[str, int] = {}
    for conversation, message in rows:
        newest.setdefault(conversation, message)
        if len(newest) == limit:
            break
    return newest


def _excerpt(text: str, word: str) -> str:
    match = re.search(re.escape(word), text, re.IGNORECASE)
    start = max(0, match.start() - _EXCERPT_BEFORE) if match else 0
    return "…" * bool(start) + " ".join(text[start : start + _EXCERPT_LENGTH].split())
