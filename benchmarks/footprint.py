"""The real chat in a terminal: how soon it takes typing, and its peak memory. Linux only.

uv run python benchmarks/footprint.py MODEL [--tools FOLDER_WITH_LLAMA_SERVER]
"""

import os
import pty
import subprocess
import sys
import termios
import time
import tty
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
import psutil
from peers import Peers
from ratios import HEADER, report
from speed import request, words

from eagle_tui.cli.terminal import fetch_with_progress
from eagle_tui.models.reference import parse_reference
from gguf_bridge.host import default_threads

PROBE = "§"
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


def peak_megabytes(pid: int) -> float:
    """The sum of each process's own peak, with shared libraries counted in each."""
    pids = [pid, *(child.pid for child in psutil.Process(pid).children(recursive=True))]
    lines = (line for p in pids for line in Path(f"/proc/{p}/status").read_text().splitlines())
    return sum(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) * 1024 / 1e6


def memory(chat: list[str], peers: Peers, seed: int) -> tuple[float, float]:
    question = f"{words(600, seed)}. Which word came first?"
    with running([*chat, "--max-tokens", "16"]) as terminal:
        terminal.wait_for("window")
        terminal.type(f"\x1b[200~{question}\x1b[201~")
        terminal.wait_for("first?")
        terminal.type("\r")
        terminal.wait_for("self-rating", "in 10", "no confidence")
        ours = peak_megabytes(terminal.pid)
    with peers.server() as server:
        server.ask(request(question, 16))
        return ours, peak_megabytes(server.pid)


@click.command()
@click.argument("name", metavar="MODEL")
@click.option("--tools", type=Path)
def main(name: str, tools: Path | None) -> None:
    path = fetch_with_progress(parse_reference(name), offline=False).path
    chat = ["-m", "eagle_tui", "-m", name, "--private"]
    print(HEADER)
    pairs = [(seconds_to_typing(chat), seconds_to_typing(["-c", EMPTY_APP])) for _ in range(31)]
    report("Start to a typed letter", "s", pairs[1:], "an empty Textual app")
    if tools:
        pairs = [memory(chat, Peers(tools, path, default_threads()), seed) for seed in range(2)]
        report("Peak memory", "MB", pairs, "`llama-server`")


if __name__ == "__main__":
    main()
