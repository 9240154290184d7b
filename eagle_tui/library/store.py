"""What can be done with the library. Every call blocks, and raises EagleError."""

import os
import sqlite3
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from eagle_tui.errors import CancelledError, EagleError
from eagle_tui.jobs import Job
from eagle_tui.library.indexing import Indexer, forget_file, is_archive, places, under
from eagle_tui.library.limits import UnreadableError
from eagle_tui.library.passages import passages_of
from eagle_tui.library.reading import ArchiveSearch, DocumentReader
from eagle_tui.library.schema import library_database
from eagle_tui.library.search import search, search_among, search_words
from eagle_tui.messages import Source
from eagle_tui.paths import home
from eagle_tui.text import printable


class Place(NamedTuple):
    """A folder or file that the user added. `skipped` has each unread file, with the reason."""

    path: str
    files: int
    passages: int
    skipped: dict[str, str]


class Match(NamedTuple):
    """`strength` is from 0 to 1: how much of the question the passage holds."""

    source: Source
    strength: float


class Library:
    def __init__(self) -> None:
        self._database = library_database()

    @property
    def is_empty(self) -> bool:
        with self._database.reading() as connection:
            return not places(connection)

    def places(self) -> list[Place]:
        with self._database.reading() as connection:
            return [_described(connection, path) for path in places(connection)]

    def add(self, paths: list[Path], job: Job) -> Counter[str]:
        resolved = list(map(_resolved, paths))
        for given, path in zip(paths, resolved, strict=True):
            if not os.path.lexists(path):
                raise EagleError(f"There is no file or folder {given}. Check the path.")
        with self._database.writing() as connection:
            rows = [(os.fsencode(path),) for path in resolved]
            connection.executemany("INSERT OR REPLACE INTO places VALUES (?, 1)", rows)
            # Eagle's own models, chats and drafts are no documents.
            own = (os.fsencode(_resolved(home())),)
            connection.execute("INSERT OR IGNORE INTO places VALUES (?, 0)", own)
        return self.update(job)

    def update(self, job: Job) -> Counter[str]:
        """How many files were read, moved, unchanged, gone and skipped."""
        if self.is_empty:
            raise EagleError("The library is empty. Add to it: eagle library add FOLDER")
        with self._database.writing() as connection:
            indexer = Indexer(connection, job)
            with suppress(CancelledError):  # what has been read is kept
                indexer.run()
            if indexer.counts["gone"]:
                connection.execute("INSERT INTO words (words) VALUES ('optimize')")
        if job.cancelled():
            raise CancelledError
        return indexer.counts

    def remove(self, given: Path) -> int:
        """How many files left. A part of an added folder stays out of later updates."""
        path = _resolved(given)
        condition, values = under(path)
        with self._database.reading() as connection:
            roots = places(connection)
        has_parent = any(root in path.parents for root in roots)
        if not any(root.is_relative_to(path) for root in roots) and not (
            has_parent and (os.path.lexists(path) or self._holds(path))
        ):
            raise EagleError(f"{given} is not in the library. See `eagle library list`.")
        with self._database.writing(scrub=True) as connection:
            connection.execute(f"DELETE FROM places WHERE {condition}", values)
            if has_parent:
                connection.execute("INSERT INTO places VALUES (?, 0)", values[:1])
            files = connection.execute(f"SELECT id FROM files WHERE {condition}", values).fetchall()
            for (number,) in files:
                forget_file(connection, number)
        return len(files)

    def search(self, text: str, limit: int, job: Job) -> list[Match]:
        """The best first. Nothing is written, and so nothing is kept of `text`."""
        words = search_words(text)
        with self._database.reading() as connection:
            last = connection.execute("SELECT rowid FROM words ORDER BY 1 DESC LIMIT 1").fetchone()
            size = last[0] if last else 0  # near enough, and a count would read every file's row
            holding = "SELECT path FROM files WHERE passages > 0 AND first <= ? ORDER BY first DESC"
            matches = [
                Match(
                    Source(_shown(connection.execute(holding, hit[:1]).fetchone()[0]), *hit[2:]),
                    hit.match,
                )
                for hit in search(connection, words, size, limit)
            ]
            unindexed = "SELECT path FROM files WHERE passages = 0 AND problem IS NULL"
            others = [Path(os.fsdecode(path)) for (path,) in connection.execute(unindexed)]
        for archive in filter(is_archive, others):
            matches += _search_archive(archive, words, limit, job)
            matches.sort(key=lambda match: -match.strength)
        return matches[:limit]

    def _holds(self, path: Path) -> bool:
        with self._database.reading() as connection:
            place = _described(connection, path)
        return bool(place.files or place.skipped)


def _search_archive(path: Path, words: list[str], limit: int, job: Job) -> list[Match]:
    try:
        with DocumentReader(job) as reader:
            sections = reader.in_child(ArchiveSearch(path, tuple(words)))
    except UnreadableError as error:
        raise EagleError(
            f"Cannot search {path}: {error}, or run `eagle library update`."
        ) from error
    hits = search_among(passages_of(sections), words, limit)
    return [Match(Source(printable(str(path)), *hit[2:]), hit.match) for hit in hits]


def _described(connection: sqlite3.Connection, path: Path) -> Place:
    condition, values = under(path)
    sizes = f"SELECT count(*), total(passages) FROM files WHERE {condition} AND problem IS NULL"
    files, passages = connection.execute(sizes, values).fetchone()
    problems = f"SELECT path, problem FROM files WHERE {condition} AND problem NOT NULL"
    skipped = {_shown(name): problem for name, problem in connection.execute(problems, values)}
    return Place(printable(str(path)), files, int(passages), skipped)


def _resolved(path: Path) -> Path:
    if "\0" in str(path):
        raise EagleError("No name can hold a NUL. Check the path.")
    return Path(os.path.realpath(os.path.expanduser(path)))


def _shown(path: bytes) -> str:
    return printable(os.fsdecode(path))
