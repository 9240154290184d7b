"""The library's file. Migration N leads to version N, and a released one never changes."""

import os
import sqlite3
from pathlib import Path

from eagle_tui.library.credentials import secret_by_name, secret_in
from eagle_tui.library.dates import months_in
from eagle_tui.library.terms import further_terms
from eagle_tui.system.database import Database
from eagle_tui.system.paths import home

_APPLICATION_ID = 0x4541474D

# `title` is a file's name and a passage's heading, which are searched with its text.
CREATE_WORDS = """CREATE VIRTUAL TABLE words USING fts5 (
    title, text, location UNINDEXED, terms,
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M* Co' tokenchars '+#'"
)"""
INSERT_WORDS = "INSERT INTO words (rowid, title, text, location, terms) VALUES (?, ?, ?, ?, ?)"

# Paths are bytes, since a name need not be text. A file's passages have the rows `first` to
# `first + passages - 1`. A place that is not `included` was removed from a folder that is.
_001_DOCUMENTS = (
    f"PRAGMA application_id = {_APPLICATION_ID}",
    "CREATE TABLE places (path BLOB PRIMARY KEY, included INTEGER NOT NULL) STRICT",
    """CREATE TABLE files (
        id INTEGER PRIMARY KEY,
        path BLOB NOT NULL UNIQUE,
        stamp TEXT NOT NULL,
        first INTEGER NOT NULL,
        passages INTEGER NOT NULL,
        problem TEXT
    ) STRICT""",
    "CREATE INDEX files_by_stamp ON files (stamp)",
    "CREATE INDEX files_by_passage ON files (first) WHERE passages > 0",
    "CREATE INDEX unindexed_files ON files (path) WHERE passages = 0 AND problem IS NULL",
    """CREATE VIRTUAL TABLE words USING fts5 (
        title, text, location UNINDEXED, tokenize = 'porter unicode61 remove_diacritics 2'
    )""",
)


def words_row(title: str, text: str, location: str) -> tuple[str, ...]:
    """For INSERT_WORDS, after the row's number."""
    return title, text, location, " ".join([further_terms(f"{title} {text}"), *months_in(text)])


def _copy_without_secrets(connection: sqlite3.Connection) -> None:
    """The old text is kept for a drive that is away. Its stamp has any other read again."""
    roots = {path for (path,) in connection.execute("SELECT path FROM places WHERE included")}
    files = "SELECT id, path, first, first + passages - 1 FROM files WHERE passages > 0"
    for number, name, *span in connection.execute(files).fetchall():
        path = step = Path(os.fsdecode(name))
        while not (bytes(step) in roots or os.path.islink(step) or step == step.parent):
            step = step.parent
        old = "SELECT rowid, * FROM old_words WHERE rowid BETWEEN ? AND ?"
        rows = connection.execute(old, span).fetchall()
        text = "\n".join(text for _, _, text, _ in rows)
        link = None if bytes(step) in roots else "it was reached through a link"
        if problem := link or secret_by_name(path) or secret_in(path, text):
            purging = "UPDATE files SET passages = 0, problem = ? WHERE id = ?"
            connection.execute(purging, (problem, number))
        else:
            connection.executemany(INSERT_WORDS, ((row, *words_row(*rest)) for row, *rest in rows))


# A place's `inode` and `marks` tell it from another of its name, and find it under a new one. A
# file is read again if its `stamp` or `changed` differs, or from the time `retry`. `erasing` has
# a row while the words of deleted passages may still lie in the full-text index.
_002_FOLLOWING_FILES = (
    "ALTER TABLE places ADD with_secrets INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE places ADD inode TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE places ADD marks TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE files ADD changed TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE files ADD device TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE files ADD left_out TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE files ADD retry INTEGER",
    "DROP INDEX files_by_stamp",
    "CREATE TABLE erasing (id INTEGER PRIMARY KEY) STRICT",
    "ALTER TABLE words RENAME TO old_words",
    CREATE_WORDS,
    _copy_without_secrets,
    "DROP TABLE old_words",
)

# The first `embedded` passages of a file have their vectors.
_003_VECTORS = (
    "ALTER TABLE files ADD embedded INTEGER NOT NULL DEFAULT 0",
    "CREATE INDEX unembedded_files ON files (passages, embedded) WHERE embedded < passages",
    "CREATE TABLE vectors (passage INTEGER PRIMARY KEY, vector BLOB NOT NULL) STRICT",
)


def library_database(*, hurried: bool = False) -> Database:
    path = home() / "library.sqlite3"
    migrations = _001_DOCUMENTS, _002_FOLLOWING_FILES, _003_VECTORS
    return Database("library", path, _APPLICATION_ID, migrations, hurried=hurried)
