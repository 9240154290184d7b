"""Finding the passages that fit a question, by its words."""

import math
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import pairwise

from eagle_tui.library.passages import Passage
from eagle_tui.library.schema import CREATE_WORDS, INSERT_WORDS, words_row
from eagle_tui.library.terms import search_words

# Ranking costs time for each passage that matches, so one must hold a word that is this rare.
_MOST_RANKED = 2000
_MOST_COUNTED = 20_000
# A library of a few passages does not show which words are rare.
_IMAGINED_PASSAGES = 100


class WordSearch:
    """One question, among the `size` passages of the table `words`."""

    def __init__(self, connection: sqlite3.Connection, question: str, size: int) -> None:
        self._connection = connection
        counts = {f'"{word}"': self._count(f'"{word}"') for word in search_words(question)}
        held = sorted(filter(counts.get, counts), key=counts.__getitem__)
        self._held = {word: counts[word] for word in held}
        weights = {w: math.log((size + _IMAGINED_PASSAGES) / (n + 1)) for w, n in counts.items()}
        for pair in pairwise(counts):
            for found, absent in (pair, pair[::-1]):
                if counts[found] and not counts[absent] and " " in absent and not absent.isascii():
                    weights[absent] = 0  # in text without spaces, it straddles the end of a word
        self._weights = weights

    def best(self, limit: int) -> dict[int, float]:
        """Rows, the best first, each with its BM25 score as a share of the first one's."""
        if not (held := list(self._held)):
            return {}
        rare, ranked = 1, self._held[held[0]]
        while rare < len(held) and (ranked := ranked + self._held[held[rare]]) <= _MOST_RANKED:
            rare += 1
        others = [word for word in held[rare:] if self._held[word] < _MOST_COUNTED]
        # The last part of the query is always true, and only brings commoner words into the rank.
        query = " OR ".join(held[:rare])
        query = f"({query}) AND ({' OR '.join([*held[:rare], *others])})" if others else query
        ranking = "SELECT rowid, rank FROM words(?) ORDER BY rank LIMIT ?"
        rows = self._connection.execute(ranking, (query, limit)).fetchall()
        return {row: rank / rows[0][1] for row, rank in rows}

    def strength(self, row: int) -> float:
        """The share of the question's words that it holds. A rare word counts for more."""
        where = f"AND rowid = {row:d}"
        found = [word for word in self._weights if word in self._held and self._count(word, where)]
        return sum(map(self._weights.__getitem__, found)) / (sum(self._weights.values()) or 1)

    def _count(self, word: str, where: str = "") -> int:
        matching = f"SELECT 1 FROM words WHERE words MATCH ? {where} LIMIT {_MOST_COUNTED}"
        counting = f"SELECT count(*) FROM ({matching})"
        return int(self._connection.execute(counting, (word,)).fetchone()[0])


@contextmanager
def search_among(passages: Iterable[Passage], question: str) -> Iterator[WordSearch]:
    """A row is an index among these."""
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(CREATE_WORDS)
        rows = (
            (row, *words_row(each.heading, each.text, each.location))
            for row, each in enumerate(passages)
        )
        yield WordSearch(connection, question, connection.executemany(INSERT_WORDS, rows).rowcount)
