"""The app's handle on the engine process."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import cast

from eagle_tui.child import POLL_SECONDS, Child, Job
from eagle_tui.engine.messages import (
    AnswerRequest,
    Attention,
    AttentionRequest,
    BatchRequest,
    FitRequest,
    LoadRequest,
    ModelInfo,
    Offloading,
    Reply,
    ScoreBatchRequest,
    ScoreRequest,
    ShelveRequest,
    TruthRequest,
)
from eagle_tui.errors import CancelledError, ChildDiedError, EagleError
from eagle_tui.settings.schema import EngineSettings

_SHELVING_SECONDS = 10


class Engine:
    """Starts the engine when it is needed, and again after it has died.

    Any thread may call; jobs run one at a time, each after the last has really ended.
    """

    def __init__(
        self,
        path: Path,
        settings: EngineSettings,
        on_load: Callable[[ModelInfo], None] = lambda _info: None,
    ) -> None:
        self._on_load = on_load
        self._load_request = LoadRequest(path, settings)
        self._lock = threading.Lock()
        self._child: Child | None = None
        self._info: ModelInfo | None = None
        self._closed = False
        self._started_at = 0.0
        self._gpu_layers_tried = 0
        self._crash_notices: tuple[str, ...] = ()
        self.load_seconds = 0.0

    @property
    def pid(self) -> int | None:
        return self._child.pid if self._child else None

    def load(self, job: Job) -> ModelInfo:
        """Wait for the model. A cancel ends the wait, and the loading goes on."""
        with self._turn(job):
            return self._ready(job)[1]

    def run(self, request: AnswerRequest | ScoreRequest, job: Job) -> Reply:
        """Do one request. After a cancel, the reply holds whatever was written."""
        return cast(Reply, self._call(request, job))

    def run_batch(self, request: BatchRequest | ScoreBatchRequest, job: Job) -> None:
        self._call(request, job)

    def probability_true(self, request: TruthRequest, job: Job) -> float | None:
        return cast(float | None, self._call(request, job))

    def attention(self, request: AttentionRequest, job: Job) -> Attention | None:
        return cast(Attention | None, self._call(request, job))

    def refusals(self, requests: tuple[AnswerRequest, ...], job: Job) -> list[str | None]:
        """For each request, why it does not fit the model, or None."""
        return cast(list[str | None], self._call(FitRequest(requests), job))

    def idle_death(self) -> ChildDiedError | None:
        """Why the engine died between jobs, reported once."""
        if not self._lock.acquire(blocking=False):
            return None
        try:
            if self._child is None or self._child.alive:
                return None
            death = self._child.death()
            self._discard()
            return death
        finally:
            self._lock.release()

    def close(self) -> None:
        """An idle engine first puts its conversation's cache away."""
        self._closed = True
        if self._lock.acquire(blocking=False):
            deadline = time.monotonic() + _SHELVING_SECONDS
            with suppress(EagleError):
                if self._child and self._info:
                    self._child.send(ShelveRequest())
                    overdue = Job(cancelled=lambda: time.monotonic() > deadline)
                    self._child.wait(overdue, forward_cancel=False)
            self._lock.release()
        self._discard()

    def _call(self, request: object, job: Job) -> object:
        with self._turn(job):
            child, _ = self._ready(job)
            child.send(request)
            try:
                return child.wait(job, forward_cancel=True)
            except BaseException as error:
                # Unless the engine itself refused, it is dead or still on the abandoned job.
                if isinstance(error, ChildDiedError) or not isinstance(error, EagleError):
                    self._discard()
                raise

    @contextmanager
    def _turn(self, job: Job) -> Iterator[None]:
        while not self._lock.acquire(timeout=POLL_SECONDS):
            if job.cancelled():
                raise CancelledError
        try:
            yield
        finally:
            self._lock.release()

    def _ready(self, job: Job) -> tuple[Child, ModelInfo]:
        while True:
            if self._closed:
                raise CancelledError
            child, info = self._child, self._info
            if child is None or not child.alive:
                self._discard()
                self._started_at, self._gpu_layers_tried = time.perf_counter(), 0
                self._child = child = Child("eagle_tui.engine.worker", "The engine")
                child.send(self._load_request)
                info = None
            if info := info or self._wait_for_model(child, job):
                return child, info

    def _wait_for_model(self, child: Child, job: Job) -> ModelInfo | None:
        """None if it is worth another try."""

        def note(attempt: Offloading) -> None:
            self._gpu_layers_tried = attempt.gpu_layers

        try:
            info: ModelInfo = child.wait(Job(note, job.cancelled), forward_cancel=False)
        except CancelledError:
            raise
        except ChildDiedError as error:
            self._discard()
            if self._gpu_layers_tried:  # some drivers abort when their memory runs out
                self._offload_fewer(error)
                return None
            raise EagleError(
                f"Cannot load {self._load_request.path}. {error} Close other programs, download "
                "the file again or choose another model. `eagle doctor` checks the installation."
            ) from error
        except EagleError:
            self._discard()
            raise
        self._info = info = replace(info, warnings=(*info.warnings, *self._crash_notices))
        self.load_seconds = time.perf_counter() - self._started_at
        self._on_load(info)
        return info

    def _offload_fewer(self, death: ChildDiedError) -> None:
        request, tried = self._load_request, self._gpu_layers_tried
        fewer = 0 if self._crash_notices else tried // 2
        self._load_request = LoadRequest(request.path, replace(request.settings, gpu_layers=fewer))
        self._crash_notices = (
            f"{death} That was with {tried} layers on the GPU; now {fewer} are.",
        )

    def _discard(self) -> None:
        child, self._child, self._info = self._child, None, None
        if child is not None:
            child.close()
