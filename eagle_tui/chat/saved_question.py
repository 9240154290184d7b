"""A question from outside the chat that is kept in the history, perhaps as a chat's next turn."""

import time
from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from dataclasses import replace

from eagle_tui.assistant import Assistant
from eagle_tui.chat.round import Round, take_candidate
from eagle_tui.chat.settings import ChatSettings
from eagle_tui.confidence.exchange import RECALLED_ANSWERS, typed_text
from eagle_tui.engine.protocol import Event, Request, Written
from eagle_tui.errors import ChildDiedError
from eagle_tui.history import rows
from eagle_tui.history.saver import PATIENCE_SECONDS, SAVE_SECONDS, Saver
from eagle_tui.history.tree import ChatAnswer, Conversation, Turn, stamp
from eagle_tui.look_up import Outcome
from eagle_tui.messages import Attachment, with_sources


class SavedQuestion:
    """`request` has the chat before it, and `earlier` goes with that chat's answers.

    Inside `saving`, pass every event to `update` before showing it, and the outcome to `settle`.
    """

    def __init__(self, request: Request, *, continues: bool, keeps_system: bool) -> None:
        self.saver, self._due = Saver(), 0.0
        history = self.saver.history
        self._conversation = chat = history.open(history.last_id()) if continues else Conversation()
        last = next((turn.shown for turn in reversed(chat.path()) if turn.shown), None)
        files = tuple(part for part in request.question.parts if isinstance(part, Attachment))
        self._turn = turn = Turn(typed_text(request.question), last, files)
        chat.versions(turn).append(turn)
        before = chat.answers_before(turn)[-RECALLED_ANSWERS:]
        self.earlier = [each.candidate.as_earlier for each in before]
        system = last.settings.system if last and keeps_system else request.settings.system
        settings = replace(request.settings, system=system)
        self.request = replace(
            request, messages=chat.messages_up_to(turn), settings=settings, may_drop=True
        )

    @contextmanager
    def saving(self, assistant: Assistant) -> Iterator[None]:
        """However it ends, what has been written is kept."""
        request = self.request
        settings = ChatSettings(answer=request.settings, scoring=request.scoring)
        self._live = live = Round(
            self._conversation, self._turn, assistant, settings, request.count
        )
        try:
            yield
        except ChildDiedError:
            if live.planned:
                self._save(live.settle(None))
            raise
        finally:
            if live.planned:
                self._save(live.so_far())
            self.saver.close()

    def update(self, event: Event) -> None:
        self._live.update(event)
        is_whole = isinstance(event, Written)
        if self._live.planned and (is_whole or time.monotonic() >= self._due):
            # The question is on the disk before any answer shows, and the answer before its meter.
            self._save(self._live.so_far(), waits=is_whole or not self._due)

    def settle(self, outcome: Outcome) -> None:
        first, second = outcome.reply, outcome.other
        if second and outcome.sources:
            first, second = second, first
        answers = self._live.settle(first)
        if second:
            sources = outcome.sources or outcome.other_sources
            model, settings, dropped = answers[0].model, answers[0].settings, answers[0].dropped
            answer = ChatAnswer(second.best, model, settings, dropped, sources=sources)
            answer.chosen = stamp() if outcome.sources else 0
            messages = with_sources(self.request.messages, sources)
            take_candidate(answer, second.best, messages, second.meter, is_alone=True)
            answers.append(answer)
        self._save(answers)

    def _save(self, answers: list[ChatAnswer], *, waits: bool = False) -> None:
        self._conversation.touch(self._turn)
        saved = self.saver.save(rows.turn_writes(self._conversation, self._turn, answers))
        wait([saved], PATIENCE_SECONDS if waits else 0)
        self._due = time.monotonic() + SAVE_SECONDS
