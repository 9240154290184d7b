"""Bringing the index up to date with the files. What was done is kept, so a stop loses little."""

import os
import sqlite3
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from eagle_tui.errors import CancelledError
from eagle_tui.jobs import Job
from eagle_tui.library.limits import UnreadableError
from eagle_tui.library.passages import passages_of
from eagle_tui.library.reading import ArchiveSearch, DocumentReader
from eagle_tui.library.walking import Found, Skipped, walk
from eagle_tui.text import printable

_SECONDS_BETWEEN_COMMITS = 2


@dataclass(frozen=True)
class Indexing:
    """The event for progress. `total` is None while the files are being counted."""

    done: int
    total: int | None


def is_archive(path: Path) -> bool:
    return path.suffix.lower() == ".zim"


def places(connection: sqlite3.Connection, *, included: bool = True) -> list[Path]:
    rows = connection.execute("SELECT path FROM places WHERE included = ? ORDER BY 1", (included,))
    return [Path(os.fsdecode(path)) for (path,) in rows]


def under(path: Path) -> tuple[str, tuple[bytes, ...]]:
    """A condition on `path`, and its values, for this place and all that it holds."""
    folder = os.fsencode(os.path.join(path, ""))
    beyond = folder[:-1] + bytes([folder[-1] + 1])
    return "(path = ? OR path >= ? AND path < ?)", (os.fsencode(path), folder, beyond)


def forget_file(connection: sqlite3.Connection, number: int) -> None:
    deleting = "DELETE FROM files WHERE id = ? RETURNING first, first + passages - 1"
    for rows in connection.execute(deleting, (number,)).fetchall():
        connection.execute("DELETE FROM words WHERE rowid BETWEEN ? AND ?", rows)


class Indexer:
    """Emits `Indexing` and `Skipped`. `counts` has the files that were read, moved and so on."""

    def __init__(self, connection: sqlite3.Connection, job: Job) -> None:
        self._connection, self._job = connection, job
        self._present = set[int]()
        self.counts = Counter[str]()

    def run(self) -> None:
        connection, total = self._connection, 0
        for total, _ in enumerate(self._files(), 1):
            self._job.emit(Indexing(total, None))
        committed_at = time.monotonic()
        with DocumentReader(self._job) as reader:
            for done, file in enumerate(self._files(), 1):
                if isinstance(file, Found):
                    self._take(file, reader)
                else:
                    self._skip(file)
                self._job.emit(Indexing(done, max(total, done)))
                if time.monotonic() > committed_at + _SECONDS_BETWEEN_COMMITS:
                    connection.execute("COMMIT")
                    connection.execute("BEGIN IMMEDIATE")
                    committed_at = time.monotonic()
        for (number,) in connection.execute("SELECT id FROM files").fetchall():
            if number not in self._present:
                forget_file(connection, number)
                self.counts["gone"] += 1

    def _files(self) -> Iterator[Found | Skipped]:
        roots = places(self._connection)
        left_out = {*roots, *places(self._connection, included=False)}  # a root has its own walk
        for root in roots:
            for file in walk(root, left_out):
                if self._job.cancelled():
                    raise CancelledError
                yield file

    def _take(self, file: Found, reader: DocumentReader) -> None:
        connection, (path, status) = self._connection, file
        # A file that was moved keeps all of these.
        stamp = printable(
            f"{status.st_size} {status.st_mtime_ns} {status.st_ino} {status.st_mode} {path.name}"
        )
        query = "SELECT id, stamp, problem FROM files WHERE path = ?"
        if known := connection.execute(query, (os.fsencode(path),)).fetchone():
            number, old_stamp, problem = known
            if old_stamp == stamp and not is_archive(path):  # whose extra may have come or gone
                self._present.add(number)
                if problem:
                    return self._skip(Skipped(path, problem))
                return self.counts.update(["unchanged"])
            forget_file(connection, number)
        query = "SELECT id, path FROM files WHERE stamp = ? AND problem IS NULL"
        for number, old_path in connection.execute(query, (stamp,)).fetchall():
            if not os.path.lexists(old_path):
                moving = "UPDATE files SET path = ? WHERE id = ?"
                connection.execute(moving, (os.fsencode(path), number))
                self._present.add(number)
                return self.counts.update(["moved"])
        return self._read(path, stamp, reader)

    def _read(self, path: Path, stamp: str, reader: DocumentReader) -> None:
        connection, problem, name = self._connection, None, printable(path.stem)
        try:
            sections = (
                reader.in_child(ArchiveSearch(path, ())) if is_archive(path) else reader.read(path)
            )
            self.counts["read"] += 1
        except UnreadableError as error:
            sections, problem = [], printable(str(error))
            self._skip(Skipped(path, problem))
        last = connection.execute("SELECT rowid FROM words ORDER BY 1 DESC LIMIT 1").fetchone()
        first = last[0] + 1 if last else 1
        rows = (
            (row, f"{name} {passage.heading}", passage.text, passage.location)
            for row, passage in enumerate(passages_of(sections), first)
        )
        inserting = "INSERT INTO words (rowid, title, text, location) VALUES (?, ?, ?, ?)"
        count = max(connection.executemany(inserting, rows).rowcount, 0)
        values = (os.fsencode(path), stamp, first, count, problem)
        added = connection.execute("INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?)", values)
        self._present.add(added.lastrowid or 0)

    def _skip(self, skipped: Skipped) -> None:
        self.counts["skipped"] += 1
        self._job.emit(skipped)
