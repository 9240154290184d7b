"""The chat's model: loading it, keeping it alive, and its meter. Shown under the question box."""

from dataclasses import dataclass

from textual import on
from textual.app import ComposeResult
from textual.containers import VerticalGroup
from textual.message import Message

from eagle_tui.engine.meter import Meter, find_meter
from eagle_tui.errors import ChildDiedError, EagleError
from eagle_tui.evaluation.calibration.verdict import short_verdict
from eagle_tui.evaluation.experiment import Experiment
from eagle_tui.models.store import Installed
from eagle_tui.ui.chat_settings import ChatSettings
from eagle_tui.ui.engine_link import EngineLink, Loaded
from eagle_tui.ui.widgets.calibration_line import CalibrationLine
from eagle_tui.ui.widgets.status_line import StatusLine


@dataclass
class Notice(Message):
    text: str
    kind: str = ""


class ModelBar(VerticalGroup):
    @dataclass
    class Ready(Message):
        model: Installed

    @dataclass
    class Unusable(Message):
        problem: str

    def __init__(self, settings: ChatSettings) -> None:
        super().__init__()
        self.settings = settings
        self.link: EngineLink | None = None
        self.meter = Meter()
        self.calibration = CalibrationLine()
        self.status = StatusLine()

    def compose(self) -> ComposeResult:
        yield from (self.calibration, self.status)

    def on_mount(self) -> None:
        self.set_interval(1, self._watch_engine)

    def on_unmount(self) -> None:
        if self.link is not None:
            self.link.engine.close()

    def use_model(self, model: Installed) -> None:
        self._release()
        self.link = EngineLink(self, model, self.settings.engine)
        self.status.model_name = model.name
        self.link.load()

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
        self.meter = Meter()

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

    def _find_meter(self) -> None:
        link, info, settings = self.link, self.status.info, self.settings
        self.meter = Meter()
        if link is None or info is None:
            return
        experiment = Experiment([], link.model, settings.engine, settings.answer, settings.scoring)
        can_score = info.head_check.failure is None and settings.scoring.enabled
        try:
            self.meter = find_meter(experiment.profile_setup, settings.scoring.layers)
            if can_score and not self.calibration.available:
                self.calibration.offer(experiment, link.engine, self.meter.profile)
        except EagleError as error:
            self.post_message(Notice(str(error), "error"))

    @on(CalibrationLine.Installed)
    def _profile_installed(self, message: CalibrationLine.Installed) -> None:
        profile = message.result.profile
        self.meter = Meter(profile, self.settings.scoring.layers)
        more = "" if message.final else "\nCalibration goes on, to sharpen it."
        self.post_message(Notice(short_verdict(profile) + more, "news"))

    @on(CalibrationLine.Failed)
    def _calibration_failed(self, message: CalibrationLine.Failed) -> None:
        self.post_message(Notice(f"Calibration stopped. {message.error}", "error"))
