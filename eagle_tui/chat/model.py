"""The chat's model: loading it, keeping it alive, and offering to calibrate it."""

from collections.abc import Callable
from functools import partial

from eagle_tui.answering.assistant import Assistant
from eagle_tui.calibration.plan import Calibration
from eagle_tui.chat.calibrating import Calibrating
from eagle_tui.chat.events import Host, Notice, StatusChanged, Unusable
from eagle_tui.chat.gpu_offer import GpuOffer
from eagle_tui.chat.settings import ChatSettings
from eagle_tui.engine.protocol import ModelInfo
from eagle_tui.errors import EagleError
from eagle_tui.gpu.detection import find_gpu
from eagle_tui.models.store import ModelFile
from eagle_tui.questions import built_in
from eagle_tui.runs.experiment import Experiment
from eagle_tui.system.jobs import EventStream, Job


class ChatModel:
    """`info` is None while it loads."""

    def __init__(
        self, settings: ChatSettings, host: Host, on_ready: Callable[[ModelFile], None]
    ) -> None:
        self.settings, self._host, self._on_ready = settings, host, on_ready
        self.assistant: Assistant | None = None
        self.info: ModelInfo | None = None
        self.speed: float | None = None
        self.gpu_offer: GpuOffer | None = None
        self._calibrating: Calibrating | None = None
        self._calibrates = self.can_think = False

    @property
    def calibrating(self) -> Calibrating | None:
        return None if self._calibrating is None or self._calibrating.done else self._calibrating

    def use(self, model: ModelFile, *, calibrates: bool = False) -> None:
        """A question may be asked at once. `load` has the model ready before there is one.

        If it `calibrates`, a calibration that was never begun starts by itself.
        """
        self.close()
        self._calibrates, self.can_think = calibrates, False
        self.assistant = Assistant(model, self.settings.engine, self._loaded)
        self._host.notify(StatusChanged())

    def load(self) -> None:
        if self.assistant:
            self._host.spawn(partial(self._load, self.assistant))

    def use_settings(self, settings: ChatSettings) -> None:
        """A calibration belongs to one system prompt and one way of sampling."""
        changed, self.settings = settings.answer != self.settings.answer, settings
        if changed:
            self._withdraw_calibration()
            self._offer_calibration()

    def restart_if_dead(self, death: EagleError | None = None) -> None:
        if self.assistant and self.info and (death := death or self.assistant.engine.death):
            self.info = None
            self.load()
            notice = f"{death} It is restarting, and the conversation is kept."
            self._host.notify(Notice(notice, "error"))

    def close(self) -> None:
        self._withdraw_calibration()
        if self.assistant:
            self.assistant.close()
        if self.gpu_offer:
            self.gpu_offer.stop()
        self.assistant = self.info = self.speed = self.gpu_offer = None

    def _loaded(self, info: ModelInfo) -> None:
        """A first answer can come before `info`, which waits until the model is recognised."""
        self.can_think = info.can_think

    async def _load(self, assistant: Assistant) -> None:
        def prepare(job: Job) -> ModelInfo:
            if self.settings.scoring.enabled:
                assistant.recognise(job)
            return assistant.engine.load(job)

        try:
            info = await EventStream(prepare).outcome()
        except EagleError as error:
            if assistant is self.assistant:
                self.close()
                self._host.notify(Unusable(str(error)))
            return
        if assistant is self.assistant:
            self.info = info
            self._on_ready(assistant.model)
            for warning in info.warnings:
                self._host.notify(Notice(warning))
            self._offer_gpu(assistant.model, info)
            self._offer_calibration()

    def _offer_gpu(self, model: ModelFile, info: ModelInfo) -> None:
        settings = self.settings
        is_wanted = not (info.sees_gpu or settings.offline or settings.engine.gpu_layers == 0)
        if is_wanted and (gpu := find_gpu()):
            self.gpu_offer = GpuOffer(gpu, model.path, settings.engine, self._host)

    def _offer_calibration(self) -> None:
        """Unless there is a profile that it would replace rather than sharpen."""
        assistant, settings = self.assistant, self.settings
        can_score = self.info and self.info.head_check.failure is None and settings.scoring.enabled
        if assistant and can_score and not self._calibrating:
            questions, answer = built_in.built_in_questions(), settings.answer
            try:
                profile = assistant.meter(answer.system, settings.scoring).profile
                plan = Calibration(
                    Experiment(
                        questions, assistant.model, settings.engine, answer, settings.scoring
                    )
                )
                if profile is None or plan.would_extend(profile):
                    self._calibrating = Calibrating(
                        plan, assistant, self._host, has_profile=profile is not None
                    )
                    if self._calibrates and not plan.begun:
                        self._calibrating.want(True)
                self._calibrates = False
            except EagleError as error:
                self._host.notify(Notice(str(error), "error"))
        self._host.notify(StatusChanged())

    def _withdraw_calibration(self) -> None:
        calibrating, self._calibrating = self._calibrating, None
        if calibrating:
            calibrating.want(False)
