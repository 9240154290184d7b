"""Asking and answering: joins the conversation, the model, the history and their widgets."""

import asyncio
import time
from contextlib import suppress
from dataclasses import replace

from textual import on, work
from textual.app import ComposeResult
from textual.containers import Center, Vertical, VerticalGroup

from eagle_tui.confidence import reading
from eagle_tui.engine.messages import Planned, Reply, ScoreRequest
from eagle_tui.errors import CancelledError, ChildDiedError, EagleError
from eagle_tui.history import rows
from eagle_tui.history.drafts import Draft, DraftKeeper, Unsent, draft_of
from eagle_tui.history.saver import Saver
from eagle_tui.history.store import History
from eagle_tui.history.tree import Answer, Claim, Conversation, Turn, as_title, stamp
from eagle_tui.paths import shelf_of
from eagle_tui.ui.actions import key_name
from eagle_tui.ui.chat_settings import ChatSettings
from eagle_tui.ui.engine_link import Finished, Progressed
from eagle_tui.ui.round import Round, automatic_reroll
from eagle_tui.ui.widgets.composer import Composer
from eagle_tui.ui.widgets.draft_line import DraftLine
from eagle_tui.ui.widgets.model_bar import ModelBar, Notice
from eagle_tui.ui.widgets.transcript import Transcript

# Drawing competes with the model for the processor, so tokens are drawn in batches.
_DRAW_SECONDS = 0.1
_SAVE_SECONDS = 0.4
_RETRY_SECONDS = 5
_ENGINE_STOPPED = reading.unavailable("engine_stopped", "The engine stopped before scoring it.")


class Dialogue(Vertical):
    def __init__(self, settings: ChatSettings) -> None:
        super().__init__()
        self.private = settings.private
        self.saver = Saver()
        self.drafts = DraftKeeper(lambda write: self.saver.then(lambda _history: write()))
        self.changed: list[Conversation] = []  # since all was last on the disk
        self.transcript = Transcript()
        self.draft = DraftLine()
        self.composer = Composer(self._can_send)
        self.model = ModelBar(settings)
        self._claim: tuple[Turn, Answer, str] | None = None
        self._next_question: str | None = None
        self._unsaved_text = False
        self._reported_problem = ""

    @property
    def conversation(self) -> Conversation:
        return self.transcript.conversation

    @property
    def live(self) -> Round | None:
        return self.transcript.live

    @property
    def busy(self) -> bool:
        return bool(self.live or self._claim)

    def compose(self) -> ComposeResult:
        yield self.transcript
        with Center(), VerticalGroup(classes="column"):
            yield from (self.draft, self.composer, self.model)

    def on_mount(self) -> None:
        self.set_interval(_DRAW_SECONDS, self._draw_live)
        self.set_interval(_SAVE_SECONDS, self._save_live)
        self.set_interval(_RETRY_SECONDS, lambda: self.saver.unsaved and self.saver.save({}))
        self.saver.then(lambda history: history.database.check())

    def on_unmount(self) -> None:
        if self.live and self.live.planned:
            self._save_turn(self.live.turn, self.live.so_far())
        self.keep_draft()
        self.drafts.close()
        self.saver.close()

    def open(self, conversation: Conversation, turn: Turn | None = None, *, private: bool) -> None:
        was_private = self.private
        self.transcript.conversation, self.private = conversation, private
        self.model.status.window_used = 0
        self.leave_edit()
        self.transcript.select(turn)
        self.transcript.clear_notices()
        if was_private:
            self.drafts.ignore(self.unsent)
        if not (private or self.unsent) and (draft := self.drafts.take(conversation)):
            self._restore(draft)
        self.keep_draft()
        self._report_saving()
        self.load_earlier_questions()
        self.refresh_bindings()

    @property
    def unsent(self) -> Draft:
        live, line = self.live, self.draft
        box = Unsent(self._next_question or "") + Unsent(self.composer.unsent, line.attachments)
        waiting = live.turn if live and not (live.planned or live.turn.answers) else None
        return draft_of(self.conversation, box, line.edited, line.set_aside, waiting)

    @on(Composer.Changed)
    @on(DraftLine.Changed)
    def keep_draft(self) -> None:
        self.drafts.keep(None if self.private else self.unsent)

    def _restore(self, draft: Draft) -> None:
        edited = next((turn for turn in self.transcript.turns if turn.id == draft.edited), None)
        question = draft.question if edited else draft.edit + draft.question
        self.composer.write(question.text)
        self.draft.attach(*question.attachments)
        if edited:
            self.edit(edited)
            self.composer.write(draft.edit.text)
            self.draft.attach(*draft.edit.attachments, instead=True)

    @work(exclusive=True)
    async def load_earlier_questions(self) -> None:
        with suppress(EagleError):  # the first save reports it
            future = self.saver.then(History.earlier_questions)
            self.composer.offer_earlier(await asyncio.wrap_future(future))

    def save(self, writes: rows.Writes) -> None:
        if not self.private:
            earlier = self.changed if self.saver.unsaved else []
            self.changed = list(dict.fromkeys([*earlier, self.conversation]))
            self.saver.save(writes)

    def choose(self, turn: Turn, message: Turn | Answer) -> None:
        """Show another answer to `turn`, or another version of it, with what followed that."""
        message.chosen = stamp()
        self.save(rows.choice_writes(message))
        self.leave_edit()
        self.transcript.select(turn)

    def edit(self, turn: Turn) -> None:
        self.leave_edit()
        self.draft.begin_edit(turn, self.composer.text)
        self.composer.write(turn.question)

    def leave_edit(self) -> None:
        if self.draft.edited:
            self.composer.write(self.draft.end_edit())

    def score_claim(self, turn: Turn, answer: Answer, sentence: str) -> None:
        if self.model.link is None or self.busy:
            return
        settings = self.model.settings
        request = ScoreRequest(
            turn.prompt, sentence, settings.answer.system, replace(settings.scoring, enabled=True)
        )
        self._claim = (turn, answer, sentence)
        self.model.calibration.give_way()
        self.model.link.run(request, self)
        self._report_saving()
        self.refresh_bindings()

    def request_answers(self, turn: Turn, count: int | None = None, automatic: int = 0) -> None:
        link, settings = self.model.link, self.model.settings
        try:
            if link is None:
                raise EagleError(f"There is no model. Choose one with {key_name(self, 'models')}.")
            live = Round(self.conversation, turn, link.model, settings, count, automatic)
        except EagleError as error:
            self._withdraw(turn)
            self.transcript.add_notice(str(error), "error")
            return
        self.transcript.live = live
        self.transcript.select(turn)
        self.model.calibration.give_way()
        shelf = None if self.private else shelf_of(self.conversation.id)
        link.run(replace(live.request, shelf=shelf), self)
        self.refresh_bindings()

    def _can_send(self) -> bool:
        """Whether a question is welcome now. If it is not, this says why."""
        link = self.model.link
        if link is None:
            self.notify(f"Choose a model first, with {key_name(self, 'models')}.")
        elif self.busy and (self._next_question is not None or not link.stopping):
            stop = key_name(self, "stop")
            self.notify(f"The model is still working. Wait, or stop it with {stop}.", timeout=3)
        else:
            return True
        return False

    @on(Composer.Sent)
    def _question_sent(self, message: Composer.Sent) -> None:
        self.composer.on_its_way.remove(message.text)
        if not self.busy:
            self._ask(message.text)
        elif self._next_question is None:  # sent just after Esc: it waits for the stop
            self._next_question = message.text
        else:
            self.composer.restore(message.text)

    def _ask(self, question: str) -> None:
        edited, turns = self.draft.edited, self.transcript.turns
        parent = edited.parent if edited else turns[-1].shown if turns else None
        turn = Turn(question, parent, self.draft.take_attachments())
        self.leave_edit()
        self.conversation.versions(turn).append(turn)
        self.transcript.clear_notices()
        self.request_answers(turn)

    def _withdraw(self, turn: Turn) -> None:
        """Put a question that was refused back into the box."""
        if not turn.answers:
            versions = self.conversation.versions(turn)
            versions.remove(turn)
            if versions:
                self.edit(max(versions, key=lambda version: version.chosen))
                self.composer.clear()
            self.draft.attach(*turn.attachments, instead=bool(versions))
            self.composer.restore(turn.question)
        self.transcript.select(turn)

    @on(Progressed)
    def _progressed(self, message: Progressed) -> None:
        if self.live:
            self.live.update(message.event)
            self._unsaved_text = True
            if isinstance(message.event, Planned):
                self._save_live()
                self.keep_draft()

    def _draw_live(self) -> None:
        if self.live:
            self.model.status.speed = self.live.tokens_per_second or self.model.status.speed
            self.transcript.stream()

    def _save_live(self) -> None:
        if self.live and self.live.planned and self._unsaved_text:
            self._unsaved_text = False
            self._save_turn(self.live.turn, self.live.so_far())
        self._report_saving()

    def _save_turn(self, turn: Turn, answers: list[Answer]) -> None:
        conversation = self.conversation
        conversation.title = conversation.title or as_title(turn.question)
        conversation.updated = time.time()
        self.save(rows.turn_writes(conversation, turn, answers))

    def _report_saving(self) -> None:
        problem = str(self.saver.problem or "")
        if problem and problem != self._reported_problem:
            self.transcript.add_notice(f"{problem} Until then, this chat is not saved.", "error")
        self._reported_problem = problem
        remark = "private" if self.private else "not saved" if problem else ""
        self.model.status.remark = "Scoring a sentence…" if self._claim else remark

    @on(Notice)
    def _notice(self, message: Notice) -> None:
        self.transcript.add_notice(message.text, message.kind)

    @on(Finished)
    async def _finished(self, message: Finished) -> None:
        outcome, live = message.outcome, self.live
        reply = outcome if isinstance(outcome, Reply) else None
        if live:
            await self._settle(live, reply)
        else:
            self._settle_claim(reply)
        if isinstance(outcome, ChildDiedError):
            self.model.restart(outcome)
        elif not isinstance(outcome, Reply | CancelledError) and self.model.link is not None:
            self.transcript.add_notice(str(outcome), "error")
        self.refresh_bindings()

        if live and reply and self.model.link and not self.model.link.stopping:
            count, notice = automatic_reroll(live, self.model.settings, self.model.meter)
            if count:
                self.request_answers(live.turn, count, live.automatic + count)
                return
            if notice:
                self.transcript.add_notice(notice)
        self.model.calibration.chat_finished(reply if live else None)
        if (question := self._next_question) is not None:
            self._next_question = None
            self._ask(question)

    async def _settle(self, live: Round, reply: Reply | None) -> None:
        if not live.planned:
            self.transcript.live = None
            self._withdraw(live.turn)
            return
        if reply:
            self.model.status.window_used = reply.window_used
            self.model.status.speed = reply.tokens_per_second or self.model.status.speed
        candidates = reply.candidates if reply else live.unscored(_ENGINE_STOPPED)
        live.planned = False  # from here on, there is no partial text to save
        self._save_turn(live.turn, live.settle(candidates, self.model.meter))
        # What is shown as finished is on the disk, unless the disk is very slow.
        await asyncio.wait([asyncio.wrap_future(self.saver.then(lambda _history: None))], timeout=1)
        self.transcript.live = None
        self.transcript.turns = self.conversation.path()
        if self.transcript.selected:
            self.transcript.select(self.transcript.selected)
        else:  # without pulling a reader who has scrolled up back down
            self.transcript.redraw()

    def _settle_claim(self, reply: Reply | None) -> None:
        assert self._claim is not None
        (turn, answer, sentence), self._claim = self._claim, None
        if reply and reply.best.confidence != reading.CANCELLED:
            confidence = self.model.meter.judge(turn.prompt, reply).best.confidence
            others = (claim for claim in answer.claims if claim.text != sentence)
            answer.claims = (*others, Claim(sentence, confidence))
            self._save_turn(turn, [answer])
            self.transcript.redraw()
