"""How many requests the server takes, and what becomes of one whose client has gone."""

import asyncio
import threading

from starlette.requests import Request as HttpRequest

from eagle_tui.answering.assistant import Assistant
from eagle_tui.answering.query import Policy, Query, Result
from eagle_tui.engine.protocol import Request
from eagle_tui.server.errors import ApiError
from eagle_tui.system.jobs import EventStream, Job

MAX_REQUESTS = 16


class Jobs:
    def __init__(self, assistant: Assistant, policy: Policy) -> None:
        self._assistant, self._policy = assistant, policy
        self._places = threading.Semaphore(MAX_REQUESTS)
        self._watchers: set[asyncio.Task[None]] = set()

    def submit(self, request: Request, client: HttpRequest) -> EventStream[Result]:
        """Read the stream at once: it holds its place until it has run."""
        if not self._places.acquire(blocking=False):
            message = f"{MAX_REQUESTS} requests are under way already. Try again shortly."
            raise ApiError(429, "queue_full", message)

        def answer(job: Job) -> Result:
            try:
                return self._assistant.run(Query(request, self._policy), job)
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
