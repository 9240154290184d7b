"""The app's handle on the engine process."""

import os
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, cast

from eagle_tui.engine import protocol
from eagle_tui.engine.builds import chosen_libraries, environment_for
from eagle_tui.engine.protocol import ModelInfo, Request
from eagle_tui.errors import CancelledError, ChildDiedError, EagleError
from eagle_tui.settings.schema import EngineSettings
from eagle_tui.system.child import POLL_SECONDS, Child
from eagle_tui.system.install import blames_build
from eagle_tui.system.jobs import Job

_SAVING_SECONDS = 10
_FITTED_AT_ONCE = 20  # the engine does nothing else meanwhile


class Engine:
    """Starts the engine when it is needed, and again after it has died.

    Any number of threads may call at once, and the engine shares its time among them.
    """

    def __init__(
        self,
        path: Path,
        settings: EngineSettings,
        on_load: Callable[[ModelInfo], None] = lambda _info: None,
        build: Path | Literal["chosen", "installed"] = "chosen",
    ) -> None:
        """A `build` of llama.cpp can be named by the folder of its libraries."""
        self.path, self._settings, self._on_load = path, settings, on_load
        self._may_fall_back = build == "chosen"
        self._libraries = build if isinstance(build, Path) else None
        if build == "chosen":
            self._libraries = chosen_libraries()
        self._owner, self._loading = os.getpid(), threading.Lock()
        self._child: Child | None = None
        self._info: ModelInfo | None = None
        self._closed = False
        self._load_call = self._gpu_layers = 0
        self._started_at = self.load_seconds = 0.0
        self._crash_notices: tuple[str, ...] = ()

    @property
    def pid(self) -> int | None:
        return self._child.pid if self._child else None

    @property
    def is_loaded(self) -> bool:
        return self._info is not None

    @property
    def death(self) -> EagleError | None:
        """Why the loaded engine has ended, until it is started again."""
        child = self._child
        return child.death if child and self._info else None

    def load(self, job: Job) -> ModelInfo:
        """Wait for the model. A cancel ends the wait, and the loading goes on."""
        return self._ready(job)[1]

    def run(self, request: Request, job: Job) -> protocol.Rated:
        """After a cancel, the observations hold whatever was written."""
        return cast(protocol.Rated, self._call(request, job))

    def run_batch(self, requests: Sequence[Request], job: Job) -> None:
        """Emits a `BatchItem` for each. A cancel loses those under way, and raises."""
        self._call(protocol.Batch(tuple(requests)), job)

    def read_ahead(self, first: Request, second: Request, job: Job) -> None:
        """Put what their prompts begin with into the cache, until another request comes."""
        self._call(protocol.ReadAhead(first, second), job)

    def probability_true(self, subject: Request, job: Job) -> float | None:
        return cast(float | None, self._call(protocol.TruthRequest(subject), job))

    def attention(self, question: str, answer: str, job: Job) -> protocol.Attention | None:
        request = protocol.AttentionRequest(question, answer)
        return cast(protocol.Attention | None, self._call(request, job))

    def refusals(self, requests: Sequence[Request], job: Job) -> list[str | None]:
        """For each request, why it does not fit the model, or None."""
        found: list[str | None] = []
        while some := tuple(requests[len(found) : len(found) + _FITTED_AT_ONCE]):
            if job.cancelled():
                raise CancelledError
            found += self._call(protocol.FitRequest(some), job)
        return found

    def end_thought(self) -> None:
        """Answers that are being thought over begin now."""
        self._leave_inherited()
        if (child := self._child) and self._info:
            child.tell(protocol.EndThought())

    def close(self) -> None:
        """Calls under way raise CancelledError. The conversation's cache is saved first."""
        self._leave_inherited()
        self._closed, child = True, self._child
        if child is None:
            return
        child.end_calls(CancelledError())
        deadline = time.monotonic() + _SAVING_SECONDS
        if self._info:
            with suppress(EagleError):
                overdue = Job(cancelled=lambda: time.monotonic() > deadline)
                child.wait(child.begin(protocol.SaveCacheRequest()), overdue)
        child.close()

    def _call(self, request: object, job: Job) -> Any:
        child, info = self._ready(job)
        try:
            return child.call(request, job)
        except ChildDiedError as error:
            if not info.gpu_layers or blames_build(error):
                raise
            # A command that ends here has no second try.
            advice = f"If the GPU fails again, start with --gpu-layers {info.gpu_layers // 2}."
            raise ChildDiedError(f"{error} {advice}", error.code) from error

    def _leave_inherited(self) -> None:
        """After a fork, the engine is still the other process's, and this one needs its own."""
        if self._owner != os.getpid():
            self._owner, self._loading = os.getpid(), threading.Lock()
            self._child = self._info = None

    def _ready(self, job: Job) -> tuple[Child, ModelInfo]:
        self._leave_inherited()
        while not self._loading.acquire(timeout=POLL_SECONDS):
            if job.cancelled():
                raise CancelledError
        try:
            while not self._closed:
                child = self._child
                if child is None or self.death:
                    self._start()
                elif self._info:
                    return child, self._info
                else:
                    self._wait_for_model(child, job)
            if self._child and not self._info:  # `close` may have come just before the start
                self._child.close()
            raise CancelledError
        finally:
            self._loading.release()

    def _start(self) -> None:
        death = self.death
        if isinstance(death, ChildDiedError):
            (self._fall_back if blames_build(death) else self._offload_fewer)(death)
        self._started_at, self._gpu_layers, self._info = time.perf_counter(), 0, None
        self._child = Child(
            "eagle_tui.engine.worker", "The engine", environment_for(self._libraries)
        )
        self._load_call = self._child.begin(protocol.LoadRequest(self.path, self._settings))

    def _wait_for_model(self, child: Child, job: Job) -> None:
        def note(attempt: protocol.Offloading) -> None:
            self._gpu_layers = attempt.gpu_layers

        try:
            info: ModelInfo = child.wait(self._load_call, Job(note, job.cancelled))
        except CancelledError:
            raise
        except EagleError as error:
            child.close()
            self._child = None
            if not isinstance(error, ChildDiedError) or blames_build(error):
                if not self._fall_back(error):
                    raise
            elif not (self._offload_fewer(error) or self._fall_back(error)):
                raise EagleError(
                    f"Cannot load {self.path}. {error} Close other programs, download the file "
                    "again or choose another model. `eagle doctor` checks the installation."
                ) from error
        else:
            self._info = replace(info, warnings=(*info.warnings, *self._crash_notices))
            self.load_seconds = time.perf_counter() - self._started_at
            self._on_load(self._info)

    def _fall_back(self, error: EagleError) -> bool:
        """To the installed build, since a driver may have gone since another was chosen."""
        if falls_back := self._may_fall_back and self._libraries is not None:
            self._libraries = None
            self._crash_notices = (
                f"The GPU build failed, so Eagle is using the installed one. `eagle gpu --remove` "
                f"keeps it so. {error}",
            )
        return falls_back

    def _offload_fewer(self, death: ChildDiedError) -> bool:
        """After any crash: short of memory, CUDA aborts, Vulkan throws, and Metal fails later."""
        if tried := self._gpu_layers:
            fewer = 0 if self._crash_notices else tried // 2
            self._settings = replace(self._settings, gpu_layers=fewer)
            notice = f"{death} That was with {tried} layers on the GPU; now {fewer} are."
            self._crash_notices = (notice,)
        return bool(tried)
