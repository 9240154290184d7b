"""Bringing the index up to date with the files. What was done is kept, so a stop loses little.

Files are read outside any transaction, and written in short ones, so that searches go on.
"""

import math
import os
import sqlite3
import time
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from eagle_tui.errors import CancelledError
from eagle_tui.library.credentials import secret_by_name, secret_in
from eagle_tui.library.limits import UnreadableError
from eagle_tui.library.places import Places
from eagle_tui.library.reading import READER_VERSION, ArchiveSearch, DocumentReader, standing_alone
from eagle_tui.library.schema import INSERT_WORDS, words_row
from eagle_tui.library.walking import Found, walk
from eagle_tui.system.database import Database
from eagle_tui.system.jobs import Job
from eagle_tui.text import printable

VERSION = 4  # of what is made of a document's text. A new one has every file read again.
_SECONDS_BETWEEN_COMMITS = 0.5
_PAGES_MERGED_AT_ONCE = 1000
# A failure that may pass is tried again unasked: after a minute, or after 100 times what it took.
_SOONEST_RETRY, _RETRY_FACTOR = 60, 100


@dataclass(frozen=True)
class Indexing:
    """The event for progress. `total` is None while the files are being counted."""

    done: int
    total: int | None


class Skipped(NamedTuple):
    """The event for a file that is not in the index or, with `in_part`, not whole."""

    path: Path
    reason: str
    in_part: bool = False

    @property
    def sentence(self) -> str:
        return printable(f"Skipped {'part of ' * self.in_part}{self.path}: {self.reason}.")


class File(NamedTuple):
    """A row of the table `files`, without its path and its passages."""

    stamp: str
    changed: str
    device: str
    problem: str | None = None
    left_out: str = ""
    retry: int | None = None


_COLUMNS = ", ".join(File._fields)


def as_it_is(found: Found, with_secrets: bool) -> File:
    """A move keeps the stamp. An edit that keeps the size and the time still shows in `changed`."""
    path, status, problem = found
    if problem:
        return File(printable(problem), "", "", printable(problem))
    how = f"{VERSION}.{READER_VERSION}.{with_secrets:d}"
    stamp = (
        f"{how} {status.st_size} {status.st_mtime_ns} {status.st_ino} {os.path.basename(path)!a}"
    )
    return File(stamp, str(status.st_ctime_ns), str(status.st_dev))


def is_archive(path: Path) -> bool:
    return path.suffix.lower() == ".zim"


def forget_file(connection: sqlite3.Connection, path: bytes) -> None:
    deleting = "DELETE FROM files WHERE path = ? RETURNING first, first + passages - 1"
    for first, last in connection.execute(deleting, (path,)).fetchall():
        if first <= last:
            connection.execute("DELETE FROM words WHERE rowid BETWEEN ? AND ?", (first, last))
            connection.execute("DELETE FROM vectors WHERE passage BETWEEN ? AND ?", (first, last))
            connection.execute("INSERT OR IGNORE INTO erasing VALUES (1)")


class Indexer:
    """`survey`, then `read`, then `erase`. Emits `Indexing` and `Skipped`.

    `counts` has the files that were read, moved and so on, and `unread` those still to read. If
    the user `asked` for it, passing failures are tried again, and earlier skips are told again.
    """

    def __init__(self, database: Database, job: Job, *, asked: bool = False) -> None:
        self._database, self._job, self._asked = database, job, asked
        self.counts = Counter[str]()
        self.unread: dict[str, tuple[Found, File, bool]] = {}

    def survey(self, only: Collection[str] = (), seconds: float = math.inf) -> bool:
        """Whether it saw all of the files, or all of `only`, in time."""
        deadline, seen = time.monotonic() + seconds, 0
        ways = {str(step) for path in map(Path, only) for step in (path, *path.parents)}
        with self._database.reading() as connection:
            places = Places(connection)
            rows = connection.execute(f"SELECT path, {_COLUMNS} FROM files")
            named = ((os.fsdecode(row[0]), row[1:]) for row in rows)
            known = {path: File._make(rest) for path, rest in named if not only or path in ways}

        def leaves_out(path: str, status: os.stat_result) -> bool:
            return bool(only and path not in ways) or places.leaves_out(path, status)

        for root in (root for root in places.roots if not only or root in ways):
            with_secrets = places.with_secrets(root)
            for found in walk(root, leaves_out):
                if self._job.cancelled() or time.monotonic() > deadline:
                    return False
                file, old = as_it_is(found, with_secrets), known.pop(found.path, None)
                if old is None or old[:2] != file[:2] or self._is_due(old):
                    self.unread[found.path] = found, file, with_secrets
                else:
                    self._count(found.path, old, "unchanged", is_told=self._asked)
                if self._asked:
                    self._job.emit(Indexing(seen := seen + 1, None))
        self._follow(places, known)
        return True

    def read(self, *, smallest_first: bool = False) -> None:
        waiting, total = list(self.unread.values()), len(self.unread)
        if smallest_first:
            waiting.sort(key=lambda each: each[0].status.st_size)
        batch, saved_at = list[tuple[str, File, list[tuple[str, ...]]]](), time.monotonic()
        with DocumentReader(self._job) as reader, suppress(CancelledError):
            for done, (found, file, with_secrets) in enumerate(waiting, 1):
                if self._job.cancelled():
                    break
                batch.append((found.path, *_read(Path(found.path), file, with_secrets, reader)))
                self._count(found.path, batch[-1][1], "read", is_told=True)
                self._job.emit(Indexing(done, total))
                if time.monotonic() > saved_at + _SECONDS_BETWEEN_COMMITS:
                    self._save(batch)
                    batch, saved_at = [], time.monotonic()
        if batch:
            self._save(batch)

    def erase(self, seconds: float = math.inf) -> None:
        """Deleted words leave a full-text index only when all of its parts are merged."""
        deadline = time.monotonic() + seconds
        with self._database.reading() as connection:
            is_due = connection.execute("SELECT * FROM erasing").fetchone()
        while is_due and time.monotonic() < deadline and not self._job.cancelled():
            with self._database.writing() as connection:
                before = connection.total_changes
                merging = "INSERT INTO words (words, rank) VALUES ('merge', ?)"
                connection.execute(merging, (-_PAGES_MERGED_AT_ONCE,))
                if not (is_due := connection.total_changes - before >= 2):  # as FTS5's manual says
                    connection.execute("DELETE FROM erasing")

    def _is_due(self, file: File) -> bool:
        return file.retry is not None and (self._asked or time.time() > file.retry)

    def _follow(self, places: Places, missing: dict[str, File]) -> None:
        """Those that the walk did not meet were moved, or are away, or are gone."""
        new = {file.stamp: path for path, (_, file, _) in self.unread.items()}
        moved, gone = list[tuple[bytes, str, str, bytes]](), list[str]()
        for path, old in missing.items():
            if not old.problem and (target := new.pop(old.stamp, None)):
                _, file, _ = self.unread.pop(target)
                moved.append((os.fsencode(target), file.changed, file.device, os.fsencode(path)))
                self._count(target, old, "moved", is_told=self._asked)
            elif places.is_away(path, old.device):
                self.counts["out of reach, and kept"] += 1
            else:
                gone.append(path)
                self.counts["gone"] += 1
        if moved or gone or places.news():
            with self._database.writing() as connection:
                places.save_news(connection)
                for path in gone:
                    forget_file(connection, os.fsencode(path))
                # A vector has its file's folders in it. The old one serves until there is a new.
                moving = """UPDATE files SET path = ?, changed = ?, device = ?, embedded = 0
                    WHERE path = ?"""
                for row in moved:
                    if connection.execute("SELECT 1 FROM files WHERE path = ?", row[3:]).fetchone():
                        forget_file(connection, row[0])
                        connection.execute(moving, row)

    def _save(self, batch: Iterable[tuple[str, File, list[tuple[str, ...]]]]) -> None:
        saving = f"INSERT INTO files (path, first, passages, {_COLUMNS})"
        with self._database.writing() as connection:
            places = Places(connection)
            for path, file, rows in batch:
                del self.unread[path]
                if not places.root_of(path):  # it was removed meanwhile
                    continue
                forget_file(connection, os.fsencode(path))
                last = connection.execute("SELECT rowid FROM words ORDER BY 1 DESC").fetchone()
                first = last[0] + 1 if last else 1
                connection.executemany(INSERT_WORDS, ((n, *r) for n, r in enumerate(rows, first)))
                values = (os.fsencode(path), first, len(rows), *file)
                connection.execute(f"{saving} VALUES ({', '.join('?' * len(values))})", values)

    def _count(self, path: str, file: File, outcome: str, *, is_told: bool) -> None:
        self.counts["skipped" if file.problem else outcome] += 1
        if is_told and (reason := file.problem or file.left_out):
            self._job.emit(Skipped(Path(path), reason, in_part=not file.problem))


def _read(
    path: Path, file: File, with_secrets: bool, reader: DocumentReader
) -> tuple[File, list[tuple[str, ...]]]:
    started = time.monotonic()
    if problem := file.problem or (not with_secrets and secret_by_name(path)):
        return file._replace(problem=problem), []
    try:
        read = reader.in_child(ArchiveSearch(path, ())) if is_archive(path) else reader.read(path)
    except UnreadableError as error:
        pause = max((time.monotonic() - started) * _RETRY_FACTOR, _SOONEST_RETRY)
        retry = None if error.lasting else int(time.time() + pause)
        return file._replace(problem=printable(str(error)), retry=retry), []
    text = "\n".join(section.text for section in read.sections)
    if not with_secrets and (problem := secret_in(path, text)):
        return file._replace(problem=problem), []
    passages, name = standing_alone(read.sections, path.name), printable(path.stem)
    rows = [words_row(f"{name} {each.heading}", each.text, each.location) for each in passages]
    return file._replace(left_out=printable(read.left_out)), rows
