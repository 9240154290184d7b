"""What a user waits for through `ask`, the server and Python, on small and large invented inputs.

uv run python benchmarks/waits.py MODEL
"""

import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
import httpx2
from speed import CHORES, NAMES

from eagle_tui.api import Model
from eagle_tui.cli.terminal import fetch_with_progress
from eagle_tui.models.reference import parse_reference
from eagle_tui.system.paths import home

EAGLE = [sys.executable, "-m", "eagle_tui"]
QUESTION, ABOUT_JOBS = "What is the capital of Peru?", "Who did job 7?"


@contextmanager
def row(name: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    print(f"| {name} | {time.perf_counter() - started:.1f} |", flush=True)


def command(name: str, *arguments: object) -> None:
    with row(name):
        subprocess.run([*EAGLE, *map(str, arguments)], capture_output=True, check=True)


def write_jobs(path: Path, lines: int) -> Path:
    draw = random.Random(path.name)
    jobs = (f"Job {n}: {draw.choice(NAMES)} {draw.choice(CHORES)}.\n" for n in range(lines))
    path.write_text("".join(jobs))
    return path


def through_commands(model: str, folder: Path, small: Path, large: Path) -> None:
    ask = ("ask", "-m", model, "--max-tokens", 32, "--seed", 0)
    command("`eagle --help`", "--help")
    command("`ask`, with loading", *ask, QUESTION)
    command("`ask -f`, with a file of 1 kB", *ask, "-f", small, ABOUT_JOBS)
    command("`ask -f`, with a file of 900 kB", *ask, "-f", large, ABOUT_JOBS)
    for count in (2, 20):
        pairs = ({"question": f"What is {n} times 7?", "answer": f"{7 * n}"} for n in range(count))
        (path := folder / "pairs.jsonl").write_text("\n".join(map(json.dumps, pairs)))
        command(f"`score`, a file of {count} answers", "score", path, "-m", model)
    for count in (5, 500):
        (notes := folder / f"notes-{count}").mkdir()
        for number in range(count):
            write_jobs(notes / f"{number}.txt", 10)
        command(f"`library add`, {count} files", "library", "add", notes)
        command("`library search` after that", "library", "search", "painted shed")
    command("`ask`, looking up there", *ask, "--look-up", "always", ABOUT_JOBS)


def through_python(model: str, large: Path) -> None:
    with row("Python: loading"):
        loaded = Model(model)
    with loaded:
        with row("Python: a question"):
            loaded.ask(QUESTION, max_tokens=32, seed=0, look_up="never")
        with row("Python: with the file of 900 kB"):
            loaded.ask(ABOUT_JOBS, files=[large], max_tokens=32, seed=0)


def through_server(model: str) -> None:
    serve = [*EAGLE, "serve", "-m", model, "--port", "0"]
    with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr is not None
            with row("The server: starting, and a first question"):
                url = next(m[0] for line in server.stderr if (m := re.search(r"http\S+", line)))
                post(url, "Hello")
            with row("The server: a question"):
                post(url, QUESTION)
        finally:
            server.terminate()


def post(url: str, question: str) -> None:
    body = {"messages": [{"role": "user", "content": question}], "max_tokens": 32, "seed": 0}
    route = f"{url}/chat/completions"
    httpx2.post(route, json=body, timeout=None, trust_env=False).raise_for_status()


@contextmanager
def own_home() -> Iterator[Path]:
    """Eagle's folder is a new one, with the user's models. Yields a folder for other files."""
    with tempfile.TemporaryDirectory() as temporary:
        usual, own = home(), Path(temporary, "home")
        own.mkdir()
        (own / "models").symlink_to(usual / "models")
        if (usual / "behaviours").exists():
            shutil.copytree(usual / "behaviours", own / "behaviours")
        os.environ["EAGLE_HOME"] = str(own)
        yield Path(temporary)


@click.command()
@click.argument("name", metavar="MODEL")
def main(name: str) -> None:
    fetch_with_progress(parse_reference(name), offline=False)
    print("| Waiting for | Seconds |\n|---|---|")
    with own_home() as folder:
        small, large = write_jobs(folder / "a.txt", 32), write_jobs(folder / "b.txt", 26_000)
        through_commands(name, folder, small, large)
        through_python(name, large)
        through_server(name)


if __name__ == "__main__":
    main()
