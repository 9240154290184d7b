"""The real chat, in a pseudo-terminal."""

import os
import re
import select
import subprocess
import time
from contextlib import contextmanager

import pytest

from tests.support.shell import COMMAND

_ESCAPE = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\))")
_PATIENCE_SECONDS = 120


class Terminal:
    def __init__(self, descriptor, process):
        self._descriptor, self._process, self._output = descriptor, process, b""

    @property
    def drawn(self):
        """All the text since the last key, without colours and the wrapping of lines."""
        return " ".join(_ESCAPE.sub("", self._output.decode(errors="replace")).split())

    def press(self, keys):
        self._output = b""
        os.write(self._descriptor, keys.encode())

    def until(self, condition):
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not condition():
            assert time.monotonic() < deadline, self.drawn[-4000:]
            assert self._process.poll() is None or condition(), self.drawn[-4000:]
            while select.select([self._descriptor], [], [], 0.1)[0]:
                self._output += os.read(self._descriptor, 1 << 20)
                if not select.select([self._descriptor], [], [], 0)[0]:
                    break

    def sees(self, *texts):
        self.until(lambda: all(text in self.drawn for text in texts))

    def quit(self):
        self.press("\x11")  # Ctrl+Q
        self.until(lambda: self._process.poll() is not None)
        assert self._process.returncode == 0, self.drawn


@contextmanager
def chatting(*flags):
    termios = pytest.importorskip("termios")
    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (120, 140))
    environment = os.environ | {"TERM": "xterm-256color", "LINES": "120", "COLUMNS": "140"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    command = [*COMMAND, *map(str, flags)]
    with subprocess.Popen(command, env=environment, start_new_session=True, **streams) as process:
        try:
            yield Terminal(ours, process)
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)
