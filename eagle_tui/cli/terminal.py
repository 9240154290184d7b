"""Messages, progress and Ctrl-C, for the commands that are not the chat."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

from eagle_tui.models.pull import DownloadProgress, ensure_model
from eagle_tui.models.reference import Reference
from eagle_tui.models.store import ModelFile, on_disk
from eagle_tui.system.jobs import Job
from eagle_tui.text import printable

EXIT_FAILURE = 1
EXIT_MISUSE = 2
EXIT_NOT_CONFIDENT = 3
EXIT_INTERRUPTED = 130
_EXIT_SIGNALLED = 128  # plus the signal's number, as a shell reports it


def say(text: str, end: str = "\n") -> None:
    """Write to stderr, which carries everything but results."""
    print(printable(text), end=end, file=sys.stderr, flush=True)


def show(text: str, end: str = "\n") -> None:
    """Write a result to stdout."""
    print(printable(text), end=end, flush=True)


@contextmanager
def ctrl_c_cancels() -> Iterator[Callable[[], bool]]:
    """Yield a flag that Ctrl-C sets. A second Ctrl-C interrupts as usual."""
    pressed = threading.Event()

    def on_interrupt(_signal: int, _frame: object) -> None:
        pressed.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    previous = signal.signal(signal.SIGINT, on_interrupt)
    try:
        yield pressed.is_set
    finally:
        signal.signal(signal.SIGINT, previous)


@contextmanager
def exit_on_signals() -> Iterator[None]:
    """SIGTERM and SIGHUP leave through every `finally`, unless they are ignored, as by nohup."""
    known = [signal.Signals[name] for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    numbers = [number for number in known if signal.getsignal(number) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, lambda received, _frame: sys.exit(_EXIT_SIGNALLED + received))
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def fetch_with_progress(reference: Reference, *, offline: bool) -> ModelFile:
    if model := on_disk(reference):
        return model
    with download_progress(reference.name) as job:
        return ensure_model(reference, job, offline=offline)


@contextmanager
def download_progress(name: str) -> Iterator[Job]:
    """A job that draws a bar on a terminal, and prints a line for each stage elsewhere."""
    console = Console(stderr=True)
    label = bars.TextColumn("{task.description}", markup=False)
    amount = bars.TextColumn("{task.fields[amount]}", markup=False)
    columns = (label, bars.BarColumn(), amount, bars.TimeRemainingColumn())
    stages: dict[str, bars.TaskID] = {}

    with bars.Progress(*columns, console=console, disable=not console.is_terminal) as display:

        def on_progress(progress: DownloadProgress) -> None:
            if progress.stage not in stages:
                description = printable(f"{progress.stage} {name}")
                stages[progress.stage] = display.add_task(description, amount="")
                if display.disable:
                    say(description)
            display.update(
                stages[progress.stage],
                completed=progress.done,
                total=progress.total,
                amount=progress.amount,
            )

        yield Job(on_progress)
