"""Blocking work that reports events and can be cancelled, and the way to read it as a stream."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any, Generic, TypeVar

_Result = TypeVar("_Result")
_END = object()


@dataclass(frozen=True)
class Job:
    """What running code needs from whoever asked for the work."""

    emit: Callable[[Any], None] = lambda _event: None
    cancelled: Callable[[], bool] = lambda: False


class EventStream(Generic[_Result]):
    """Read it once, with `for` or `async for`, and then take the `result`.

    The work runs on a thread of its own from then on. Leaving the loop cancels it.
    """

    def __init__(self, work: Callable[[Job], _Result]) -> None:
        self._work = work
        self._cancel = threading.Event()
        self._outcome: Future[_Result] = Future()

    @property
    def cancelled(self) -> bool:
        return self._cancel.is_set()

    def cancel(self) -> None:
        """The events go on until the work has stopped."""
        self._cancel.set()

    def result(self) -> _Result:
        """Raises what the work raised."""
        return self._outcome.result()

    async def outcome(self) -> _Result:
        """The result, without whatever events have not been read."""
        if not self._outcome.done():
            async for _ in self:
                pass
        return self.result()

    def __iter__(self) -> Iterator[Any]:
        events: SimpleQueue[object] = SimpleQueue()
        with self._running(events.put):
            while (event := events.get()) is not _END:
                yield event

    async def __aiter__(self) -> AsyncIterator[Any]:
        loop, events = asyncio.get_running_loop(), asyncio.Queue[object]()

        def put(event: object) -> None:
            with suppress(RuntimeError):  # the loop has been closed
                loop.call_soon_threadsafe(events.put_nowait, event)

        with self._running(put):
            while (event := await events.get()) is not _END:
                yield event

    @contextmanager
    def _running(self, put: Callable[[object], None]) -> Iterator[None]:
        def run() -> None:
            try:
                self._outcome.set_result(self._work(Job(put, self._cancel.is_set)))
            except Exception as error:
                self._outcome.set_exception(error)
            put(_END)

        threading.Thread(target=run, daemon=True).start()
        try:
            yield
        finally:
            if not self._outcome.done():
                self.cancel()
