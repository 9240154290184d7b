"""Finding the passages that fit a question, by its words."""

import math
import re
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from typing import NamedTuple

from eagle_tui.claims.words import FILLER
from eagle_tui.library.passages import Passage
from eagle_tui.library.schema import CREATE_WORDS

_WORD = re.compile(r"[^\W_]+")
_MOST_WORDS, _MOST_CHARACTERS = 40, 4000
# Ranking costs time for each passage that matches, so one must hold a word that is this rare.
_MOST_RANKED = 2000
_MOST_COUNTED = 20_000
# A library of a few passages does not show which words are rare.
_IMAGINED_PASSAGES = 100


class Hit(NamedTuple):
    """`match` is the share of the question's words that it holds. A rare word counts for more."""

    row: int
    match: float
    location: str
    text: str


def search_words(text: str) -> list[str]:
    words = dict.fromkeys(_WORD.findall(text[:_MOST_CHARACTERS].lower()))
    return ([word for word in words if word not in FILLER] or list(words))[:_MOST_WORDS]


def search(connection: sqlite3.Connection, words: list[str], size: int, limit: int) -> list[Hit]:
    """The best first, among the `size` passages of the table `words`."""

    def count(word: str, where: str = "") -> int:
        matching = f"SELECT 1 FROM words WHERE words MATCH ? {where} LIMIT {_MOST_COUNTED}"
        return int(connection.execute(f"SELECT count(*) FROM ({matching})", (word,)).fetchone()[0])

    counts = {f'"{word}"': count(f'"{word}"') for word in words}
    held = sorted((word for word in counts if counts[word]), key=counts.__getitem__)
    if not held:
        return []
    rare, ranked = 1, counts[held[0]]
    while rare < len(held) and (ranked := ranked + counts[held[rare]]) <= _MOST_RANKED:
        rare += 1
    others = [word for word in held[rare:] if counts[word] < _MOST_COUNTED]
    # The last part of the query is always true, and only brings the commoner words into the rank.
    query = " OR ".join(held[:rare])
    query = f"({query}) AND ({' OR '.join([*held[:rare], *others])})" if others else query
    rows = connection.execute(
        "SELECT rowid, location, text FROM words WHERE words MATCH ? ORDER BY rank LIMIT ?",
        (query, limit),
    ).fetchall()
    weights = {w: math.log((size + _IMAGINED_PASSAGES) / (n + 1)) for w, n in counts.items()}

    def match(row: int) -> float:
        found = sum(weights[word] for word in held if count(word, f"AND rowid = {row:d}"))
        return found / sum(weights.values())

    return [Hit(row, match(row), location, text) for row, location, text in rows]


def search_among(passages: Iterable[Passage], words: list[str], limit: int) -> list[Hit]:
    """A hit's `row` is its index among these."""
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(CREATE_WORDS)
        rows = ((row, each.heading, each.text, each.location) for row, each in enumerate(passages))
        inserting = "INSERT INTO words (rowid, title, text, location) VALUES (?, ?, ?, ?)"
        return search(connection, words, connection.executemany(inserting, rows).rowcount, limit)
