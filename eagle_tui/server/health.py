"""Whether the engine would answer now, found out by asking it."""

import asyncio
from typing import Literal

from eagle_tui.engine.client import Engine
from eagle_tui.engine.protocol import Request
from eagle_tui.errors import EagleError
from eagle_tui.messages import from_user
from eagle_tui.server.requests import Defaults
from eagle_tui.system.jobs import EventStream, Job

PATIENCE_SECONDS = 10  # the engine takes calls between batches, and a long prompt's are slow


class Health:
    def __init__(self, engine: Engine, defaults: Defaults) -> None:
        self._engine = engine
        self._request = Request((from_user("Hello"),), defaults.answer, defaults.scoring)
        self._probe: asyncio.Task[None] | None = None
        self._failed = False

    async def status(self) -> Literal["ok", "loading", "stopped", "stuck"]:
        """Asking starts a stopped engine again, as a monitor sends no request that would."""
        engine = self._engine
        if self._probe is None or self._probe.done():  # one at a time, as it may never end
            self._probe = asyncio.create_task(EventStream(self._ask).outcome())
        if engine.death:
            return "stopped"
        if not engine.is_loaded:
            return "stopped" if self._failed else "loading"
        answered, _ = await asyncio.wait([self._probe], timeout=PATIENCE_SECONDS)
        return "stuck" if not answered else "stopped" if self._failed else "ok"

    def _ask(self, job: Job) -> None:
        try:
            self._engine.refusals([self._request], job)
            self._failed = False
        except EagleError:
            self._failed = True
