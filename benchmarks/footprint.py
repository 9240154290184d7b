"""The real chat in a terminal: how soon it takes typing, and its peak memory. Linux only.

uv run python benchmarks/footprint.py MODEL [--tools FOLDER_WITH_LLAMA_SERVER]
"""

import os
import pty
import subprocess
import sys
import tempfile
import termios
import time
import tty
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import click
import psutil
from peers import Peers
from ratios import HEADER, report
from speed import QUESTIONS, about, logbook

from eagle_tui.cli.terminal import fetch_with_progress
from eagle_tui.models.reference import parse_reference
from gguf_bridge.host import default_threads

PROBE = "§"
VERDICTS = ("self-rating", "in 10", "no confidence", "not checked")
# It shows the key that it gets, and has no other content.
EMPTY_APP = """
from textual.app import App
class Empty(App):
    shown = ""
    def get_default_screen(self):
        screen = super().get_default_screen()
        screen.render = lambda: self.shown
        return screen
    def on_key(self, event):
        self.shown = event.character or ""
        self.screen.refresh()
Empty().run()
"""


class Terminal:
    def __init__(self, descriptor: int, pid: int) -> None:
        self._descriptor, self.pid = descriptor, pid

    def type(self, text: str) -> None:
        os.write(self._descriptor, text.encode())

    def wait_for(self, *texts: str) -> None:
        seen = b""
        while not any(text.encode() in seen for text in texts):
            seen = seen[-100:] + os.read(self._descriptor, 1 << 16)


@contextmanager
def running(arguments: list[str]) -> Iterator[Terminal]:
    ours, theirs = pty.openpty()
    tty.setraw(theirs)  # or the terminal itself would echo what is typed
    termios.tcsetwinsize(theirs, (24, 80))
    command = [sys.executable, *arguments]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        try:
            yield Terminal(ours, process.pid)
        finally:
            app = psutil.Process(process.pid)
            for each in (*app.children(), app):
                each.kill()
            os.close(ours)


def seconds_to_typing(arguments: list[str]) -> float:
    time.sleep(0.5)  # for the last one's memory to be freed
    started = time.perf_counter()
    with running(arguments) as terminal:
        terminal.wait_for("\x1b[?1049h")  # the full screen
        terminal.type(PROBE)
        terminal.wait_for(PROBE)
        return time.perf_counter() - started


def own_megabytes(pid: int) -> float:
    """Of the process and its children, without the mapped files, which the system can take back."""
    kilobytes = 0
    for each in (pid, *(child.pid for child in psutil.Process(pid).children(recursive=True))):
        with suppress(OSError):
            lines = Path(f"/proc/{each}/status").read_text().splitlines()
            kilobytes += sum(int(line.split()[1]) for line in lines if line.startswith("RssAnon"))
    return kilobytes * 1024 / 1e6


def is_at_work(pid: int) -> bool:
    processes = [app := psutil.Process(pid), *app.children()]
    before = sum(each.cpu_times().user for each in processes)
    time.sleep(1)
    return sum(each.cpu_times().user for each in processes) > before + 0.05


def peak_and_last(pid: int, work: Callable[[], object]) -> tuple[float, float]:
    with ThreadPoolExecutor(1) as thread:
        peak, working = 0.0, thread.submit(work)
        while wait([working], 0.1).not_done:
            peak = max(peak, own_megabytes(pid))
        working.result()
    while is_at_work(pid):
        peak = max(peak, own_megabytes(pid))
    return peak, own_megabytes(pid)


def report_memory(chat: list[str], peers: Peers) -> None:
    document = logbook(peers.model, 0)
    with tempfile.TemporaryDirectory() as folder, running(chat) as terminal:
        (path := Path(folder, document.name)).write_text(document.text)
        terminal.wait_for("window")
        terminal.type(f"\x1b[200~@{path} {QUESTIONS[0]}\x1b[201~")
        terminal.wait_for(QUESTIONS[0][-2:])
        terminal.type("\r")
        ours = peak_and_last(terminal.pid, partial(terminal.wait_for, *VERDICTS))
    with peers.server() as server:
        theirs = peak_and_last(server.pid, partial(server.ask, about(document)))
    for when, own, peer in zip(("at its peak", "afterwards"), ours, theirs, strict=True):
        row = f"Memory with a document, {when} | {own:,.0f} MB | {peer:,.0f} MB, `llama-server`"
        print(f"| {row} | {own - peer:+.0f} MB |", flush=True)


@click.command()
@click.argument("name", metavar="MODEL")
@click.option("--tools", type=Path)
@click.option("--starts", default=10)
def main(name: str, tools: Path | None, starts: int) -> None:
    path = fetch_with_progress(parse_reference(name), offline=False).path
    chat = ["-m", "eagle_tui", "-m", name, "--private"]
    print(HEADER)
    if tools:
        report_memory(chat, Peers(tools, path, default_threads()))
    empty = ["-c", EMPTY_APP]
    pairs = [(seconds_to_typing(chat), seconds_to_typing(empty)) for _ in range(1 + starts)]
    report("Start to a typed letter", "s", pairs[1:], "an empty Textual app", is_cost=True)


if __name__ == "__main__":
    main()
