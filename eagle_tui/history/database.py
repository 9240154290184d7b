"""Where the history is kept."""

from pathlib import Path

from eagle_tui.database import Database
from eagle_tui.history import migrations
from eagle_tui.paths import home


def history_path() -> Path:
    return home() / "history.sqlite3"


def history_database() -> Database:
    return Database("history", history_path(), migrations.APPLICATION_ID, migrations.MIGRATIONS)
