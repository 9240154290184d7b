"""Asking and answering: joins a conversation, a model and the history. It runs on an event loop."""

import asyncio
import threading
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count, takewhile
from pathlib import Path
from typing import Any

from eagle_tui.answering.query import Attempting, Chosen, Origin, Result, Told
from eagle_tui.chat.alternatives import Alternative, find_alternatives
from eagle_tui.chat.events import (
    Began,
    Host,
    Idle,
    Notice,
    Refused,
    Removed,
    Settled,
    StatusChanged,
)
from eagle_tui.chat.model import ChatModel
from eagle_tui.chat.reading_ahead import Beginning, ReadingAhead, finished_lines
from eagle_tui.chat.round import Round, has_text
from eagle_tui.chat.settings import REROLL_COUNT, ChatSettings
from eagle_tui.engine.protocol import Planned, Request
from eagle_tui.errors import CancelledError, ChildDiedError, EagleError
from eagle_tui.history import rows
from eagle_tui.history.saver import PATIENCE_SECONDS, SAVE_SECONDS, Saver
from eagle_tui.history.tree import ChatAnswer, Conversation, FactMark, Mark, Turn, stamp
from eagle_tui.library.store import follow_files
from eagle_tui.messages import Attachment, Fact, Source, with_earlier_sources, with_sources
from eagle_tui.models import store
from eagle_tui.system.jobs import EventStream, Job
from eagle_tui.system.paths import cache_folder_of

_SAVES_BETWEEN_RETRIES = 12
_SAVES_BETWEEN_CHECKS = 3


class ChatSession:
    """`live` is the answer that is being written. Keep `tend` running, and `close` at the end."""

    def __init__(self, settings: ChatSettings, host: Host) -> None:
        self.conversation, self.private = Conversation(), settings.private
        self.model = ChatModel(settings, host, self._remember)
        self.saver = Saver()
        self.changed: list[Conversation] = []  # since all was last on the disk
        self.live: Round | None = None
        self.window_used = 0
        self._host, self._reading_ahead = host, ReadingAhead(host)
        self._stream: EventStream[Any] | None = None
        self._unsaved_text = self._closed = False
        self._reported_problem = ""

    @property
    def busy(self) -> bool:
        return self._stream is not None

    @property
    def stopping(self) -> bool:
        return self._stream is not None and self._stream.cancelled

    @property
    def _cache_folder(self) -> Path | None:
        return None if self.private else cache_folder_of(self.conversation.id)

    def open(self, conversation: Conversation, found: int | None, *, private: bool) -> Turn | None:
        """Show the branch with the message `found`, and return that message's turn."""
        self.conversation, self.private, self.window_used = conversation, private, 0
        self._reading_ahead.stop()
        if turn := conversation.reveal(found) if found else None:
            path = conversation.path()
            self._save(rows.choice_writes(*path, *(each.shown for each in path if each.shown)))
        return turn

    def expect(
        self,
        draft: str,
        attachments: tuple[Attachment, ...] = (),
        mentioned: tuple[Path, ...] = (),
        edited: Turn | None = None,
    ) -> None:
        """Such a question is being typed. This is cheap enough to call for every key."""
        assistant, settings = self.model.assistant, self.model.settings
        if assistant is None or self.busy or not (draft or attachments):
            return self._reading_ahead.stop()
        before = takewhile(lambda turn: turn is not edited, self.conversation.path())
        beginning = Beginning(
            assistant,
            settings.answer,
            settings.scoring,
            self._cache_folder,
            tuple((turn, turn.shown) for turn in before if turn.shown),
            attachments,
            mentioned,
            finished_lines(draft),
        )
        return self._reading_ahead.want(beginning)

    def ask(
        self, question: str, attachments: tuple[Attachment, ...] = (), edited: Turn | None = None
    ) -> None:
        """After the last turn; or as another version of the turn `edited`."""
        path = self.conversation.path()
        parent = edited.parent if edited else path[-1].shown if path else None
        turn = Turn(question, parent, attachments)
        self.conversation.versions(turn).append(turn)
        self.reroll(turn)

    def reroll(self, turn: Turn) -> None:
        """From the passages that the shown answer had."""
        origin: Origin = "reroll" if any(map(has_text, turn.answers)) else "question"
        self._begin(turn, origin, turn.shown.sources if turn.shown else ())

    def think_over(self, turn: Turn) -> None:
        self._begin(turn, "thought", turn.shown.sources if turn.shown else ())

    def write_on(self, turn: Turn, answer: ChatAnswer, alternative: Alternative) -> None:
        """As another answer to the turn."""
        self._begin(turn, "steered", answer.sources, alternative.opening)

    def look_up(self, turn: Turn) -> None:
        self._begin(turn, "look_up")

    def end_thought(self) -> None:
        if self.model.assistant:
            self.model.assistant.engine.end_thought()

    async def alternatives(self, turn: Turn, answer: ChatAnswer, fact: Fact) -> list[Alternative]:
        """For the wrong result of a sum, the right one."""
        assistant, text = self.model.assistant, answer.candidate.answer
        if assistant is None or assistant.model.name != answer.model:
            raise EagleError(f"Only {answer.model} can say what else it considered.")
        if fact.correction:
            return [Alternative(fact.correction, text[: fact.start] + fact.correction)]
        before = self.conversation.answers_before(turn)
        earlier = [each.candidate.as_earlier(each.sources) for each in before]
        messages = with_earlier_sources(self.conversation.messages_up_to(turn), earlier)
        messages = with_sources(messages, answer.sources)
        scoring = self.model.settings.scoring
        request = Request(messages, answer.settings, scoring, dropped=answer.dropped, may_drop=True)
        find = partial(find_alternatives, assistant.engine, request, answer.measured, fact)
        return await EventStream(find).outcome()

    async def finish(self, turn: Turn, answer: ChatAnswer) -> None:
        """Write the rest of a shortened sample, unless the chat goes on from it meanwhile."""
        assistant, settings = self.model.assistant, self.model.settings
        if assistant is None or answer.follow_ups or not answer.measured.shortened:
            return
        conversation, before = self.conversation, [each.candidate for each in turn.answers]
        request = Request((turn.message,), settings.answer, settings.scoring)
        rest = Round(conversation, turn, assistant.model, request, settings.policy, "reroll")
        if query := rest.finishing(answer):
            with suppress(EagleError):  # it is an answer as it stands
                result = await EventStream(partial(assistant.run, query)).outcome()
                is_as_before = before == [each.candidate for each in turn.answers]
                is_in_use = self.busy or answer.follow_ups
                if is_as_before and conversation is self.conversation and not is_in_use:
                    self._save_turn(turn, rest.take_finished(result))

    def stop(self) -> None:
        self._reading_ahead.stop()
        if self._stream:
            self._stream.cancel()

    def choose(self, message: Turn | ChatAnswer) -> None:
        """Show another answer, or another version of a question, with what followed it."""
        message.chosen = stamp()
        self._save(rows.choice_writes(message))

    def mark(self, answer: ChatAnswer, mark: Mark | None) -> None:
        answer.mark = mark
        self._save(rows.mark_writes(answer))

    def mark_fact(self, turn: Turn, answer: ChatAnswer, fact: Fact, right: bool | None) -> None:
        others = tuple(mark for mark in answer.fact_marks if mark.start != fact.start)
        new = () if right is None else (FactMark(fact.start, fact.end, right),)
        answer.fact_marks = others + new
        self._save(rows.turn_writes(self.conversation, turn, [answer]))

    async def tend(self) -> None:
        """Saves text as it streams, and notices a failed save, a removal or a dead engine."""
        self.saver.then(lambda history: history.database.check())
        until_closed = Job(cancelled=lambda: self._closed)
        following = partial(follow_files, until_closed, is_busy=lambda: self.busy)
        threading.Thread(target=following, daemon=True).start()
        for tick in count(1):
            await asyncio.sleep(SAVE_SECONDS)
            self._save_live()
            if self.saver.unsaved and tick % _SAVES_BETWEEN_RETRIES == 0:
                self.saver.save({})
            if (problem := str(self.saver.problem or "")) != self._reported_problem:
                self._reported_problem = problem
                notice = Notice(f"{problem} Until then, this chat is not saved.", "error")
                self._host.notify(notice if problem else StatusChanged())
            if not self.busy:
                self.model.restart_if_dead()
            if tick % _SAVES_BETWEEN_CHECKS == 0 and await self._was_removed():
                self.stop()
                if not self.busy:
                    self._leave_removed()

    def close(self) -> None:
        self._closed = True
        self._save_live()
        if not self.saver.problem:  # or the engine would store a removed chat's cache as it closes
            self.saver.then(lambda history: history.confirm_removed(self.conversation.id))
        self.saver.close()
        self.model.close()

    async def _was_removed(self) -> bool:
        """Not on the saver's thread, which a locked history would hold up."""
        conversation = self.conversation
        check = EventStream(lambda _job: self.saver.history.confirm_removed(conversation.id))
        with suppress(EagleError, TimeoutError):
            removed = await asyncio.wait_for(check.outcome(), PATIENCE_SECONDS)
            return removed and conversation is self.conversation
        return False

    def _leave_removed(self) -> None:
        self.open(Conversation(), None, private=self.private)
        self._host.notify(Removed())

    def _begin(
        self, turn: Turn, origin: Origin, sources: tuple[Source, ...] = (), opening: str = ""
    ) -> None:
        assistant, settings = self.model.assistant, self.model.settings
        answer = replace(settings.answer, thinking=True) if origin == "thought" else settings.answer
        samples = REROLL_COUNT if origin == "reroll" else 1
        self._reading_ahead.give_way()
        try:
            if assistant is None:
                raise EagleError("There is no model. Choose one first.")
            request = Request(
                (turn.message,),
                answer,
                settings.scoring,
                samples,
                cache_folder=self._cache_folder,
                prefill=opening,
            )
            live = Round(
                self.conversation, turn, assistant.model, request, settings.policy, origin, sources
            )
        except EagleError as error:
            self._refuse(turn)
            self._host.notify(Notice(str(error), "error"))
            return
        stream = EventStream(partial(assistant.run, live.query))
        self.live, self._stream = live, stream
        self._host.notify(Began(turn))
        self._host.spawn(partial(self._follow, live, stream))

    async def _follow(self, live: Round, stream: EventStream[Result]) -> None:
        """To the round's end, where its answers have joined the turn."""
        turn = live.turn
        if await self._was_removed():  # the model must not see it again
            self.live = self._stream = None
            self._leave_removed()
            return self._end(None) if turn.answers else self.ask(turn.question, turn.attachments)
        async for event in stream:
            self._take(live, event)
        try:
            outcome: Result | EagleError = stream.result()
        except EagleError as error:
            outcome = error
        if live.planned:
            self._save_turn(turn, live.settle(None))
        # What is shown as finished is on the disk, unless the disk is very slow.
        saved = asyncio.wrap_future(self.saver.then(lambda _history: None))
        await asyncio.wait([saved], timeout=PATIENCE_SECONDS)
        self.live = self._stream = None
        if live.was_taken:
            self._host.notify(Settled())
        else:
            self._refuse(turn)
        return self._end(outcome)

    def _take(self, live: Round, event: object) -> None:
        was_thinking, settled = live.is_thinking, live.update(event)
        self._unsaved_text = True
        self.model.speed = live.tokens_per_second or self.model.speed
        if isinstance(event, Chosen):
            self._save_turn(live.turn, settled)
            self.window_used = event.result.window_used
            self.model.speed = event.result.timing.tokens_per_second or self.model.speed
            if self.model.calibrating:
                self.model.calibrating.chat_answered(event.result)
        elif isinstance(event, Attempting) and live.was_taken:
            self._host.notify(Began(live.turn))
        elif isinstance(event, Told) and not event.is_about_dropped_turns:  # those are dimmed
            self._host.notify(Notice(event.notice))
        elif isinstance(event, Planned) or was_thinking != live.is_thinking:
            self._save_live()
            self._host.notify(StatusChanged())

    def _end(self, outcome: Result | EagleError | None) -> None:
        if isinstance(outcome, ChildDiedError):
            self.model.restart_if_dead(outcome)
        elif not isinstance(outcome, Result | CancelledError | None) and self.model.assistant:
            self._host.notify(Notice(str(outcome), "error"))
        self._host.notify(Idle())

    def _refuse(self, turn: Turn) -> None:
        if not turn.answers:
            self.conversation.versions(turn).remove(turn)
        self._host.notify(Refused(turn))

    def _remember(self, model: store.ModelFile) -> None:
        if not self.private:
            store.remember(model)

    def _save_live(self) -> None:
        if self.live and self.live.planned and self._unsaved_text:
            self._unsaved_text = False
            self._save_turn(self.live.turn, self.live.so_far())

    def _save_turn(self, turn: Turn, answers: list[ChatAnswer]) -> None:
        self.conversation.touch(turn)
        self._save(rows.turn_writes(self.conversation, turn, answers))

    def _save(self, writes: rows.Writes) -> None:
        if not self.private:
            earlier = self.changed if self.saver.unsaved else []
            self.changed = list(dict.fromkeys([*earlier, self.conversation]))
            self.saver.save(writes)
