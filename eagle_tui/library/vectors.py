"""The passages' meanings: making their vectors, and comparing a question with all of them."""

import os
import re
import sqlite3
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eagle_tui.helpers.client import Helpers
from eagle_tui.library.places import Places
from eagle_tui.system.database import Database
from eagle_tui.system.jobs import Job
from eagle_tui.text import printable

Vector = NDArray[np.float32]

_EMBEDDED_AT_ONCE, _SCANNED_AT_ONCE = 16, 1024
# A number of a unit vector is stored in one byte. Hardly any lies beyond 127 / _SCALE.
_SCALE = 400
_UNEMBEDDED = "FROM files WHERE embedded < passages"
_RULE = re.compile(r"^[ |:]*+-[ |:-]*+\n", re.MULTILINE)
_BARS = re.compile(r"^\| *| *\|$", re.MULTILINE)


@dataclass(frozen=True)
class Embedding:
    """The event for progress, in passages. By then, all words can be searched."""

    done: int
    total: int


def label_of(path: str, root: str | None) -> str:
    """A file's folders below the added one, and its name, as words."""
    below = os.path.relpath(path, root) if root and root != path else os.path.basename(path)
    *folders, name = below.split(os.sep)
    return printable(re.sub(r"[-_\s]+", " ", " / ".join([*folders, PurePath(name).stem])))


def as_read(label: str, text: str) -> str:
    """What the helpers read of a passage. A table's lines would only cost them time."""
    return f"{label}: {_BARS.sub('', _RULE.sub('', text))}"


def unembedded(database: Database) -> int:
    with database.reading() as connection:
        counting = f"SELECT total(passages - embedded) {_UNEMBEDDED}"
        return int(connection.execute(counting).fetchone()[0])


def embed_some(database: Database, helpers: Helpers, job: Job) -> int:
    """How many passages got their vectors: none once all have one. Small files come first."""
    files = f"SELECT path, first, embedded, passages, stamp, changed {_UNEMBEDDED}"
    reading = "SELECT text FROM words WHERE rowid BETWEEN ? AND ? ORDER BY rowid"
    texts, parts = list[str](), []
    with database.reading() as connection:
        places = Places(connection)
        smallest = connection.execute(f"{files} ORDER BY passages LIMIT {_EMBEDDED_AT_ONCE}")
        for name, first, done, size, *stamps in smallest.fetchall():
            if count := min(size - done, _EMBEDDED_AT_ONCE - len(texts)):
                label = label_of(path := os.fsdecode(name), places.root_of(path))
                rows = range(first + done, first + done + count)
                parts.append((rows, len(texts), (name, first, done, *stamps)))
                found = connection.execute(reading, (rows[0], rows[-1]))
                texts += [as_read(label, text) for (text,) in found]
    if not texts:
        return 0
    vectors = np.clip(np.rint(helpers.embed(texts, job) * _SCALE), -127, 127).astype(np.int8)
    # Meanwhile a file may have changed or left, and its rows may be another's.
    advancing = """UPDATE files SET embedded = embedded + ?
        WHERE (path, first, embedded, stamp, changed) = (?, ?, ?, ?, ?)"""
    with database.writing() as connection:
        for rows, start, as_it_was in parts:
            if connection.execute(advancing, (len(rows), *as_it_was)).rowcount:
                pairs = zip(rows, map(np.ndarray.tobytes, vectors[start:]), strict=False)
                connection.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", pairs)
    return len(texts)


class Similarities:
    """The cosine of a question with each passage that has a vector."""

    def __init__(self, rows: ArrayLike, values: ArrayLike) -> None:
        """`rows` rise."""
        self._rows, self._values = np.asarray(rows), np.asarray(values)

    def best(self, limit: int) -> list[int]:
        top = np.arange(len(self._rows))
        if limit < len(top):
            top = np.argpartition(-self._values, limit)[:limit]
        return [int(self._rows[each]) for each in sorted(top, key=lambda each: -self._values[each])]

    def of(self, row: int) -> float | None:
        index = np.searchsorted(self._rows, row)
        return float(self._values[index]) if row in self._rows[index : index + 1] else None


def similarities(connection: sqlite3.Connection, question: Vector | None) -> Similarities:
    """The vectors pass through in blocks, so the memory is only that of the result."""
    rows, values = [np.empty(0, np.int64)], [np.empty(0, np.float32)]
    cursor = connection.execute("SELECT passage, vector FROM vectors ORDER BY passage")
    while question is not None and (block := cursor.fetchmany(_SCANNED_AT_ONCE)):
        numbers, blobs = zip(*block, strict=True)
        matrix = np.frombuffer(b"".join(blobs), np.int8).reshape(len(block), -1)
        rows.append(np.array(numbers))
        values.append(np.einsum("ij,j", matrix.astype(np.float32), question / _SCALE))
    return Similarities(np.concatenate(rows), np.concatenate(values))
