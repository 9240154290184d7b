"""Finding the passages that fit a question, by its words."""

import math
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from itertools import pairwise
from typing import NamedTuple

from eagle_tui.library.passages import QUOTED, Passage
from eagle_tui.library.schema import CREATE_WORDS, INSERT_WORDS, words_row
from eagle_tui.library.terms import search_words as search_words

# Ranking costs time for each passage that matches, so one must hold a word that is this rare.
_MOST_RANKED = 2000
_MOST_COUNTED = 20_000
# A library of a few passages does not show which words are rare.
_IMAGINED_PASSAGES = 100
# What a mail quotes is often what it corrects, so that ranks lower.
_QUOTED_WEIGHT, _OVERTAKING = 0.5, 10


class Hit(NamedTuple):
    """`match` is the share of the question's words that it holds. A rare word counts for more."""

    row: int
    match: float
    location: str
    text: str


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
    ranking = "SELECT rank, title, rowid, location, text FROM words(?) ORDER BY rank LIMIT ?"
    rows = connection.execute(ranking, (query, limit + _OVERTAKING)).fetchall()
    rows.sort(key=lambda row: row[0] * (_QUOTED_WEIGHT if row[1].endswith(QUOTED) else 1))
    weights = {w: math.log((size + _IMAGINED_PASSAGES) / (n + 1)) for w, n in counts.items()}
    for pair in pairwise(counts):
        for found, absent in (pair, pair[::-1]):
            if counts[found] and not counts[absent] and " " in absent and not absent.isascii():
                weights[absent] = 0  # in text without spaces, it straddles the end of a word

    def match(row: int) -> float:
        found = sum(weights[word] for word in held if count(word, f"AND rowid = {row:d}"))
        return found / sum(weights.values())

    return [Hit(row, match(row), location, text) for _, _, row, location, text in rows[:limit]]


def search_among(passages: Iterable[Passage], words: list[str], limit: int) -> list[Hit]:
    """A hit's `row` is its index among these."""
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(CREATE_WORDS)
        rows = (
            (row, *words_row(each.heading, each.text, each.location))
            for row, each in enumerate(passages)
        )
        return search(connection, words, connection.executemany(INSERT_WORDS, rows).rowcount, limit)
