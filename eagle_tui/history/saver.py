"""Saving on a thread of its own, so that a slow or failing disk never stalls the chat."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from eagle_tui.errors import EagleError
from eagle_tui.history.rows import Writes
from eagle_tui.history.store import History

_T = TypeVar("_T")
SAVE_SECONDS = 0.4  # between two saves of an answer that streams
PATIENCE_SECONDS = 1  # the longest that an answer waits for a slow disk


class Saver:
    """What cannot be written waits for the next try. `problem` is the last try's failure."""

    def __init__(self) -> None:
        self.history = History()
        self.problem: EagleError | None = None
        self._waiting: Writes = {}
        self._lock = threading.Lock()
        self._thread = ThreadPoolExecutor(max_workers=1)

    @property
    def unsaved(self) -> bool:
        return bool(self._waiting)

    def save(self, writes: Writes) -> Future[None]:
        with self._lock:
            self._waiting |= writes
        return self._thread.submit(self._flush)

    def then(self, work: Callable[[History], _T]) -> Future[_T]:
        """Run `work` after the saves that were asked for so far."""
        return self._thread.submit(work, self.history)

    def close(self) -> None:
        self.save({})
        self._thread.shutdown()

    def _flush(self) -> None:
        with self._lock:
            writes = dict(self._waiting)
        if not writes:
            return
        try:
            self.history.write(writes)
        except EagleError as error:
            self.problem = error
            return
        self.problem = None
        with self._lock:
            newer = {k: w for k, w in self._waiting.items() if writes.get(k) is not w}
            self._waiting = newer
