"""The bounded queue between many clients and one model."""

import asyncio
import threading
from collections.abc import Awaitable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from eagle_tui.assistant import Assistant
from eagle_tui.child import Job
from eagle_tui.engine.messages import AnswerRequest, Event, Reply, ScoreRequest
from eagle_tui.errors import CancelledError
from eagle_tui.server.errors import ApiError

MAX_REQUESTS = 16


class Work:
    """A request's events, and then its reply."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._events: asyncio.Queue[Event | Reply | BaseException] = asyncio.Queue()
        self.cancelled = threading.Event()

    async def next(self) -> Event | Reply:
        event = await self._events.get()
        if isinstance(event, BaseException):
            raise event
        return event

    async def reply(self) -> Reply:
        while not isinstance(event := await self.next(), Reply):
            pass
        return event

    def put(self, event: Event | Reply | BaseException) -> None:
        """From any thread."""
        with suppress(RuntimeError):  # the server has shut down
            self._loop.call_soon_threadsafe(self._events.put_nowait, event)


class Jobs:
    """One at a time, in the order of arrival. The first waits for the model to load."""

    def __init__(self, assistant: Assistant) -> None:
        self._assistant = assistant
        self._thread = ThreadPoolExecutor(max_workers=1)
        self._places = threading.Semaphore(MAX_REQUESTS)
        self._watchers: set[asyncio.Task[None]] = set()

    def submit(self, request: AnswerRequest | ScoreRequest, hang_up: Awaitable[None]) -> Work:
        """The work is cancelled when `hang_up` ends."""
        gone = asyncio.ensure_future(hang_up)
        if not self._places.acquire(blocking=False):
            gone.cancel()
            message = f"{MAX_REQUESTS} requests are waiting already. Try again shortly."
            raise ApiError(429, "queue_full", message)
        work = Work()
        job = Job(work.put, work.cancelled.is_set)
        future = self._thread.submit(self._assistant.run, request, job)

        def finish(done: Future[Reply]) -> None:
            self._places.release()
            work.put(CancelledError() if done.cancelled() else done.exception() or done.result())

        def cancel(task: asyncio.Task[None]) -> None:
            self._watchers.discard(task)
            work.cancelled.set()
            future.cancel()

        future.add_done_callback(finish)
        self._watchers.add(gone)
        gone.add_done_callback(cancel)
        return work
