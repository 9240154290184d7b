"""The chat's model: loading it, keeping it alive, and its meter. Shown under the question box."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from textual import on
from textual.app import ComposeResult
from textual.containers import VerticalGroup
from textual.message import Message

from eagle_tui.errors import ChildDiedError, EagleError
from eagle_tui.models.store import ModelFile
from eagle_tui.ui.chat_settings import ChatSettings
from eagle_tui.ui.engine_link import EngineLink, Loaded
from eagle_tui.ui.widgets.calibration_line import CalibrationLine
from eagle_tui.ui.widgets.status_line import StatusLine

if TYPE_CHECKING:
    from eagle_tui.engine.meter import Meter
    from eagle_tui.questions.experiment import Experiment


@dataclass
class Notice(Message):
    text: str
    kind: str = ""


class ModelBar(VerticalGroup):
    @dataclass
    class Ready(Message):
        model: ModelFile

    @dataclass
    class Unusable(Message):
        problem: str

    def __init__(self, settings: ChatSettings) -> None:
        super().__init__()
        self.settings = settings
        self.link: EngineLink | None = None
        self.calibration = CalibrationLine()
        self.status = StatusLine()

    def compose(self) -> ComposeResult:
        yield from (self.calibration, self.status)

    def on_mount(self) -> None:
        self.set_interval(1, self._watch_engine)

    def on_unmount(self) -> None:
        if self.link is not None:
            self.link.engine.close()

    def use_model(self, model: ModelFile) -> None:
        self._release()
        self.link = EngineLink(self, model, self.settings.engine)
        self.status.model_name = model.name
        self.call_after_refresh(self.link.load)  # which would slow the first frame

    def use_settings(self, settings: ChatSettings) -> None:
        """A profile belongs to one system prompt, so the meter is looked up again."""
        changed, self.settings = settings.answer != self.settings.answer, settings
        if changed:
            self.calibration.withdraw()
            self._find_meter()

    def restart(self, death: ChildDiedError) -> None:
        if self.link is not None:
            self.status.info = None
            self.link.load()
            notice = f"{death} It is restarting, and the conversation is kept."
            self.post_message(Notice(notice, "error"))

    def _release(self) -> None:
        self.calibration.withdraw()
        if self.link is not None:
            self.link.engine.close()
        self.link = self.status.model_name = self.status.speed = self.status.info = None
        self._forget_meter()

    def _watch_engine(self) -> None:
        if self.link is not None and (death := self.link.engine.idle_death()):
            self.restart(death)

    @on(Loaded)
    def _loaded(self, message: Loaded) -> None:
        if message.link is not self.link:
            return
        if isinstance(message.outcome, EagleError):
            self._release()
            self.post_message(self.Unusable(str(message.outcome)))
            return
        self.status.info = message.outcome
        self.post_message(self.Ready(self.link.model))
        for warning in message.outcome.warnings:
            self.post_message(Notice(warning))
        self._find_meter()

    @cached_property
    def meter(self) -> "Meter":
        from eagle_tui.engine.meter import Meter, find_meter

        with suppress(EagleError):  # an unreadable model, which its loading reports
            if self.link is not None:
                setup = self._experiment(self.link).profile_setup
                return find_meter(setup, self.settings.scoring.layers)
        return Meter()

    def _forget_meter(self) -> None:
        with suppress(AttributeError):
            del self.meter

    def _experiment(self, link: EngineLink) -> "Experiment":
        from eagle_tui.questions.experiment import Experiment

        settings = self.settings
        return Experiment([], link.model, settings.engine, settings.answer, settings.scoring)

    def _find_meter(self) -> None:
        self._forget_meter()
        link, info = self.link, self.status.info
        if link is None or info is None:
            return
        can_score = info.head_check.failure is None and self.settings.scoring.enabled
        try:
            if can_score and not self.calibration.available:
                self.calibration.offer(self._experiment(link), link.engine, self.meter.profile)
        except EagleError as error:
            self.post_message(Notice(str(error), "error"))

    @on(CalibrationLine.Installed)
    def _profile_installed(self, message: CalibrationLine.Installed) -> None:
        from eagle_tui.calibration.verdict import short_verdict

        profile = message.result.profile
        self._forget_meter()
        more = "" if message.final else "\nCalibration goes on, to sharpen it."
        self.post_message(Notice(short_verdict(profile) + more, "news"))

    @on(CalibrationLine.Failed)
    def _calibration_failed(self, message: CalibrationLine.Failed) -> None:
        self.post_message(Notice(f"Calibration stopped. {message.error}", "error"))
