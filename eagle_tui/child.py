"""Jobs in a child process, where a native abort cannot take the terminal with it.

Both ends are Eagle, joined by private pipes, so the messages are pickled objects. This is not
`multiprocessing`, whose start methods either fork a threaded process or re-import `__main__`.
"""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import IO, Any, NoReturn, TypeVar, cast

from eagle_tui.errors import CancelledError, ChildDiedError, EagleError
from gguf_bridge.errors import BridgeError

_T = TypeVar("_T")

POLL_SECONDS = 0.05  # each waking stalls all of the model's threads, if they fill the cores
_CANCEL = "cancel"
_ENVIRONMENT = {
    "GGML_NO_BACKTRACE": "1",  # or an abort attaches a debugger
    "OPENBLAS_NUM_THREADS": "1",  # or numpy's threads compete with ggml's
    "HF_HUB_DISABLE_TELEMETRY": "1",  # or the hub client sends requests that nobody asked for
}


@dataclass(frozen=True)
class Job:
    """What running code needs from whoever asked for the work."""

    emit: Callable[[Any], None] = lambda _event: None
    cancelled: Callable[[], bool] = lambda: False


def until_cancelled(items: Iterable[_T], job: Job) -> Iterator[_T]:
    """Raises CancelledError between two items."""
    for item in items:
        if job.cancelled():
            raise CancelledError
        yield item


@dataclass(frozen=True)
class _Outcome:
    result: object = None
    error: EagleError | None = None


class Child:
    """The parent's end. `module` calls `serve`; `label` names the process in errors."""

    def __init__(self, module: str, label: str) -> None:
        self._label = label
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (lives as long as the process)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", module],  # -P: import nothing from the user's folder
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=os.environ | _ENVIRONMENT,
            # Ctrl-C is the parent's to handle. Windows has its own way to say so.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self.pid = self._process.pid
        self._requests = cast(IO[bytes], self._process.stdin)
        self._inbox: SimpleQueue[object] = SimpleQueue()
        threading.Thread(target=self._receive, daemon=True).start()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def send(self, request: object) -> None:
        # A closed pipe means that the child is dead, which `wait` explains.
        with suppress(OSError, ValueError):
            _write(self._requests, request)

    def wait(self, job: Job, *, forward_cancel: bool) -> Any:
        """Pass events to `job` until the result comes.

        A forwarded cancel lets the child return what it has. Otherwise a cancel raises at once,
        and the child carries on.
        """
        forwarded = False
        while True:
            if not forwarded and job.cancelled():
                if not forward_cancel:
                    raise CancelledError
                self.send(_CANCEL)
                forwarded = True
            try:
                message = self._inbox.get(timeout=POLL_SECONDS)
            except Empty:
                continue
            if message is None:
                raise self.death()
            if not isinstance(message, _Outcome):
                job.emit(message)
            elif message.error is not None:
                raise message.error
            else:
                return message.result

    def death(self) -> ChildDiedError:
        """Why the child ended."""
        code = self._process.wait()
        if code == -9:
            cause = "it was killed, perhaps because memory ran out"
        else:
            cause = f"exit code {code}" if code >= 0 else str(signal.strsignal(-code)).lower()
            with suppress(ValueError):  # `close` on another thread takes the log away
                self._log.seek(0)
                last_words = self._log.read().decode(errors="replace").strip().splitlines()[-1:]
                cause = "; ".join([cause, *last_words])
        return ChildDiedError(f"{self._label} stopped: {cause}.")

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        with suppress(OSError):
            self._requests.close()
        self._log.close()

    def _receive(self) -> None:
        with cast(IO[bytes], self._process.stdout) as replies:
            _read_all(replies, self._inbox.put)
        self._inbox.put(None)


def serve(handle: Callable[[Any, Job], object]) -> NoReturn:
    """The child's end: answer requests one at a time, until the parent goes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever native code prints must stay out of the replies
    # Not sys.stdin, whose lock would abort Python's own shutdown; and on Windows, loading a
    # library can block while a thread waits on standard input.
    requests = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    pending: SimpleQueue[tuple[object, threading.Event]] = SimpleQueue()
    latest = threading.Event()

    def accept(message: object) -> None:
        nonlocal latest
        if message == _CANCEL:
            latest.set()
        else:
            latest = threading.Event()
            pending.put((message, latest))

    def listen() -> None:
        _read_all(requests, accept)
        os._exit(0)  # the parent is gone, however it went; leave no process behind

    threading.Thread(target=listen, daemon=True).start()
    while True:
        request, cancel = pending.get()
        job = Job(lambda event: _write(replies, event), cancel.is_set)
        try:
            outcome = _Outcome(result=handle(request, job))
        except EagleError as error:
            outcome = _Outcome(error=error)
        except BridgeError as error:
            outcome = _Outcome(error=EagleError(str(error)))
        except MemoryError:
            advice = "Memory ran out. Close other programs, or choose a smaller model."
            outcome = _Outcome(error=EagleError(advice))
        _write(replies, outcome)


def _write(stream: IO[bytes], message: object) -> None:
    stream.write(pickle.dumps(message))
    stream.flush()


def _read_all(stream: IO[bytes], accept: Callable[[object], None]) -> None:
    with suppress(EOFError, pickle.UnpicklingError):  # the other end died, perhaps mid-message
        while True:
            accept(pickle.load(stream))
