"""A question from outside the chat that is kept in the history, perhaps as a chat's next turn."""

import time
from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from dataclasses import replace

from eagle_tui.answering.query import Provisional, Query
from eagle_tui.chat.round import Round
from eagle_tui.engine.protocol import Written
from eagle_tui.errors import ChildDiedError
from eagle_tui.history import rows
from eagle_tui.history.saver import PATIENCE_SECONDS, SAVE_SECONDS, Saver
from eagle_tui.history.tree import ChatAnswer, Conversation, Turn
from eagle_tui.models.store import ModelFile


class SavedQuestion:
    """Inside `saving`, pass every event to `update` before showing it."""

    def __init__(self, *, continues: bool, keeps_system: bool) -> None:
        self.saver, self._due, self._keeps_system = Saver(), 0.0, keeps_system
        history = self.saver.history
        self._conversation = history.open(history.last_id()) if continues else Conversation()

    @contextmanager
    def saving(self, query: Query, model: ModelFile) -> Iterator[Query]:
        """Yields the query with the chat before it. However that ends, its text is kept."""
        chat, request = self._conversation, query.request
        last = next((turn.shown for turn in reversed(chat.path()) if turn.shown), None)
        turn = Turn(request.question.typed, last, request.question.files)
        chat.versions(turn).append(turn)
        if last and self._keeps_system:
            settings = replace(request.settings, system=last.settings.system)
            request = replace(request, settings=settings)
        self._live = live = Round(chat, turn, model, request, query.policy)
        try:
            yield live.query
        except ChildDiedError:
            if live.planned:
                self._save(live.settle(None))
            raise
        finally:
            if live.planned:
                self._save(live.so_far())
            self.saver.close()

    def update(self, event: object) -> None:
        is_whole = isinstance(event.event if isinstance(event, Provisional) else event, Written)
        if settled := self._live.update(event):
            self._save(settled, waits=True)
        elif self._live.planned and (is_whole or time.monotonic() >= self._due):
            # The question is on the disk before any answer shows, and the answer before its meter.
            self._save(self._live.so_far(), waits=is_whole or not self._due)

    def _save(self, answers: list[ChatAnswer], *, waits: bool = False) -> None:
        self._conversation.touch(turn := self._live.turn)
        saved = self.saver.save(rows.turn_writes(self._conversation, turn, answers))
        wait([saved], PATIENCE_SECONDS if waits else 0)
        self._due = time.monotonic() + SAVE_SECONDS
