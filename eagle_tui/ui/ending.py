"""Ending the chat in good order when the process is told to end, or its terminal is closed."""

import asyncio
import io
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from textual.app import App

_SIGNALLED = 128  # a shell's exit code for a signal is this plus its number


class _Terminal(io.FileIO):
    """Textual's writer thread would die of a closed terminal, and the app then waits for ever."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


def run(app: App[None]) -> int:
    """Returns the exit code. SIGTERM and SIGHUP do what Quit does."""
    if sys.platform == "win32":  # which ends a process without a signal
        app.run()
        return app.return_code or 0
    received: list[int] = []

    def end(number: int) -> None:
        received.append(number)
        app.exit()

    async def run_until_told() -> None:
        for number in (signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, end, number)
        await app.run_async()

    terminal = io.BufferedWriter(_Terminal(sys.stderr.fileno(), "w", closefd=False))
    sys.__stderr__ = io.TextIOWrapper(terminal, "utf-8", "replace")  # type: ignore[misc]
    asyncio.run(run_until_told())
    return _SIGNALLED + received[0] if received else app.return_code or 0


@contextmanager
def terminal_lent(app: App[Any]) -> Iterator[None]:
    """Meanwhile a hangup ends Eagle at once: Textual cannot take a closed terminal back."""
    with app.suspend():
        if sys.platform == "win32":
            yield
            return
        handler = signal.signal(signal.SIGHUP, signal.SIG_DFL)
        try:
            yield
        finally:
            signal.signal(signal.SIGHUP, handler)
