"""Opening an SQLite file safely: one that Eagle cannot vouch for is never written to."""

import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec

from eagle_tui.errors import EagleError

_WAIT_SECONDS, _HURRIED_SECONDS = 15, 2
_ELSEWHERE = "or set EAGLE_HOME to another folder"
_DAMAGED = "it is damaged. Move it aside to start a new one; `sqlite3 FILE .recover` may rescue it"
_READ_ONLY = f"it or its folder is read-only. Make them writable, {_ELSEWHERE}"
_CAUSES = {
    sqlite3.SQLITE_FULL: f"the disk is full. Free some space, {_ELSEWHERE}",
    sqlite3.SQLITE_IOERR: f"the disk refused it, and may be full. Free some space, {_ELSEWHERE}",
    sqlite3.SQLITE_READONLY: _READ_ONLY,
    sqlite3.SQLITE_CANTOPEN: f"it cannot be opened. Check its permissions, {_ELSEWHERE}",
    sqlite3.SQLITE_BUSY: "another program keeps it locked. Close that program",
}

_Migration = Sequence[str | Callable[[sqlite3.Connection], None]]


class DiskFullError(EagleError):
    """The disk refused a write."""


class Database:
    """Any thread may use it: each piece of work has a connection of its own.

    It has a full-text table called `words`. `name` is what errors call it. A `hurried` one
    soon gives up on a lock, and writes without first checking the whole file.
    """

    def __init__(
        self,
        name: str,
        path: Path,
        application_id: int,
        migrations: Sequence[_Migration],
        *,
        hurried: bool = False,
    ) -> None:
        self.path, self._name = path, name
        self._application_id, self._migrations = application_id, migrations
        self._checked, self._hurried = False, hurried

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """Creates nothing. Without a file, it is empty."""
        with self._explained():
            exists = self.path.exists() and self.path.stat().st_size > 0
            with self._opened(self.path if exists else ":memory:") as connection:
                self._migrate(connection)
                connection.execute("BEGIN")
                yield connection

    @contextmanager
    def writing(self, *, scrub: bool = False) -> Iterator[sqlite3.Connection]:
        """One transaction. `scrub` then rebuilds the file, so no deleted text stays in it."""
        with self._explained():
            if not self.path.exists():  # closing a descriptor would drop SQLite's locks
                self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
                os.close(os.open(self.path, os.O_CREAT | os.O_RDONLY, 0o600))
            with self._opened(self.path) as connection:
                self._migrate(connection)
                if not self._hurried:
                    self._check(connection)
                with connection:
                    connection.execute("BEGIN IMMEDIATE")
                    yield connection
                    if scrub:
                        connection.execute("INSERT INTO words (words) VALUES ('optimize')")
                if scrub:
                    connection.execute("VACUUM")

    @contextmanager
    def shrinking(self) -> Iterator[sqlite3.Connection]:
        """Like a scrubbing write, for deleting on a full disk: a copy in memory replaces the file.

        There is no room for a journal, so a kill can damage it. Only for what can be made again.
        """
        with (
            self._explained(),
            open(self.path, "r+b", 0) as file,
            self._opened(self.path) as connection,
            self._opened(":memory:") as copy,
        ):
            connection.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
            connection.backup(copy)
            copy.execute("PRAGMA temp_store = MEMORY")
            self._migrate(copy)
            yield copy
            copy.executescript("INSERT INTO words (words) VALUES ('optimize'); VACUUM")
            size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
            last = file.seek(copy.execute(size).fetchone()[0] - 1)
            byte = file.read(1) or b"\0"
            file.seek(last)
            file.write(byte)  # a disk that refuses even this would leave half a file
            connection.execute("PRAGMA journal_mode = OFF")
            copy.backup(connection)

    def check(self) -> None:
        """Do now what the first write would have to wait for."""
        if self.path.exists():
            with self.reading() as connection:
                self._check(connection)

    def _check(self, connection: sqlite3.Connection) -> None:
        if not self._checked and connection.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise self._error(_DAMAGED)
        self._checked = True

    def _migrate(self, connection: sqlite3.Connection) -> None:
        if self._version(connection) == len(self._migrations):
            return
        with connection:
            connection.execute("BEGIN IMMEDIATE")  # another Eagle may have been quicker
            if version := self._version(connection):
                self._check(connection)
            for migration in self._migrations[version:]:
                for statement in migration:
                    if callable(statement):
                        statement(connection)
                    else:
                        connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {len(self._migrations)}")

    def _version(self, connection: sqlite3.Connection) -> int:
        application, version, objects = connection.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_schema)"
            " FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if objects and application != self._application_id:
            raise self._error(f"it is another program's database. Move it aside, {_ELSEWHERE}")
        if version > len(self._migrations):
            raise self._error(f"a newer Eagle wrote it (version {version}). Update Eagle")
        return int(version)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            failure = self._error(_CAUSES.get(code, f"{_DAMAGED} ({error})"))
            is_full = code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
            raise (DiskFullError(failure) if is_full else failure) from error
        except msgspec.DecodeError as error:
            raise self._error(f"{_DAMAGED} ({error})") from error
        except OSError as error:
            cause = f"{error.strerror}. Check its folder and the free space, {_ELSEWHERE}"
            raise self._error(cause) from error

    def _error(self, cause: str) -> EagleError:
        return EagleError(f"Cannot use the {self._name} {self.path}: {cause}.")

    def _opened(self, path: Path | str) -> closing[sqlite3.Connection]:
        connection = _connect(path)
        if self._hurried:
            connection.execute(f"PRAGMA busy_timeout = {_HURRIED_SECONDS * 1000}")
        connection.execute("PRAGMA cache_spill = 20000")  # pages; a spill locks readers out
        return closing(connection)


def _connect(path: Path | str) -> sqlite3.Connection:
    # The default rollback journal: a write-ahead log would keep deleted text while any Eagle runs.
    connection = sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None)
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA secure_delete = ON")
    return connection
