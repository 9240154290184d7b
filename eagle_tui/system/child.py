"""Work in a child process, where a native abort cannot take the terminal with it.

Both ends are Eagle, joined by private pipes, so the messages are pickled objects. This is not
`multiprocessing`, whose start methods either fork a threaded process or re-import `__main__`.
Every message carries the id of its call, so any number of calls can be under way.
"""

import logging
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import count
from queue import Empty, SimpleQueue
from typing import IO, Any, NoReturn, cast

from eagle_tui.errors import CancelledError, ChildDiedError, EagleError
from eagle_tui.system.install import explain_exit
from eagle_tui.system.jobs import Job
from eagle_tui.system.log import is_logging, start_logging
from gguf_bridge.errors import BridgeError
from gguf_bridge.host import python_command

POLL_SECONDS = 0.05  # each waking stalls all of the model's threads, if they fill the cores
_CANCEL = None
_LOG_FLAG = "--log"
_ENVIRONMENT = {
    "GGML_NO_BACKTRACE": "1",  # or an abort attaches a debugger
    "OPENBLAS_NUM_THREADS": "1",  # or numpy's threads compete with ggml's
    "HF_HUB_DISABLE_TELEMETRY": "1",  # or the hub client sends requests that nobody asked for
}
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Ended:
    """A call's last message. An EagleError is raised, and anything else is returned."""

    outcome: object


class Child:
    """The parent's end, for any thread. `module` takes the calls; `label` names it in errors."""

    def __init__(self, module: str, label: str, environment: dict[str, str] | None = None) -> None:
        self._label = label
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115 (lives as long as the process)
        command, inherited = python_command(module)
        self._process = subprocess.Popen(
            [*command, *[_LOG_FLAG] * is_logging()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stderr,
            env=inherited | _ENVIRONMENT | (environment or {}),
            # Ctrl-C is the parent's to handle. Windows has its own way to say so.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self.pid = self._process.pid
        self.death: EagleError | None = None
        self._ids = count()
        self._inboxes: dict[int, SimpleQueue[object]] = {}
        self._sending = threading.Lock()
        self._closed = False
        threading.Thread(target=self._receive, daemon=True).start()

    def call(self, request: object, job: Job) -> Any:
        """Pass events to `job` until the result comes. After a cancel, it is what the child has."""
        call_id = self.begin(request)
        try:
            with suppress(_WaitCancelledError):
                return self.wait(call_id, job)
            self._send(call_id, _CANCEL)
            return self.wait(call_id, Job(job.emit))
        finally:
            if self._inboxes.pop(call_id, None):  # nobody waits for it any more
                self._send(call_id, _CANCEL)

    def begin(self, request: object) -> int:
        call_id = next(self._ids)
        self._inboxes[call_id] = inbox = SimpleQueue[object]()
        if self.death:
            inbox.put(_Ended(self.death))
        self._send(call_id, request)
        return call_id

    def tell(self, request: object) -> None:
        """A call that nobody waits for. Its replies are dropped."""
        self._send(next(self._ids), request)

    def wait(self, call_id: int, job: Job) -> Any:
        """A cancel raises CancelledError at once, and the child carries on."""
        inbox = self._inboxes[call_id]
        while not job.cancelled():
            try:
                message = inbox.get(timeout=POLL_SECONDS)
            except Empty:
                continue
            if isinstance(message, _Ended):
                del self._inboxes[call_id]
                if isinstance(message.outcome, EagleError):
                    raise message.outcome
                return message.outcome
            job.emit(message)
        raise _WaitCancelledError

    def end_calls(self, error: EagleError) -> None:
        """Have every call that is under way raise `error`."""
        for call_id, inbox in list(self._inboxes.items()):
            inbox.put(_Ended(error))
            self._send(call_id, _CANCEL)

    def close(self) -> None:
        self._closed = True
        self._process.kill()
        self._process.wait()

    def _send(self, call_id: int, request: object) -> None:
        data, pipe = pickle.dumps((call_id, request)), cast(IO[bytes], self._process.stdin)
        with self._sending:
            try:
                if not pipe.closed:
                    pipe.write(data)
                    pipe.flush()
            except OSError:
                pass  # the child is dead, which `_receive` explains
            except KeyboardInterrupt:  # half a message would garble all later ones
                self._process.kill()
                raise

    def _receive(self) -> None:
        with self._stderr, cast(IO[bytes], self._process.stdout) as replies:
            for call_id, message in _messages(replies):
                if inbox := self._inboxes.get(call_id):
                    inbox.put(message)
            code = self._process.wait()
            self.death = CancelledError() if self._closed else self._explain(code)
        self.end_calls(self.death)
        with self._sending, suppress(OSError):
            cast(IO[bytes], self._process.stdin).close()

    def _explain(self, code: int) -> ChildDiedError:
        _log.error("%s ended with code %d", self._label, code)
        cause = "it was killed, perhaps because memory ran out"
        if code != -9:
            how = f"exit code {code}" if code >= 0 else str(signal.strsignal(-code)).lower()
            self._stderr.seek(0)
            last_words = self._stderr.read().decode(errors="replace").strip().splitlines()[-1:]
            cause = "; ".join([how, *last_words])
        advice = f" {cure}" if (cure := explain_exit(code, cause)) else ""
        return ChildDiedError(f"{self._label} stopped: {cause.rstrip('.')}.{advice}", code)


class _WaitCancelledError(CancelledError):
    """Not one that the child sent."""


@dataclass(frozen=True)
class Call:
    """As the child gets it. `finish` takes its result, or an EagleError."""

    request: Any
    job: Job
    finish: Callable[[object], None]


def receive_calls() -> SimpleQueue[Call]:
    """The child's end. The process ends when the parent goes, however it went."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if _LOG_FLAG in sys.argv:
        start_logging()
    sys.excepthook = _crash
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever native code prints must stay out of the replies
    # Not sys.stdin, whose lock would abort Python's own shutdown; and on Windows, loading a
    # library can block while a thread waits on standard input.
    requests = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    calls: SimpleQueue[Call] = SimpleQueue()
    cancels: dict[int, threading.Event] = {}

    def reply(call_id: int, message: object) -> None:
        replies.write(pickle.dumps((call_id, message)))
        replies.flush()

    def finish(call_id: int, outcome: object) -> None:
        del cancels[call_id]
        reply(call_id, _Ended(outcome))

    def listen() -> None:
        for call_id, request in _messages(requests):
            if request is not _CANCEL:
                cancels[call_id] = threading.Event()
                job = Job(partial(reply, call_id), cancels[call_id].is_set)
                calls.put(Call(request, job, partial(finish, call_id)))
            elif cancel := cancels.get(call_id):
                cancel.set()
        os._exit(0)

    threading.excepthook = lambda hook: _crash(hook.exc_type, hook.exc_value, hook.exc_traceback)
    threading.Thread(target=listen, daemon=True).start()
    return calls


def serve(handle: Callable[[Any, Job], object]) -> NoReturn:
    """Be a child that takes one call at a time."""
    calls = receive_calls()
    while True:
        call = calls.get()
        call.finish(outcome_of(partial(handle, call.request, call.job)))


def outcome_of(work: Callable[[], object]) -> object:
    """The result, or the failure as an EagleError."""
    try:
        return work()
    except EagleError as error:
        return error
    except BridgeError as error:
        return EagleError(str(error))
    except MemoryError:
        return EagleError("Memory ran out. Close other programs, or choose a smaller model.")


def _crash(kind: type[BaseException], error: BaseException | None, _trace: object) -> NoReturn:
    _log.critical("A child process crashed", exc_info=error)
    print(f"{kind.__name__}: {error}", file=sys.stderr, flush=True)
    os._exit(1)


def _messages(stream: IO[bytes]) -> Iterator[tuple[int, object]]:
    with suppress(EOFError, pickle.UnpicklingError):  # the other end died, perhaps mid-message
        while True:
            yield pickle.load(stream)
