"""Calibration in the background of a chat. The engine puts the user's questions ahead of it."""

from functools import partial

from eagle_tui.answering.assistant import Assistant
from eagle_tui.answering.query import Result
from eagle_tui.calibration.plan import Calibrated, Calibration, CalibrationProgress
from eagle_tui.calibration.verdict import short_verdict
from eagle_tui.chat.events import Host, Notice, StatusChanged
from eagle_tui.errors import CancelledError, EagleError
from eagle_tui.runs.pace import Pace
from eagle_tui.runs.runner import Advanced
from eagle_tui.system.jobs import EventStream

# A calibration question takes about as long as this many scoring turns.
_SCORINGS_PER_QUESTION = 2


class Calibrating:
    """It is on offer until it is `done`, and runs while it is `wanted`."""

    def __init__(
        self, calibration: Calibration, assistant: Assistant, host: Host, *, has_profile: bool
    ) -> None:
        self._calibration, self._assistant, self._host = calibration, assistant, host
        self._has_profile = has_profile
        self._work, self._pace = calibration.work_left(), Pace()
        self._stream: EventStream[Calibrated] | None = None
        self.stage: Advanced | None = None
        self.begun = calibration.begun
        self.wanted = self.done = False

    @property
    def estimate(self) -> str | None:
        if self._work.to_first and not self._has_profile:
            duration = self._pace.time_for(self._work.to_first)
            return duration and f"first meter in {duration}"
        duration = self._pace.time_for(self._work.to_end)
        return f"{duration} left" if duration and self._work.to_end else None

    def want(self, wanted: bool) -> None:
        self.wanted = wanted
        if self._stream is None and wanted:
            self._stream = EventStream(partial(self._calibration.run, self._assistant))
            self._host.spawn(partial(self._run, self._stream))
        elif self._stream and not wanted:
            self._stream.cancel()
        self._host.notify(StatusChanged())

    def chat_answered(self, result: Result) -> None:
        self._pace.interrupt()
        if len(result.attempts) == 1 and result.best.confidence.eagle and not self.stage:
            self._pace.seconds_each = _SCORINGS_PER_QUESTION * result.timing.score_s

    async def _run(self, stream: EventStream[Calibrated]) -> None:
        self._pace.interrupt()
        async for event in stream:
            if isinstance(event, CalibrationProgress):
                self.stage, self._work, self.begun = event.stage, event.work, True
                self._pace.observe(self._work.to_end)
            else:
                self._announce(event, "\nCalibration goes on, to sharpen it.")
            self._host.notify(StatusChanged())
        self._stream = None
        try:
            self._announce(stream.result(), "")
            self.done, self.wanted = True, False
        except CancelledError:
            self.wanted &= stream.cancelled  # it may have been wanted again since
        except EagleError as error:
            self.wanted = False
            self._host.notify(Notice(f"Calibration stopped. {error}", "error"))
        self.want(self.wanted)

    def _announce(self, result: Calibrated, more: str) -> None:
        self._has_profile = True
        self._host.notify(Notice(short_verdict(result.profile) + more, "news"))
