"""What can be done with the stored conversations. Every call blocks, and raises EagleError."""

import shutil
from pathlib import Path

from eagle_tui.errors import EagleError, UsageError
from eagle_tui.history import migrations, rows, search
from eagle_tui.history.drafts import newest_draft, remove_drafts
from eagle_tui.history.marks import Marked, read_marks
from eagle_tui.history.tree import Conversation, as_title
from eagle_tui.system.database import Database
from eagle_tui.system.paths import cache_folder_of, home
from eagle_tui.text import printable

_RECALLED_QUESTIONS = 200


def history_path() -> Path:
    return home() / "history.sqlite3"


class History:
    def __init__(self) -> None:
        self.database = Database(
            "history", history_path(), migrations.APPLICATION_ID, migrations.MIGRATIONS
        )

    def find(self, text: str = "", limit: int = -1) -> list[search.Found]:
        """Newest first; all of them, without `text`."""
        with self.database.reading() as connection:
            return search.search(connection, text, limit)

    def last_id(self) -> str:
        for found in self.find(limit=1):
            return found.id
        raise EagleError("No conversation is saved yet. Run `eagle` to start one.")

    def last_used(self) -> Conversation:
        """The last one, or the one in which a draft was left since, which may be a new one."""
        draft = newest_draft(since=max((found.updated for found in self.find(limit=1)), default=0))
        if draft is None:
            return self.open(self.last_id())
        if self._holds(draft.conversation):
            return self.open(draft.conversation)
        return Conversation(id=draft.conversation) if draft.conversation else Conversation()

    def open(self, conversation_id: str) -> Conversation:
        with self.database.reading() as connection:
            return rows.read_conversation(connection, conversation_id)

    def earlier_questions(self) -> list[str]:
        """Oldest first."""
        query = "SELECT text FROM messages WHERE role = 'user' ORDER BY id DESC LIMIT ?"
        with self.database.reading() as connection:
            return [text for (text,) in connection.execute(query, (_RECALLED_QUESTIONS,))][::-1]

    def marks(self) -> list[Marked]:
        with self.database.reading() as connection:
            return read_marks(connection)

    def write(self, writes: rows.Writes) -> None:
        with self.database.writing() as connection:
            for statement, values in writes.values():
                connection.execute(statement, values)

    def rename(self, conversation_id: str, title: str) -> None:
        if not (title := as_title(printable(title))):
            raise UsageError("The title is empty. Write one first.")
        self._require(conversation_id)
        with self.database.writing() as connection:
            statement = "UPDATE conversations SET title = ? WHERE id = ?"
            connection.execute(statement, (title, conversation_id))

    def remove(self, conversation_id: str) -> None:
        self._require(conversation_id)
        with self.database.writing(scrub=True) as connection:
            connection.execute("DELETE FROM conversations WHERE id = ?", (conversation_id,))
            connection.execute("INSERT INTO removed VALUES (?)", (conversation_id,))
            remove_drafts(conversation_id)
            _remove_cache(conversation_id)

    def confirm_removed(self, conversation_id: str) -> bool:
        """If it was removed, so is any cache of an answer that was under way at the time."""
        with self.database.reading() as connection:
            query = "SELECT 1 FROM removed WHERE id = ?"
            if removed := bool(connection.execute(query, (conversation_id,)).fetchone()):
                _remove_cache(conversation_id)
            return removed

    def _require(self, conversation_id: str) -> None:
        if not self._holds(conversation_id):
            raise rows.unknown(conversation_id)

    def _holds(self, conversation_id: str) -> bool:
        with self.database.reading() as connection:
            query = "SELECT 1 FROM conversations WHERE id = ?"
            return bool(connection.execute(query, (printable(conversation_id),)).fetchone())


def _remove_cache(conversation_id: str) -> None:
    if (cache := cache_folder_of(conversation_id)).is_dir():  # it holds the text too
        shutil.rmtree(cache)
