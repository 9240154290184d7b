"""The real `eagle` on a pseudo-terminal."""

import os
import pty
import select
import subprocess
import sys
import termios
import time
from contextlib import contextmanager, suppress

from tests.support.shell import COMMAND

# As a shell would: the terminal becomes the process's own, so that closing it sends SIGHUP.
_LOGIN = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"


class Terminal:
    def __init__(self, arguments):
        self.master, self.slave = pty.openpty()
        termios.tcsetwinsize(self.slave, (24, 100))
        self.modes = termios.tcgetattr(self.master)
        self.output = b""
        self.process = subprocess.Popen(
            [sys.executable, "-c", _LOGIN, *COMMAND, *map(str, arguments)],
            stdin=self.slave,
            env=os.environ | {"TERM": "xterm-256color"},
        )

    def type(self, text):
        os.write(self.master, text.encode())

    def until(self, condition):
        deadline = time.monotonic() + 90
        while not condition():
            assert time.monotonic() < deadline, self.output[-3000:]
            self._read(0.05)

    def sees(self, text):
        self.until(lambda: text.encode() in self.output)

    def exit_code(self):
        self.until(lambda: self.process.poll() is not None)
        while self._read(0):
            pass
        assert b"Traceback" not in self.output, self.output[-3000:]
        return self.process.returncode

    def hang_up(self):
        for descriptor in (self.master, self.slave):
            os.close(descriptor)
        self.master = None

    def _read(self, seconds):
        if select.select([] if self.master is None else [self.master], [], [], seconds)[0]:
            with suppress(OSError):
                self.output += (more := os.read(self.master, 1 << 16))
                return bool(more)
        return False


@contextmanager
def on_terminal(*arguments):
    terminal = Terminal(arguments)
    try:
        yield terminal
    finally:
        terminal.process.kill()
        terminal.process.wait()
        if terminal.master is not None:
            terminal.hang_up()
