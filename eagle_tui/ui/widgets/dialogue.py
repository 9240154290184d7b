"""The view of a chat session: its transcript, the question being written, and its status."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from textual import on, work
from textual.app import ComposeResult
from textual.containers import Center, Vertical, VerticalGroup
from textual.message import Message

from eagle_tui.chat import events
from eagle_tui.chat.session import ChatSession
from eagle_tui.chat.settings import ChatSettings
from eagle_tui.errors import EagleError
from eagle_tui.history.drafts import Draft, DraftKeeper, Unsent, draft_of
from eagle_tui.history.store import History
from eagle_tui.history.tree import ChatAnswer, Opened, Turn
from eagle_tui.library.attachments import read_attachment
from eagle_tui.messages import Attachment
from eagle_tui.system.jobs import EventStream
from eagle_tui.text import printable
from eagle_tui.ui.actions import key_name
from eagle_tui.ui.typed_commands import mentioned_files
from eagle_tui.ui.widgets.composer import Composer
from eagle_tui.ui.widgets.draft_line import DraftLine
from eagle_tui.ui.widgets.offer_lines import CalibrationLine, GpuLine
from eagle_tui.ui.widgets.outbox import Waiting
from eagle_tui.ui.widgets.plain_text import PlainText
from eagle_tui.ui.widgets.status_line import StatusLine
from eagle_tui.ui.widgets.transcript import Transcript

# Drawing competes with the model for the processor, so tokens are drawn in batches.
_DRAW_SECONDS = 0.1
_MOST_OFFERED = 50


class Dialogue(Vertical):
    @dataclass
    class ModelUnusable(Message):
        problem: str

    def __init__(self, settings: ChatSettings) -> None:
        super().__init__()
        self.session = session = ChatSession(settings, events.Host(self._show, self._spawn))
        self.drafts = DraftKeeper(lambda write: session.saver.then(lambda _history: write()))
        self.transcript = Transcript(session)
        self._offers = PlainText(classes="offers")
        self.draft = DraftLine()
        self.composer = Composer(self._can_send)
        self.status = StatusLine(session)
        self._calibration = CalibrationLine(session)
        self._gpu = GpuLine(session)
        self._outbox, self._attaching = self.transcript.outbox, list[Path]()
        self._closed = False

    def compose(self) -> ComposeResult:
        yield self.transcript
        with Center(), VerticalGroup(classes="column"):
            yield from (self._offers, self.draft, self.composer)
            yield from (self._gpu, self._calibration, self.status)

    def on_mount(self) -> None:
        self.set_interval(_DRAW_SECONDS, self._draw_live)
        self._spawn(self.session.tend)

    @work
    async def _spawn(self, run: Callable[[], Awaitable[None]]) -> None:
        await run()

    def on_unmount(self) -> None:
        self._closed = True
        self.keep_draft()
        self.drafts.close()
        self.session.close()

    def open(self, opened: Opened, *, private: bool) -> None:
        was_private = self.session.private
        turn = self.session.open(opened.conversation, opened.message, private=private)
        self.leave_edit()
        self.transcript.select(turn)
        self.transcript.clear_notices()
        if was_private:
            self.drafts.ignore(self.unsent)
        if not (private or self.unsent) and (draft := self.drafts.take(opened.conversation)):
            self._restore(draft)
        self._show(events.StatusChanged())
        self.load_earlier_questions()

    @property
    def busy(self) -> bool:
        return self.session.busy or bool(self._outbox.questions)

    @property
    def unsent(self) -> Draft:
        live, line = self.session.live, self.draft
        box = self._outbox.unsent + Unsent(self.composer.unsent, line.attachments)
        waiting = live.turn if live and not (live.planned or live.turn.answers) else None
        return draft_of(self.session.conversation, box, line.edited, line.set_aside, waiting)

    @on(Composer.Changed)
    @on(DraftLine.Changed)
    def keep_draft(self) -> None:
        self.drafts.keep(None if self.session.private else self.unsent)

    @on(Composer.Changed)
    @on(DraftLine.Changed)
    def _expect_draft(self) -> None:
        text, line = self.composer.text, self.draft
        if not (self.busy or self.composer.on_its_way or text.startswith("/")):
            self.session.expect(text, line.attachments, tuple(mentioned_files(text)), line.edited)

    @on(Composer.Changed)
    @on(Composer.SelectionChanged)
    def _offer_completions(self) -> None:
        labels = [each.label for each in self.composer.completions[:_MOST_OFFERED]]
        self._offers.show(f"Tab: {'  '.join(labels)}" if labels else "")

    def _restore(self, draft: Draft) -> None:
        edited = next((turn for turn in self.transcript.turns if turn.id == draft.edited), None)
        question = draft.question if edited else draft.edit + draft.question
        self.composer.write(question.text)
        self.draft.attach(*question.attachments)
        if edited:
            self.edit(edited)
            self.composer.write(draft.edit.text)
            self.draft.attach(*draft.edit.attachments, instead=True)

    @work(exclusive=True, group="earlier questions")
    async def load_earlier_questions(self) -> None:
        with suppress(EagleError):  # the first save reports it
            future = self.session.saver.then(History.earlier_questions)
            self.composer.offer_earlier(await asyncio.wrap_future(future))

    def choose(self, turn: Turn, message: Turn | ChatAnswer) -> None:
        self.session.choose(message)
        self.leave_edit()
        self.transcript.select(turn)
        if isinstance(message, ChatAnswer):
            self._finish(turn, message)

    @work(exclusive=True, group="finishing")
    async def _finish(self, turn: Turn, answer: ChatAnswer) -> None:
        await self.session.finish(turn, answer)
        self.transcript.redraw()

    def edit(self, turn: Turn) -> None:
        self.leave_edit()
        self.draft.begin_edit(turn, self.composer.text)
        self.composer.write(turn.question)

    def leave_edit(self) -> None:
        if self.draft.edited:
            self.composer.write(self.draft.end_edit())

    def _can_send(self) -> bool:
        """Whether a question is welcome now. If it is not, this says why."""
        session = self.session
        if session.model.assistant is None:
            self.notify(f"Choose a model first, with {key_name(self, 'models')}.")
        elif session.busy and not (session.stopping or self._outbox.questions):
            stop = key_name(self, "stop")
            self.notify(f"The model is still working. Wait, or stop it with {stop}.", timeout=3)
        else:
            return True
        return False

    def stop(self) -> None:
        """The answer; or else the reading of files, whose questions go back into the box."""
        if self.session.busy:
            self.session.stop()
        else:
            self._take_back()

    @on(Composer.Sent)
    def _question_sent(self, message: Composer.Sent) -> None:
        """It takes over any file that is still being attached."""
        self.workers.cancel_group(self, "attaching")
        unread, self._attaching = [*self._attaching, *mentioned_files(message.text)], []
        edited, files = self.draft.edited, self.draft.take_attachments()
        waiting = Waiting(message.text, files, unread, edited, self.session.stopping)
        self.leave_edit()
        self.composer.on_its_way.remove(message.text)
        if not self._outbox.questions:
            self.transcript.clear_notices()
        self._outbox.questions.append(waiting)
        if unread:
            self._read_for(waiting)
        self._ask_next()
        if self._outbox.questions:
            self.transcript.select(None)

    @work(group="attaching", exclusive=True)
    async def _read_attached(self) -> None:
        files = await self._read(self._attaching, self.draft.attachments)
        self._attaching = []
        self.draft.attach(*(file for file in files or () if file not in self.draft.attachments))

    def attach(self, path: Path) -> None:
        self._attaching.append(path)
        self._read_attached()

    @work(group="reading")
    async def _read_for(self, waiting: Waiting) -> None:
        if (files := await self._read(waiting.unread, waiting.attachments)) is None:
            self._take_back()
        else:
            waiting.attachments = tuple(dict.fromkeys(waiting.attachments + files))
            waiting.unread = []
            self._ask_next()

    async def _read(
        self, paths: list[Path], others: tuple[Attachment, ...]
    ) -> tuple[Attachment, ...] | None:
        """All of them; or none, and then it says why."""
        files = others
        try:
            for path in paths:
                async for gap in (reading := EventStream(partial(read_attachment, path, files))):
                    self.transcript.add_notice(gap.notice)
                files += (reading.result(),)
        except EagleError as error:
            self.notify(printable(str(error)), severity="error", markup=False, timeout=10)
            return None
        return files[len(others) :]

    def _ask_next(self) -> None:
        questions = self._outbox.questions
        if questions and not (self.session.busy or questions[0].unread):
            first = questions.pop(0)
            edited = first.edited if first.edited in self.session.conversation.path() else None
            self.session.ask(first.text, first.attachments, edited)
        self._show(events.StatusChanged())

    def _take_back(self) -> None:
        """All that wait, since each may rest on the one before it."""
        self.workers.cancel_group(self, "reading")
        unsent, edited = self._outbox.unsent, self._outbox.questions[0].edited
        self._outbox.questions.clear()
        self.transcript.select(None)
        self._into_box(unsent, edited if edited in self.transcript.turns else None)
        self._show(events.StatusChanged())

    def _into_box(self, unsent: Unsent, edited: Turn | None) -> None:
        if edited:
            self.edit(edited)
            self.composer.clear()
        self.draft.attach(*unsent.attachments, instead=edited is not None)
        self.composer.restore(unsent.text)

    def _draw_live(self) -> None:
        if self.session.live:
            self.transcript.stream()
            self.status.redraw()

    def _show(self, event: events.ChatEvent) -> None:
        if self._closed:
            return
        match event:
            case events.Notice(text, kind):
                self.transcript.add_notice(text, kind)
            case events.Unusable(problem):
                self.post_message(self.ModelUnusable(problem))
            case events.Began(turn):
                self.transcript.select(turn)
            case events.Refused(turn):
                self._put_back(turn)
            case events.Removed():
                self._leave_removed()
            case events.Settled():
                self.transcript.follow_path()
            case events.Idle():
                self._ask_next()
                self._expect_draft()
        self.keep_draft()
        self._outbox.redraw()
        self._calibration.redraw()
        self._gpu.redraw()
        self.status.redraw()
        self.refresh_bindings()

    def _leave_removed(self) -> None:
        """What is in the box stays there, and returns to the disk only once it has changed."""
        unchanged = self.drafts.was_removed
        self.leave_edit()
        if unchanged:
            self.drafts.ignore(self.unsent)
        self.transcript.select(None)
        self.transcript.clear_notices()
        self.transcript.add_notice("That chat was deleted elsewhere. This is a new one.")
        self.load_earlier_questions()

    def _put_back(self, turn: Turn) -> None:
        if not turn.answers:
            if self._outbox.questions and not self._outbox.questions[0].after_stop:
                self._take_back()
            versions = self.session.conversation.versions(turn)
            edited = max(versions, key=lambda version: version.chosen, default=None)
            self._into_box(Unsent(turn.question, turn.attachments), edited)
        self.transcript.select(turn)
