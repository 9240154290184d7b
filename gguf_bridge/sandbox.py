"""Running a chat template, which is a stranger's program, within bounds of time and memory.

One small process renders every template, so the bounds never fall on the model's process.
"""

import atexit
import pickle
import subprocess
import threading
import time
from contextlib import suppress
from typing import IO, cast

from jinja2 import TemplateError

from gguf_bridge.host import python_command

_SECONDS, _SECONDS_PER_MESSAGE = 3.0, 0.01


class SandboxedTemplate:
    """Rendered as Transformers does.

    Raises Jinja's UndefinedError if it needs values that it was not given, else TemplateError.
    """

    def __init__(self, source: str) -> None:
        self._source = source
        renderer.ask(2 * _SECONDS, source, None)  # compiling works out constant expressions

    def render(self, messages: list[dict[str, str]], **values: object) -> str:
        seconds = _SECONDS + _SECONDS_PER_MESSAGE * len(messages)
        return renderer.ask(seconds, self._source, values | {"messages": messages})


class _Renderer:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> subprocess.Popen[bytes]:
        """Does not wait, so that it can get ready while the weights load."""
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self.stop()
                command, environment = python_command("gguf_bridge.sandbox_worker")
                self._process = subprocess.Popen(
                    command,
                    env=environment,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                )
            return self._process

    def ask(self, seconds: float, source: str, values: dict[str, object] | None) -> str:
        request = pickle.dumps((seconds, source, values))
        with self._lock:
            process, started, reply = self.start(), time.monotonic(), None
            requests, replies = cast(IO[bytes], process.stdin), cast(IO[bytes], process.stdout)
            try:
                with suppress(OSError, EOFError, pickle.UnpicklingError):  # it has ended
                    requests.write(request)
                    requests.flush()
                    reply = pickle.load(replies)
            finally:
                if reply is None:  # or, after an interrupt, the next request would get this reply
                    self.stop()
        if isinstance(reply, str):
            return reply
        if reply is None and time.monotonic() - started >= seconds:
            raise TemplateError(f"it ran for over {seconds:.0f} seconds")
        raise reply or TemplateError("the process that renders it stopped")

    def stop(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            with suppress(OSError), process:  # which closes its pipes, and waits
                process.kill()


renderer = _Renderer()
atexit.register(renderer.stop)
