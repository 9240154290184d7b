"""The schema. Migration N takes a database from version N - 1 to N; a released one never changes.

Each version also needs a fixture: tests/history/fixtures/version-N.sqlite3.
"""

APPLICATION_ID = 0x4541474C  # "EAGL"

_INDEX = "INSERT INTO words (rowid, text) VALUES (new.id, new.text);"
_UNINDEX = "INSERT INTO words (words, rowid, text) VALUES ('delete', old.id, old.text);"

_001_CONVERSATIONS = (
    f"PRAGMA application_id = {APPLICATION_ID}",
    "CREATE TABLE conversations (id TEXT PRIMARY KEY, title TEXT NOT NULL, updated REAL NOT NULL)"
    " STRICT",
    # `parent` has no foreign key: SQLite limits how deep a delete may cascade.
    """CREATE TABLE messages (
        id INTEGER PRIMARY KEY,
        conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
        parent INTEGER,
        role TEXT NOT NULL CHECK (role IN ('user', 'assistant')),
        chosen INTEGER NOT NULL,
        text TEXT NOT NULL,
        details TEXT NOT NULL,
        explanation TEXT
    ) STRICT""",
    "CREATE INDEX messages_by_conversation ON messages (conversation)",
    """CREATE TABLE marks (
        message INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
        is_right INTEGER NOT NULL,
        expected TEXT NOT NULL
    ) STRICT""",
    """CREATE VIRTUAL TABLE words USING fts5 (
        text, content = messages, content_rowid = id, prefix = '1 2',
        tokenize = 'unicode61 remove_diacritics 2'
    )""",
    f"CREATE TRIGGER added AFTER INSERT ON messages BEGIN {_INDEX} END",
    f"CREATE TRIGGER removed AFTER DELETE ON messages BEGIN {_UNINDEX} END",
    f"CREATE TRIGGER changed AFTER UPDATE OF text ON messages BEGIN {_UNINDEX} {_INDEX} END",
)

# Only the random id of a removed conversation stays, so that no other Eagle can write it back.
_002_REMOVED = (
    "CREATE TABLE removed (id TEXT PRIMARY KEY) STRICT",
    "CREATE TRIGGER conversation_stays_removed BEFORE INSERT ON conversations"
    " WHEN new.id IN removed BEGIN SELECT RAISE(IGNORE); END",
    "CREATE TRIGGER message_stays_removed BEFORE INSERT ON messages"
    " WHEN new.conversation IN removed BEGIN SELECT RAISE(IGNORE); END",
)

_003_MEASUREMENTS = (
    """CREATE TABLE measurements (
        message INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
        data BLOB NOT NULL
    ) STRICT""",
)

MIGRATIONS: tuple[tuple[str, ...], ...] = (_001_CONVERSATIONS, _002_REMOVED, _003_MEASUREMENTS)
