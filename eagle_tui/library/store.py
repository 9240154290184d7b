"""What can be done with the library. Every call blocks, and raises EagleError."""

import math
import os
import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from eagle_tui.errors import CancelledError, EagleError
from eagle_tui.helpers.client import helpers
from eagle_tui.library.hits import checked_hits, modified
from eagle_tui.library.indexing import Indexer, Skipped, forget_file, is_archive
from eagle_tui.library.limits import UnreadableError
from eagle_tui.library.passages import passages_of
from eagle_tui.library.places import Places, under
from eagle_tui.library.ranking import Hit, Ranker
from eagle_tui.library.reading import ArchiveSearch, DocumentReader
from eagle_tui.library.schema import library_database
from eagle_tui.library.terms import search_words
from eagle_tui.library.vectors import Embedding, embed_some, label_of, unembedded
from eagle_tui.messages import Source
from eagle_tui.system.database import Database, DiskFullError
from eagle_tui.system.jobs import Job
from eagle_tui.system.paths import home
from eagle_tui.text import printable

# What a search may spend on new files, and on those of its hits that have changed.
_CATCH_UP_SECONDS, _REREAD_SECONDS, _ERASE_SECONDS = 4.0, 15.0, 0.2
# And on missing vectors, unless they are so many that a moment would hardly help.
_EMBED_SECONDS, _MOST_CAUGHT_UP = 1.0, 500
_MOST_SKIPS_TOLD = 3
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
    """`strength` is from 0 to 1: how much of the question the passage holds.

    The embedder's cosine and the reranker's logit need the helpers. `score` ranks by all of them.
    """

    source: Source
    strength: float
    similarity: float | None
    relevance: float | None
    score: float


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
        """How many files were read, moved and so on. If `asked`, it makes all vectors too."""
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
        if asked and not job.cancelled():
            _embed(self._database, job)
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
        is_trusted = time.monotonic() < _trusted_until.get(home(), 0)
        unread = set() if is_trusted else self._catch_up((), _CATCH_UP_SECONDS, job)
        ranker = Ranker(text, job)
        if ranker.vector is not None and (count := self._catch_up_on_meaning(job)):
            job.emit(Caveat(f"Only words find {count:,} of the passages so far. {_UPDATE}"))
        sources, stale, archives = self._checked_hits(ranker, limit)
        tried, deadline = set[str](), time.monotonic() + _REREAD_SECONDS
        while stale - tried and (seconds := deadline - time.monotonic()) > 0:
            self._catch_up(stale - tried, seconds, job)
            tried |= stale
            sources, stale, archives = self._checked_hits(ranker, limit)
        if missed := unread - tried | stale:
            job.emit(Caveat(f"The library has yet to read {_names(missed)}. {_UPDATE}"))
        for archive in archives:
            sources |= _search_archive(archive, ranker, job)
        best = ranker.ranked(list(sources), limit)
        if ranker.failure:
            job.emit(Caveat(f"The library was searched by words alone. {ranker.failure}"))
        return [Match(sources[h], h.strength, h.similarity, h.relevance, h.score) for h in best]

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

    def _checked_hits(
        self, ranker: Ranker, limit: int
    ) -> tuple[dict[Hit, Source], set[str], list[Path]]:
        """Also the files of hits that are no longer as they were read, and the archives."""
        with self._hurried.reading() as connection:
            sources, stale = checked_hits(connection, ranker, limit)
            unindexed = "SELECT path FROM files WHERE passages = 0 AND problem IS NULL"
            others = [Path(os.fsdecode(path)) for (path,) in connection.execute(unindexed)]
        return sources, stale, list(filter(is_archive, others))

    def _catch_up_on_meaning(self, job: Job) -> int:
        """How many passages still have no vector."""
        with suppress(EagleError):  # the search meets the same failure, and tells it
            if unembedded(self._hurried) <= _MOST_CAUGHT_UP:
                _embed(self._hurried, Job(cancelled=job.cancelled), _EMBED_SECONDS)
        return unembedded(self._hurried)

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


def follow_files(job: Job, is_busy: Callable[[], bool]) -> None:
    """Keep the index up to date until `job` is cancelled. For a thread of its own.

    No vectors are made while the model `is_busy`, since they would slow its answer.
    """
    library, database, due, is_embedding = Library(), library_database(), 0.0, False
    giving_way = Job(cancelled=lambda: job.cancelled() or is_busy())
    while not job.cancelled():
        if time.monotonic() > due:
            with suppress(EagleError):  # the next search meets the same failure, and tells it
                library.update(Job(cancelled=job.cancelled), asked=False)
            due, is_embedding = time.monotonic() + _SECONDS_BETWEEN_ROUNDS, True
        if is_embedding and not is_busy():
            with suppress(EagleError):
                _embed(database, giving_way, due - time.monotonic())
            is_embedding = is_busy()  # only if it had to give way does it go on in this round
        time.sleep(1)


def _embed(database: Database, job: Job, seconds: float = math.inf) -> None:
    """Make the missing vectors. With a limit, it leaves them to another who is at it."""
    if not ((total := unembedded(database)) and (models := helpers())):
        return
    done, deadline = 0, time.monotonic() + seconds
    with ExitStack() as stack:
        if _takes_turn(stack, "vectors.lock", 0) or seconds == math.inf:
            job.emit(Embedding(done, total))
            while not job.cancelled() and time.monotonic() < deadline:
                if not (count := embed_some(database, models, job)):
                    break
                job.emit(Embedding(done := min(done + count, total), total))


def _takes_turn(stack: ExitStack, name: str = "library.lock", seconds: float = 0.5) -> bool:
    """Whether no other thread or Eagle is at this work. Two would only do it twice."""
    with suppress(OSError):  # a folder that takes no lock
        try:
            stack.enter_context(FileLock(home() / name, timeout=seconds, mode=0o600))
        except Timeout:
            return False
    return True


def _search_archive(path: Path, ranker: Ranker, job: Job) -> dict[Hit, Source]:
    try:
        with DocumentReader(job) as reader:
            asked = ArchiveSearch(path, tuple(search_words(ranker.question)))
            sections = reader.in_child(asked).sections
    except UnreadableError as error:
        cause = error if os.path.exists(path) else "it is out of reach"
        job.emit(Caveat(printable(f"{path} was not searched: {cause}.")))
        return {}
    hits = ranker.hits_among(list(passages_of(sections)), label_of(str(path), None))
    name, day = printable(str(path)), modified(str(path))
    return {hit: Source(name, hit.passage.location, hit.passage.text, date=day) for hit in hits}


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
