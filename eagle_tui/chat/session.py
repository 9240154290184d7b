"""Asking and answering: joins a conversation, a model and the history. It runs on an event loop."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any, TypeVar

from eagle_tui.assistant import Reply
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
from eagle_tui.chat.round import Lead, Round, automatic_reroll
from eagle_tui.chat.settings import ChatSettings
from eagle_tui.engine.protocol import Planned, Request
from eagle_tui.errors import CancelledError, ChildDiedError, EagleError
from eagle_tui.excerpts import Excerpted
from eagle_tui.history import rows
from eagle_tui.history.saver import PATIENCE_SECONDS, SAVE_SECONDS, Saver
from eagle_tui.history.tree import ChatAnswer, Conversation, FactMark, Mark, Turn, stamp
from eagle_tui.jobs import EventStream
from eagle_tui.library.retrieval import find_passages
from eagle_tui.library.wording import NOTHING_FOUND
from eagle_tui.look_up import may_look_up, prefers_looked_up, wants_look_up
from eagle_tui.messages import Attachment, Fact, with_sources
from eagle_tui.models import store
from eagle_tui.paths import cache_folder_of
from eagle_tui.settings.schema import LookUpMode

_T = TypeVar("_T")
_NO_LIBRARY = "The library is empty. Add a folder to it with /library."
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
        self._host = host
        self._stream: EventStream[Any] | None = None
        self._unsaved_text = False
        self._reported_problem = ""

    @property
    def busy(self) -> bool:
        return self._stream is not None

    @property
    def stopping(self) -> bool:
        return self._stream is not None and self._stream.cancelled

    def open(self, conversation: Conversation, found: int | None, *, private: bool) -> Turn | None:
        """Show the branch with the message `found`, and return that message's turn."""
        self.conversation, self.private, self.window_used = conversation, private, 0
        if turn := conversation.reveal(found) if found else None:
            path = conversation.path()
            self._save(rows.choice_writes(*path, *(each.shown for each in path if each.shown)))
        return turn

    def ask(
        self, question: str, attachments: tuple[Attachment, ...] = (), edited: Turn | None = None
    ) -> None:
        """After the last turn; or as another version of the turn `edited`."""
        path = self.conversation.path()
        parent = edited.parent if edited else path[-1].shown if path else None
        turn = Turn(question, parent, attachments)
        self.conversation.versions(turn).append(turn)
        self.reroll(turn)

    def reroll(self, turn: Turn, samples: int | None = None, automatic: int = 0) -> None:
        if begun := self._begin(turn, samples, automatic, Lead()):
            self._host.spawn(partial(self._answer, *begun))

    def write_on(self, turn: Turn, answer: ChatAnswer, alternative: Alternative) -> None:
        """As another answer to the turn."""
        if begun := self._begin(turn, 1, 0, Lead(alternative.opening, answer.sources)):
            self._host.spawn(partial(self._answer, *begun))

    def look_up(self, turn: Turn) -> None:
        async def run() -> None:
            self._end(await self._look_up(turn, None))

        self._host.spawn(run)

    async def alternatives(self, turn: Turn, answer: ChatAnswer, fact: Fact) -> list[Alternative]:
        """For the wrong result of a sum, the right one."""
        assistant, text = self.model.assistant, answer.candidate.answer
        if assistant is None or assistant.model.name != answer.model:
            raise EagleError(f"Only {answer.model} can say what else it considered.")
        if fact.correction:
            return [Alternative(fact.correction, text[: fact.start] + fact.correction)]
        messages = with_sources(self.conversation.messages_up_to(turn), answer.sources)
        scoring = self.model.settings.scoring
        request = Request(messages, answer.settings, scoring, dropped=answer.dropped, may_drop=True)
        find = partial(find_alternatives, assistant.engine, request, answer.candidate, fact)
        return await EventStream(find).outcome()

    def stop(self) -> None:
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
        self, turn: Turn, samples: int | None, automatic: int, lead: Lead
    ) -> tuple[Round, EventStream[Reply]] | None:
        assistant, settings = self.model.assistant, self.model.settings
        try:
            if assistant is None:
                raise EagleError("There is no model. Choose one first.")
            live = Round(self.conversation, turn, assistant, settings, samples, automatic, lead)
        except EagleError as error:
            self._refuse(turn)
            self._host.notify(Notice(str(error), "error"))
            return None
        folder = None if self.private else cache_folder_of(self.conversation.id)
        answer = partial(
            assistant.answer,
            replace(live.request, cache_folder=folder),
            rivals=[rival.candidate for rival in live.rivals],
            earlier=live.earlier,
            watches_facts=settings.mark_facts and not live.is_reroll,
        )
        self.live, self._stream = live, (stream := EventStream(answer))
        self._host.notify(Began(turn))
        return live, stream

    async def _answer(self, live: Round, stream: EventStream[Reply]) -> None:
        turn, mode = live.turn, self.model.settings.look_up
        if await self._was_removed():  # the model must not see it again
            self.live = self._stream = None
            self._leave_removed()
            return self._end(None) if turn.answers else self.ask(turn.question, turn.attachments)
        outcome = await self._follow(live, stream)
        if isinstance(outcome, Reply) and not stream.cancelled:
            answers = len(turn.answers)
            if not live.is_reroll and may_look_up(mode, live.request):
                failure = await self._look_up(turn, mode)
                if failure or len(turn.answers) > answers:
                    return self._end(failure)
            more, notice = automatic_reroll(live, self.model.settings, outcome.meter)
            if more:
                return self.reroll(turn, more, live.automatic + more)
            if notice:
                self._host.notify(Notice(notice))
        return self._end(outcome)

    async def _look_up(self, turn: Turn, mode: LookUpMode | None) -> EagleError | None:
        """Without a `mode`, the user has asked for it."""
        if (first := turn.shown) is None or self.busy:
            return None
        self._stream = search = EventStream(
            partial(find_passages, self.conversation.messages_up_to(turn))
        )
        finding = await _outcome(search)
        self._stream = None
        if isinstance(finding, EagleError) or search.cancelled:
            return finding if isinstance(finding, EagleError) else CancelledError()
        if mode and not (finding and wants_look_up(mode, first.candidate, finding)):
            return None
        if not (finding and finding.sources):
            self._host.notify(Notice(NOTHING_FOUND if finding else _NO_LIBRARY))
        elif begun := self._begin(turn, 1, 0, Lead(sources=finding.sources)):
            if isinstance(outcome := await self._follow(*begun), EagleError):
                return outcome
            second = turn.answers[-1]
            if second.sources and prefers_looked_up(first.candidate, second.candidate, finding):
                self.choose(second)
                self._host.notify(Settled())
        return None

    async def _follow(self, live: Round, stream: EventStream[Reply]) -> Reply | EagleError:
        """To the round's end, where its answers have joined the turn."""
        async for event in stream:
            live.update(event)
            self._unsaved_text = True
            self.model.speed = live.tokens_per_second or self.model.speed
            if isinstance(event, Planned):
                self._save_live()
                self._host.notify(StatusChanged())
            elif isinstance(event, Excerpted) and event.names:
                self._host.notify(Notice(event.notice))
        outcome = await _outcome(stream)
        reply = outcome if isinstance(outcome, Reply) else None
        if not live.planned:
            self.live = self._stream = None
            self._refuse(live.turn)
            return outcome
        self._save_turn(live.turn, live.settle(reply))
        if reply:
            self.window_used = reply.window_used
            self.model.speed = reply.tokens_per_second or self.model.speed
            if self.model.calibrating:
                self.model.calibrating.chat_answered(reply)
        # What is shown as finished is on the disk, unless the disk is very slow.
        saved = asyncio.wrap_future(self.saver.then(lambda _history: None))
        await asyncio.wait([saved], timeout=PATIENCE_SECONDS)
        self.live = self._stream = None
        self._host.notify(Settled())
        return outcome

    def _end(self, outcome: Reply | EagleError | None) -> None:
        if isinstance(outcome, ChildDiedError):
            self.model.restart_if_dead(outcome)
        elif not isinstance(outcome, Reply | CancelledError | None) and self.model.assistant:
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


async def _outcome(stream: EventStream[_T]) -> _T | EagleError:
    try:
        return await stream.outcome()
    except EagleError as error:
        return error
