"""How many requests the server takes, and what becomes of one whose client has gone."""

import asyncio
import threading

from starlette.requests import Request as HttpRequest

from eagle_tui.assistant import Assistant
from eagle_tui.engine.protocol import Request
from eagle_tui.jobs import EventStream, Job
from eagle_tui.look_up import Outcome, answer_with_library
from eagle_tui.server.errors import ApiError
from eagle_tui.settings.schema import LookUpMode

MAX_REQUESTS = 16


class Jobs:
    def __init__(self, assistant: Assistant, look_up: LookUpMode) -> None:
        self._assistant, self._look_up = assistant, look_up
        self._places = threading.Semaphore(MAX_REQUESTS)
        self._watchers: set[asyncio.Task[None]] = set()

    def submit(self, request: Request, client: HttpRequest) -> EventStream[Outcome]:
        """Read the stream at once: it holds its place until it has run."""
        if not self._places.acquire(blocking=False):
            message = f"{MAX_REQUESTS} requests are under way already. Try again shortly."
            raise ApiError(429, "queue_full", message)

        def answer(job: Job) -> Outcome:
            try:
                return answer_with_library(self._assistant, request, self._look_up, job)
            finally:
                self._places.release()

        async def cancel_on_hang_up() -> None:
            while (await client.receive())["type"] != "http.disconnect":
                pass
            stream.cancel()

        stream = EventStream(answer)
        self._watchers.add(watcher := asyncio.create_task(cancel_on_hang_up()))
        watcher.add_done_callback(self._watchers.discard)
        return stream
