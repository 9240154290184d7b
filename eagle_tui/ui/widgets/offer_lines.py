"""Lines that offer work for the background, and show how far it has got. None takes the focus."""

from typing import ClassVar

from eagle_tui.chat.session import ChatSession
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
