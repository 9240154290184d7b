"""Lines that offer work for the background, and show how far it has got. None takes the focus."""

from typing import ClassVar

from textual import work

from eagle_tui.chat.session import ChatSession
from eagle_tui.errors import CancelledError, EagleError
from eagle_tui.helpers.offer import download_size
from eagle_tui.models.pull import ensure_helpers
from eagle_tui.system.jobs import EventStream
from eagle_tui.text import printable
from eagle_tui.ui.actions import key_name
from eagle_tui.ui.widgets.plain_text import PlainText


class _OfferLine(PlainText):
    """A click runs the screen's `ACTION`."""

    ACTION: ClassVar[str]

    def __init__(self, session: ChatSession) -> None:
        super().__init__()
        self._session = session

    async def on_click(self) -> None:
        await self.run_action(f"screen.{self.ACTION}")


class CalibrationLine(_OfferLine):
    ACTION = "calibrate"

    def redraw(self) -> None:
        self.show(self._text())

    def _text(self) -> str:
        if (calibrating := self._session.model.calibrating) is None:
            return ""
        key, stage = key_name(self, self.ACTION), calibrating.stage
        estimate = f" · {calibrating.estimate}" if calibrating.estimate else ""
        if not calibrating.wanted:
            if calibrating.begun:
                return f"Calibration is paused{estimate} · {key} resumes"
            return f"Not calibrated · {key} does it while you chat{estimate}"
        if self._session.busy:
            return f"Calibration is waiting for the chat · {key} pauses"
        count = f": {stage.done:,} of {stage.total:,} {stage.stage}{estimate}" if stage else ""
        return f"Calibrating{count} · {key} pauses"


class GpuLine(_OfferLine):
    ACTION = "gpu"

    def redraw(self) -> None:
        offer, key = self._session.model.gpu_offer, key_name(self, self.ACTION) or "/gpu"
        if offer and offer.activity:
            self.show(f"{offer.activity} · {key} stops")
        elif offer and offer.is_shown:
            self.show(f"You have {offer.gpu.description} · {key} downloads a build that can use it")
        else:
            self.show("")


class HelpersLine(_OfferLine):
    """It downloads them too, while the chat goes on."""

    ACTION = "helpers"
    COMMAND = "/model helpers"
    _download: EventStream[None] | None = None

    def offer(self) -> None:
        size = download_size()
        self.show(f"To search your files by meaning, {self.COMMAND} downloads {size}")

    @work
    async def fetch(self, *, may_stop: bool) -> None:
        if self._download:
            if may_stop:
                self._download.cancel()
            return
        self._download = download = EventStream(ensure_helpers)
        self.show(f"Fetching the helpers · {self.COMMAND} stops")
        async for progress in download:
            self.show(f"{progress.stage} the helpers: {progress.amount} · {self.COMMAND} stops")
        self._download = None
        try:
            download.result()
        except CancelledError:
            self.show(f"The helpers' download is stopped · {self.COMMAND} resumes")
        except EagleError as error:
            self.notify(printable(str(error)), severity="error", markup=False, timeout=20)
            self.show(f"The helpers' download failed · {self.COMMAND} tries again")
        else:
            self.show("")
            self.notify("The helpers are ready. Eagle now searches your files by meaning too.")
