"""The chat: joins the conversation, the engine and the widgets."""

from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Center, VerticalGroup
from textual.screen import Screen
from textual.widgets import Footer

from eagle_tui.confidence import reading
from eagle_tui.engine.messages import Planned, Reply
from eagle_tui.engine.meter import Meter, find_meter
from eagle_tui.errors import CancelledError, ChildDiedError, EagleError
from eagle_tui.evaluation.calibration.verdict import short_verdict
from eagle_tui.evaluation.experiment import Experiment
from eagle_tui.models import store
from eagle_tui.models.reference import Reference
from eagle_tui.ui.chat_settings import ChatSettings
from eagle_tui.ui.conversation import Conversation, Turn
from eagle_tui.ui.engine_link import EngineLink, Finished, Loaded, Progressed
from eagle_tui.ui.live_reply import LiveReply
from eagle_tui.ui.screens.models import ModelScreen
from eagle_tui.ui.widgets.calibration_line import CalibrationLine
from eagle_tui.ui.widgets.composer import Composer
from eagle_tui.ui.widgets.status_line import StatusLine
from eagle_tui.ui.widgets.transcript import Transcript

# Drawing competes with the model for the processor, so tokens are drawn in batches.
_DRAW_SECONDS = 0.1
_ENGINE_STOPPED = reading.unavailable("engine_stopped", "The engine stopped before scoring it.")


class ChatScreen(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "stop", "Stop", priority=True, id="stop"),
        Binding("ctrl+r", "reroll", "Reroll", id="reroll"),
        Binding("tab", "browse(1)", "Browse", id="next_answer"),
        Binding("shift+tab", "browse(-1)", show=False, id="previous_answer"),
        Binding("ctrl+n", "new_chat", "New chat", id="new_chat"),
        Binding("ctrl+o", "choose_model", "Models", id="models"),
        Binding("f2", "calibrate", show=False, id="calibrate"),
        Binding("pageup", "page(-1)", show=False, priority=True, id="page_up"),
        Binding("pagedown", "page(1)", show=False, priority=True, id="page_down"),
    ]

    def __init__(self, settings: ChatSettings, reference: Reference | None) -> None:
        super().__init__()
        self._settings = settings
        self._reference = reference
        self.conversation = Conversation()
        self.link: EngineLink | None = None
        self.live: LiveReply | None = None
        self._next_question: str | None = None
        self._transcript = Transcript()
        self._composer = Composer(self._can_send)
        self._status = StatusLine()
        self._calibration = CalibrationLine()
        self._meter = Meter()

    @property
    def busy(self) -> bool:
        return self.live is not None

    def compose(self) -> ComposeResult:
        yield self._transcript
        with Center(), VerticalGroup(classes="column"):
            yield self._calibration
            yield self._composer
            yield self._status
        yield Footer()

    def on_mount(self) -> None:
        # Timers only queue the work, so that it never interleaves with a message's handler.
        self.set_interval(_DRAW_SECONDS, lambda: self.live and self.call_later(self._draw_live))
        self.set_interval(1, lambda: self.call_later(self._watch_engine))
        if self._reference is None and (model := store.default_model()):
            self._use_model(model)
        else:
            self._open_models(self._reference)

    def on_unmount(self) -> None:
        if self.link is not None:
            self.link.engine.close()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        turns = self.conversation.turns
        match action:
            case "stop":
                return self.busy
            case "reroll":
                return not self.busy and bool(turns) and self.link is not None
            case "browse":
                return not self.busy and bool(turns) and len(turns[-1].candidates) > 1
            case "new_chat" | "choose_model":
                return not self.busy
            case "calibrate":
                return self._calibration.available
        return True

    def action_calibrate(self) -> None:
        self._calibration.toggle()

    def action_stop(self) -> None:
        if self.link is not None:
            self.link.stop()

    def action_reroll(self) -> None:
        self._transcript.anchor()
        self._request_answer()

    def action_browse(self, step: int) -> None:
        self.conversation.turns[-1].browse(step)
        self.call_later(self._transcript.views[-1].show_result)

    async def action_new_chat(self) -> None:
        self.conversation = Conversation()
        self._status.window_used = 0
        self.refresh_bindings()
        await self._transcript.clear()

    def action_choose_model(self) -> None:
        self._open_models()

    def action_page(self, direction: int) -> None:
        transcript = self._transcript
        scroll = transcript.scroll_page_up if direction < 0 else transcript.scroll_page_down
        scroll(animate=False)

    def _open_models(self, wanted: Reference | None = None, problem: str = "") -> None:
        screen = ModelScreen(wanted, problem, offline=self._settings.offline)
        self.app.push_screen(screen, self._use_model)

    def _use_model(self, model: store.Installed | None) -> None:
        if model is None:
            return
        self._calibration.withdraw()
        if self.link is not None:
            self.link.engine.close()
            if self.conversation.turns and self.link.model != model:
                self.conversation.turns[-1].change_model()
        self.link, self._meter = EngineLink(self, model, self._settings.engine), Meter()
        self._status.model_name, self._status.speed = model.name, None
        self._load(self.link)

    def _load(self, link: EngineLink) -> None:
        self._status.info = None
        self.refresh_bindings()
        link.load()

    @on(Loaded)
    async def _model_loaded(self, message: Loaded) -> None:
        if message.link is not self.link:
            return
        if isinstance(message.outcome, EagleError):
            self._calibration.withdraw()
            self.link.engine.close()
            self.link = self._status.model_name = None
            if self.is_active:
                self._open_models(problem=str(message.outcome))
            else:
                await self._transcript.add_notice(str(message.outcome), error=True)
            return
        self._status.info = message.outcome
        store.remember(self.link.model)
        for warning in message.outcome.warnings:
            await self._transcript.add_notice(warning)
        try:
            self._find_meter(self.link, can_score=message.outcome.head_check.failure is None)
        except EagleError as error:
            await self._transcript.add_notice(str(error), error=True)

    def _find_meter(self, link: EngineLink, *, can_score: bool) -> None:
        settings = self._settings
        experiment = Experiment([], link.model, settings.engine, settings.answer, settings.scoring)
        self._meter = find_meter(experiment.profile_setup, settings.scoring.layers)
        if can_score and settings.scoring.enabled and not self._calibration.available:
            self._calibration.offer(experiment, link.engine, self._meter.profile)

    @on(CalibrationLine.Installed)
    async def _profile_installed(self, message: CalibrationLine.Installed) -> None:
        profile = message.result.profile
        self._meter = Meter(profile, self._settings.scoring.layers)
        more = "" if message.final else "\nCalibration goes on, to sharpen it."
        await self._transcript.add_notice(short_verdict(profile) + more, news=True)

    @on(CalibrationLine.Failed)
    async def _calibration_failed(self, message: CalibrationLine.Failed) -> None:
        await self._transcript.add_notice(f"Calibration stopped. {message.error}", error=True)

    async def _watch_engine(self) -> None:
        if self.link is not None and (death := self.link.engine.idle_death()):
            await self._restart(death)

    async def _restart(self, death: ChildDiedError) -> None:
        assert self.link is not None
        self._load(self.link)
        notice = f"{death} It is restarting, and the conversation is kept."
        await self._transcript.add_notice(notice, error=True)

    def _can_send(self) -> bool:
        """Whether a question is welcome now. If it is not, this says why."""
        if self.link is None:
            self.notify("Choose a model first, with Ctrl+O.")
        elif self.busy and (self._next_question is not None or not self.link.stopping):
            self.notify("The model is still working. Wait, or stop it with Esc.", timeout=3)
        else:
            return True
        return False

    @on(Composer.Sent)
    async def _question_sent(self, message: Composer.Sent) -> None:
        if not self.busy:
            await self._ask(message.text)
        elif self._next_question is None:  # sent just after Esc: it waits for the stop
            self._next_question = message.text
        else:
            self._composer.restore(message.text)

    async def _ask(self, question: str) -> None:
        turn = Turn(question)
        self.conversation.turns.append(turn)
        self._request_answer()
        await self._transcript.add_turn(turn)

    def _request_answer(self) -> None:
        self.live = LiveReply(self.conversation.answers_wanted)
        self.refresh_bindings()
        self._calibration.give_way()
        try:
            if self.link is None:
                raise EagleError("There is no model. Choose one with Ctrl+O.")
            self.link.answer(self.conversation.request(self._settings))
        except EagleError as error:
            self.post_message(Finished(error))

    @on(Progressed)
    async def _progressed(self, message: Progressed) -> None:
        assert self.live is not None
        event = message.event
        self.live.update(event)
        if isinstance(event, Planned) and event.dropped > self.conversation.dropped:
            self.conversation.dropped = event.dropped
            await self._transcript.mark_dropped(event.dropped)

    async def _draw_live(self) -> None:
        if self.live is not None:
            self._status.speed = self.live.tokens_per_second or self._status.speed
            await self._transcript.views[-1].show_live(self.live)

    @on(Finished)
    async def _finished(self, message: Finished) -> None:
        assert self.live is not None
        outcome, turn = message.outcome, self.conversation.turns[-1]
        if isinstance(outcome, Reply):
            turn.add(outcome.candidates, self._meter)
            self._status.window_used = outcome.window_used
            self._status.speed = outcome.tokens_per_second or self._status.speed
        elif any(self.live.answers + self.live.thoughts):
            turn.add(self.live.unscored(_ENGINE_STOPPED), self._meter)

        if turn.candidates:
            await self._transcript.views[-1].show_result()
        else:
            self._composer.restore(self.conversation.turns.pop().question)
            await self._transcript.remove_last_turn()
        if isinstance(outcome, ChildDiedError) and self.link is not None:
            await self._restart(outcome)
        elif not isinstance(outcome, Reply | CancelledError) and self.link is not None:
            await self._transcript.add_notice(str(outcome), error=True)

        self.live = None
        self.refresh_bindings()
        self._calibration.chat_finished(outcome if isinstance(outcome, Reply) else None)
        if (question := self._next_question) is not None:
            self._next_question = None
            await self._ask(question)
