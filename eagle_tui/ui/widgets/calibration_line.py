"""Offers calibration, and runs it between the user's questions. It never takes the focus."""

from __future__ import annotations

import threading
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from textual import on
from textual.message import Message
from textual.timer import Timer

from eagle_tui.child import Job
from eagle_tui.engine.client import Engine
from eagle_tui.engine.messages import Reply
from eagle_tui.errors import CancelledError, EagleError
from eagle_tui.questions.pace import Pace
from eagle_tui.ui.actions import key_name
from eagle_tui.ui.widgets.plain_text import PlainText

if TYPE_CHECKING:
    from eagle_tui.calibration.plan import Calibrated, Calibration, CalibrationProgress, WorkLeft
    from eagle_tui.confidence.profile import Profile
    from eagle_tui.questions.experiment import Experiment
    from eagle_tui.questions.runner import Advanced

# Long enough for a quick follow-up to find the conversation still in the model's cache.
RESUME_SECONDS = 8.0
# A calibration question takes about as long as this many scoring turns.
_SCORINGS_PER_QUESTION = 4


@dataclass
class _Reported(Message):
    calibration: Calibration
    event: CalibrationProgress | Calibrated


@dataclass
class _Ended(Message):
    calibration: Calibration
    outcome: Calibrated | EagleError


class CalibrationLine(PlainText):
    @dataclass
    class Installed(Message):
        result: Calibrated
        final: bool

    @dataclass
    class Failed(Message):
        error: EagleError

    def __init__(self) -> None:
        super().__init__()
        self._calibration: Calibration | None = None
        self._engine: Engine | None = None
        self._cancel = threading.Event()
        self._timer: Timer | None = None
        self._pace = Pace()
        self._stage: Advanced | None = None
        self._work: WorkLeft  # from the offer on
        self._has_profile = self._wanted = self._working = self._chat_is_busy = False

    @property
    def available(self) -> bool:
        return self._calibration is not None

    def offer(self, experiment: Experiment, engine: Engine, profile: Profile | None) -> None:
        """Unless there is a profile that it would replace rather than sharpen."""
        from eagle_tui.calibration.plan import Calibration
        from eagle_tui.questions.built_in import built_in_questions

        calibration = Calibration(replace(experiment, questions=built_in_questions()))
        if profile is None or calibration.would_extend(profile):
            self._calibration, self._engine = calibration, engine
            self._work, self._has_profile = calibration.work_left(), profile is not None
            self._draw()

    def withdraw(self) -> None:
        self._cancel.set()
        self._calibration, self._stage, self._pace = None, None, Pace()
        self._wanted = self._working = False
        self._draw()

    def toggle(self) -> None:
        self._wanted = not self._wanted
        self._follow_wishes()

    def give_way(self) -> None:
        self._chat_is_busy = True
        if self._timer is not None:
            self._timer.stop()
        self._follow_wishes()

    def chat_finished(self, reply: Reply | None) -> None:
        if reply and len(reply.candidates) == 1 and reply.best.signals and not self._stage:
            self._pace.seconds_each = _SCORINGS_PER_QUESTION * reply.timing.score_s
        self._timer = self.set_timer(RESUME_SECONDS if self._wanted else 1e-3, self._chat_is_idle)

    def on_click(self) -> None:
        self.toggle()

    def on_unmount(self) -> None:
        self._cancel.set()

    def _chat_is_idle(self) -> None:
        self._chat_is_busy = False
        self._follow_wishes()

    def _follow_wishes(self) -> None:
        if not self._wanted or self._chat_is_busy:
            self._cancel.set()
        elif not self._working and self._calibration and self._engine:
            self._start(self._calibration, self._engine)
        self._draw()

    def _start(self, calibration: Calibration, engine: Engine) -> None:
        self._working, self._cancel = True, threading.Event()
        self._pace.interrupt()

        def emit(event: CalibrationProgress | Calibrated) -> None:
            self.post_message(_Reported(calibration, event))

        job = Job(emit, self._cancel.is_set)

        def work() -> None:
            try:
                self.post_message(_Ended(calibration, calibration.run(engine, job)))
            except EagleError as error:
                self.post_message(_Ended(calibration, error))

        self.run_worker(work, thread=True)

    @on(_Reported)
    def _reported(self, message: _Reported) -> None:
        from eagle_tui.calibration.plan import CalibrationProgress

        if message.calibration is not self._calibration:
            return
        if isinstance(message.event, CalibrationProgress):
            self._stage, self._work = message.event.stage, message.event.work
            self._pace.observe(self._work.to_end)
        else:
            self._has_profile = True
            self.post_message(self.Installed(message.event, final=False))
        self._draw()

    @on(_Ended)
    def _ended(self, message: _Ended) -> None:
        if message.calibration is not self._calibration:
            return
        self._working = False
        if not isinstance(message.outcome, EagleError):
            self.post_message(self.Installed(message.outcome, final=True))
            self.withdraw()
        elif not isinstance(message.outcome, CancelledError):
            self._wanted = False
            self.post_message(self.Failed(message.outcome))
        self._follow_wishes()

    def _draw(self) -> None:
        self.show(self._text(self._calibration) if self._calibration else "")

    def _text(self, calibration: Calibration) -> str:
        stage, to_first, to_end = self._stage, self._work.to_first, self._work.to_end
        if to_first and not self._has_profile:
            duration = self._pace.time_for(to_first)
            estimate = f" · first meter in {duration}" if duration else ""
        else:
            duration = self._pace.time_for(to_end)
            estimate = f" · {duration} left" if duration and to_end else ""
        key = key_name(self, "calibrate")
        if not self._wanted:
            if stage or calibration.begun:
                return f"Calibration is paused{estimate} · {key} resumes"
            return f"Not calibrated · {key} does it while you chat{estimate}"
        if self._chat_is_busy:
            return f"Calibration is waiting for the chat · {key} pauses"
        if stage is None:
            return f"Calibrating · {key} pauses"
        return (
            f"Calibrating: {stage.done:,} of {stage.total:,} {stage.stage}{estimate} · {key} pauses"
        )
