"""The chat's offer of a build for a GPU that stands idle."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from eagle_tui.chat.events import Host, Notice, StatusChanged
from eagle_tui.engine.builds import is_settled
from eagle_tui.errors import EagleError
from eagle_tui.gpu.detection import FoundGpu
from eagle_tui.settings.schema import EngineSettings
from eagle_tui.system.jobs import EventStream


class GpuOffer:
    """It is shown until the builds have been tried. `activity` says how far a trial has got."""

    def __init__(self, gpu: FoundGpu, model: Path, settings: EngineSettings, host: Host) -> None:
        self.gpu, self._model, self._settings, self._host = gpu, model, settings, host
        self.is_shown, self.activity = not is_settled(), ""
        self.stop: Callable[[], None] = lambda: None

    async def take(self) -> bool:
        """Whether the build was kept."""
        from eagle_tui.gpu.switching import Trying, try_builds  # its imports would slow the start

        stream = EventStream(partial(try_builds, self.gpu.builds, self._model, self._settings))
        self.stop = stream.cancel
        self._show("Looking for a GPU build")
        async for event in stream:
            self._show(
                f"Timing the {event.build} build"
                if isinstance(event, Trying)
                else f"Downloading a GPU build: {event.amount}"
            )
        self.is_shown = not is_settled()
        self._show("")
        try:
            outcome = stream.result()
        except (EagleError, OSError) as error:
            self._host.notify(Notice(str(error), "error"))
            return False
        self._host.notify(Notice(outcome.reason, "news"))
        return outcome.is_kept

    def _show(self, activity: str) -> None:
        self.activity = activity
        self._host.notify(StatusChanged())
