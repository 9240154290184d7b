"""The library's file. Migration N leads to version N, and a released one never changes."""

from eagle_tui.database import Database
from eagle_tui.paths import home

_APPLICATION_ID = 0x4541474D

# `title` is a file's name and a passage's heading, which are searched with its text.
CREATE_WORDS = """CREATE VIRTUAL TABLE words USING fts5 (
    title, text, location UNINDEXED, tokenize = 'porter unicode61 remove_diacritics 2'
)"""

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
    CREATE_WORDS,
)


def library_database() -> Database:
    return Database("library", home() / "library.sqlite3", _APPLICATION_ID, (_001_DOCUMENTS,))
