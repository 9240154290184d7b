"""The index's passages that may fit a question, each checked against its file."""

import os
import sqlite3
from contextlib import suppress
from datetime import date
from functools import cache

from eagle_tui.library.dates import document_date, message_date
from eagle_tui.library.indexing import as_it_is
from eagle_tui.library.passages import Passage
from eagle_tui.library.places import Places
from eagle_tui.library.ranking import Hit, Ranker
from eagle_tui.library.search import WordSearch
from eagle_tui.library.vectors import label_of, similarities
from eagle_tui.library.walking import Found
from eagle_tui.messages import Source
from eagle_tui.text import printable

_FILE_OF_ROW = """SELECT path, first, passages, stamp, changed, device FROM files
    WHERE passages > 0 AND first <= ? ORDER BY first DESC LIMIT 1"""


def checked_hits(
    connection: sqlite3.Connection, ranker: Ranker, limit: int
) -> tuple[dict[Hit, Source], set[str]]:
    """Also the files of other hits, which are no longer as they were read."""
    places, files = Places(connection), dict[int, tuple[str, range, str, str, str]]()

    def described(row: int) -> tuple[str, Passage, bool]:
        name, first, count, stamp, changed, device = connection.execute(
            _FILE_OF_ROW, (row,)
        ).fetchone()
        path, rows = os.fsdecode(name), range(first, first + count)
        files[row] = path, rows, stamp, changed, device
        return label_of(path, places.root_of(path)), _passage(connection, row), row == first

    @cache
    def state(
        path: str, rows: range, stamp: str, changed: str, device: str
    ) -> tuple[bool, bool, str]:
        """Whether it is as it was read, whether it is away, and its date."""
        own_date = document_date(_passage(connection, row).text for row in rows)
        with suppress(OSError):
            with_secrets = bool((root := places.root_of(path)) and places.with_secrets(root))
            if as_it_is(Found(path, os.stat(path)), with_secrets)[:2] == (stamp, changed):
                return True, False, own_date or modified(path)
        return False, places.is_away(path, device), own_date

    (size,) = connection.execute("SELECT total(passages) FROM files").fetchone()
    words = WordSearch(connection, ranker.question, int(size))
    sources, stale = dict[Hit, Source](), set[str]()
    for hit in ranker.gathered(words, similarities(connection, ranker.vector), limit, described):
        path, (location, heading, text) = files[hit.row][0], hit.passage
        is_current, is_away, day = state(*files[hit.row])
        if is_current or is_away:
            day = message_date(heading, text) or day
            sources[hit] = Source(printable(path), location, text, unchecked=is_away, date=day)
        else:
            stale.add(path)
    return sources, stale


def modified(path: str) -> str:
    with suppress(OSError, OverflowError, ValueError):
        return date.fromtimestamp(os.stat(path).st_mtime).isoformat()
    return ""


def _passage(connection: sqlite3.Connection, row: int) -> Passage:
    """The column `title` ends with the heading, which is also the first line of the text."""
    reading = "SELECT title, text, location FROM words WHERE rowid = ?"
    title, text, location = connection.execute(reading, (row,)).fetchone()
    first_line = text.partition("\n")[0]
    return Passage(location, first_line if title.endswith(f" {first_line}") else "", text)
