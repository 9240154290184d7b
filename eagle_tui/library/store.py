"""What can be done with the library. Every call blocks, and raises EagleError."""

import os
import sqlite3
import time
from collections import Counter
from collections.abc import Collection
from contextlib import AbstractContextManager, ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from eagle_tui.errors import CancelledError, EagleError
from eagle_tui.library.indexing import Indexer, Skipped, as_it_is, forget_file, is_archive
from eagle_tui.library.limits import UnreadableError
from eagle_tui.library.passages import passages_of
from eagle_tui.library.places import Places, under
from eagle_tui.library.reading import ArchiveSearch, DocumentReader
from eagle_tui.library.schema import library_database
from eagle_tui.library.search import search, search_among
from eagle_tui.library.terms import search_words
from eagle_tui.library.walking import Found
from eagle_tui.messages import Source
from eagle_tui.system.database import DiskFullError
from eagle_tui.system.jobs import Job
from eagle_tui.system.paths import home
from eagle_tui.text import printable

# What a search may spend on new files, and on those of its hits that have changed.
_CATCH_UP_SECONDS, _REREAD_SECONDS, _ERASE_SECONDS = 4.0, 15.0, 0.2
_SPARE_HITS, _MOST_SKIPS_TOLD = 10, 3
_UPDATE = "Run `eagle library update` to finish that now."
_SECONDS_BETWEEN_ROUNDS = 30
# A walk of so many files takes a noticeable time, so searches trust it for a while.
_MANY_FILES, _TRUSTED_SECONDS = 10_000, 90
_trusted_until: dict[Path, float] = {}


class Place(NamedTuple):
    """A folder or file that the user added, which may be `away`, as on an unplugged drive.

    `skipped` has each unread file, and `in_part` each that was not read whole, with the reason.
    """

    path: str
    files: int
    passages: int
    skipped: dict[str, str]
    in_part: dict[str, str]
    away: bool


class Match(NamedTuple):
    """`strength` is from 0 to 1: how much of the question the passage holds."""

    source: Source
    strength: float


class Caveat(NamedTuple):
    """The event for what the user must be told about a search."""

    text: str


class Library:
    def __init__(self) -> None:
        self._database, self._hurried = library_database(), library_database(hurried=True)

    @property
    def is_empty(self) -> bool:
        with self._hurried.reading() as connection:
            return not Places(connection).roots

    def places(self) -> list[Place]:
        with self._database.reading() as connection:
            places = Places(connection)
            return [_described(connection, places, root) for root in places.roots]

    def add(self, paths: list[Path], job: Job, *, with_secrets: bool = False) -> Counter[str]:
        """Also raises, after the rest is indexed, if one of them holds nothing to search."""
        roots = list(map(_resolved, paths))
        for given, path in zip(paths, roots, strict=True):
            if not os.path.lexists(path):
                raise EagleError(f"There is no file or folder {given}. Check the path.")
        with self._database.writing() as connection:
            adding = "INSERT OR REPLACE INTO places (path, included, with_secrets) VALUES (?, 1, ?)"
            connection.executemany(adding, [(bytes(path), with_secrets) for path in roots])
        counts, names = self.update(job), {printable(str(path)) for path in roots}
        if empty := [each.path for each in self.places() if each.path in names and not each.files]:
            raise EagleError(
                f"Nothing was read from {', '.join(empty)}. Eagle will read what it can there "
                "later, unless you run `eagle library remove` on it."
            )
        return counts

    def update(self, job: Job, *, asked: bool = True) -> Counter[str]:
        """How many files were read, moved, unchanged, gone and skipped."""
        with self._database.reading() as connection:
            if not Places(connection).roots:
                raise EagleError("The library is empty. Add to it: eagle library add FOLDER")
        indexer = Indexer(self._database, job, asked=asked)
        if indexer.survey():
            with ExitStack() as stack:
                if not indexer.unread or _takes_turn(stack) or asked:
                    indexer.read()
                    indexer.erase()
                    self._trust(indexer)
        if job.cancelled():
            raise CancelledError
        return indexer.counts

    def remove(self, given: Path) -> int:
        """How many files left. A part of an added folder stays out of later updates."""
        path, link = _resolved(given), _resolved(given.parent) / given.name
        with self._database.reading() as connection:
            places = Places(connection)
            path = link if os.path.islink(link) and places.root_of(str(link)) else path
            condition, values = under(path)
            holding = f"SELECT path FROM files WHERE {condition}"
            count = len(connection.execute(holding, values).fetchall())
        has_parent = any(Path(root) in path.parents for root in places.roots)
        has_root = any(Path(root).is_relative_to(path) for root in places.roots)
        if not (has_root or (has_parent and (os.path.lexists(path) or count))):
            raise EagleError(f"{given} is not in the library. See `eagle library list`.")

        def erase(writing: AbstractContextManager[sqlite3.Connection]) -> None:
            with writing as connection:
                connection.execute(f"DELETE FROM places WHERE {condition}", values)
                if has_parent:
                    connection.execute(
                        "INSERT INTO places (path, included) VALUES (?, 0)", values[:1]
                    )
                    Places(connection).save_news(connection)
                for (file,) in connection.execute(holding, values).fetchall():
                    forget_file(connection, file)
                connection.execute("DELETE FROM erasing")

        try:
            erase(self._database.writing(scrub=True))
        except DiskFullError:
            erase(self._database.shrinking())
        return count

    def search(self, text: str, limit: int, job: Job) -> list[Match]:
        """The best first, as the files are now. Emits `Caveat`. Nothing is kept of `text`."""
        words, is_trusted = search_words(text), time.monotonic() < _trusted_until.get(home(), 0)
        unread = set() if is_trusted else self._catch_up((), _CATCH_UP_SECONDS, job)
        matches, stale, archives = self._checked_matches(words, limit)
        tried, deadline = set[str](), time.monotonic() + _REREAD_SECONDS
        while stale - tried and (seconds := deadline - time.monotonic()) > 0:
            self._catch_up(stale - tried, seconds, job)
            tried |= stale
            matches, stale, archives = self._checked_matches(words, limit)
        if missed := unread - tried | stale:
            job.emit(Caveat(f"The library has yet to read {_names(missed)}. {_UPDATE}"))
        for archive in archives:
            matches += _search_archive(archive, words, limit, job)
            matches.sort(key=lambda match: -match.strength)
        return matches[:limit]

    def outdated(self, sources: Collection[Source], job: Job) -> set[Source]:
        """Those that an earlier search found, and that their files no longer hold."""
        self._catch_up({each.path for each in sources}, _REREAD_SECONDS, job)
        holding = """SELECT 1 FROM files WHERE path = ? AND (passages = 0 AND problem IS NULL OR
            ? IN (SELECT text FROM words WHERE rowid BETWEEN first AND first + passages - 1))"""
        with self._hurried.reading() as connection:
            return {
                each
                for each in sources
                if not connection.execute(holding, (os.fsencode(each.path), each.text)).fetchone()
            }

    def _checked_matches(
        self, words: list[str], limit: int
    ) -> tuple[list[Match], set[str], list[Path]]:
        """Also the files of better hits that are no longer as they were read, and the archives."""
        holding = """SELECT path, stamp, changed, device FROM files
            WHERE passages > 0 AND first <= ? ORDER BY first DESC LIMIT 1"""
        with self._hurried.reading() as connection:
            places = Places(connection)
            (size,) = connection.execute("SELECT total(passages) FROM files").fetchone()
            hits = search(connection, words, int(size), limit + _SPARE_HITS)
            files = [(hit, row) for hit in hits for row in connection.execute(holding, hit[:1])]
            unindexed = "SELECT path FROM files WHERE passages = 0 AND problem IS NULL"
            others = [Path(os.fsdecode(path)) for (path,) in connection.execute(unindexed)]
        matches, stale = list[Match](), set[str]()
        for hit, (name, *stamps, device) in files:
            path, is_current = os.fsdecode(name), False
            with suppress(OSError):
                with_secrets = bool((root := places.root_of(path)) and places.with_secrets(root))
                is_current = list(as_it_is(Found(path, os.stat(path)), with_secrets)[:2]) == stamps
            if is_current or places.is_away(path, device):
                source = Source(printable(path), hit.location, hit.text, unchecked=not is_current)
                matches.append(Match(source, hit.match))
            elif len(matches) < limit:
                stale.add(path)
        return matches[:limit], stale, list(filter(is_archive, others))

    def _catch_up(self, only: Collection[str], seconds: float, job: Job) -> set[str]:
        """The new and changed files that are still unread."""
        deadline, events = time.monotonic() + seconds, list[object]()
        bounded = Job(events.append, lambda: job.cancelled() or time.monotonic() > deadline)
        indexer = Indexer(self._hurried, bounded)
        try:
            is_whole = indexer.survey(only, seconds / 2)
            with ExitStack() as stack:
                if only or not indexer.unread or _takes_turn(stack):
                    indexer.read(smallest_first=True)
                    indexer.erase(_ERASE_SECONDS)
        except EagleError as error:
            job.emit(Caveat(str(error)))
            return set(indexer.unread)
        if job.cancelled():
            raise CancelledError
        for skipped in [each for each in events if isinstance(each, Skipped)][:_MOST_SKIPS_TOLD]:
            job.emit(Caveat(skipped.sentence))
        if not (is_whole or only):
            job.emit(Caveat(f"The library had no time to look for all new files. {_UPDATE}"))
        self._trust(indexer)
        return set(indexer.unread)

    def _trust(self, indexer: Indexer) -> None:
        if indexer.counts.total() >= _MANY_FILES:
            _trusted_until[home()] = time.monotonic() + _TRUSTED_SECONDS


def follow_files(job: Job) -> None:
    """Keep the index up to date until `job` is cancelled. For a thread of its own."""
    library, due = Library(), 0.0
    while not job.cancelled():
        if time.monotonic() > due:
            with suppress(EagleError):  # the next search meets the same failure, and tells it
                library.update(Job(cancelled=job.cancelled), asked=False)
            due = time.monotonic() + _SECONDS_BETWEEN_ROUNDS
        time.sleep(1)


def _takes_turn(stack: ExitStack) -> bool:
    """Whether no other thread or Eagle is reading files. Two would only do the work twice."""
    with suppress(OSError):  # a folder that takes no lock
        try:
            stack.enter_context(FileLock(home() / "library.lock", timeout=0.5, mode=0o600))
        except Timeout:
            return False
    return True


def _search_archive(path: Path, words: list[str], limit: int, job: Job) -> list[Match]:
    try:
        with DocumentReader(job) as reader:
            sections = reader.in_child(ArchiveSearch(path, tuple(words))).sections
    except UnreadableError as error:
        cause = error if os.path.exists(path) else "it is out of reach"
        job.emit(Caveat(printable(f"{path} was not searched: {cause}.")))
        return []
    hits = search_among(passages_of(sections), words, limit)
    return [Match(Source(printable(str(path)), hit.location, hit.text), hit.match) for hit in hits]


def _described(connection: sqlite3.Connection, places: Places, root: str) -> Place:
    condition, values = under(root)
    query = f"SELECT path, device, passages, problem, left_out FROM files WHERE {condition}"
    rows = connection.execute(query, values).fetchall()
    sizes = [passages for _, _, passages, problem, _ in rows if not problem]
    skipped = {_shown(path): problem for path, *_, problem, _ in rows if problem}
    in_part = {_shown(path): left_out for path, *_, left_out in rows if left_out}
    away = bool(rows) and all(places.is_away(os.fsdecode(row[0]), row[1]) for row in rows)
    return Place(printable(root), len(sizes), sum(sizes), skipped, in_part, away)


def _names(paths: Collection[str]) -> str:
    others = f" and {len(paths) - 1:,} more" * (len(paths) > 1)
    return printable(os.path.basename(min(paths))) + others


def _resolved(path: Path) -> Path:
    if "\0" in str(path):
        raise EagleError("No name can hold a NUL. Check the path.")
    return Path(os.path.realpath(os.path.expanduser(path)))


def _shown(path: bytes) -> str:
    return printable(os.fsdecode(path))
