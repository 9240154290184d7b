"""How indexing, the index and a search grow with ten times the text, in the processor's seconds.

uv run python benchmarks/library_growth.py
"""

import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from random import Random

from eagle_tui.library.store import Library
from eagle_tui.system.jobs import Job

RANDOM = Random(0)
WORDS = ["".join(RANDOM.choices("etaoinshrdlu", k=RANDOM.randint(2, 9))) for _ in range(20_000)]
CHINESE = [chr(0x4E00 + number) for number in range(3000)]


def prose(words: int) -> str:
    return " ".join(RANDOM.choices(WORDS, k=words))


SHAPES: dict[str, Callable[[int], dict[str, str]]] = {
    "One text": lambda n: {"a.txt": prose(150_000 * n)},
    "Small files": lambda n: {f"{k}.txt": prose(100) for k in range(900 * n)},
    "Chinese": lambda n: {"a.txt": "".join(RANDOM.choices(CHINESE, k=100_000 * n))},
    "One long heading": lambda n: {"a.md": f"# {prose(8000 * n)}\n{prose(8000 * n)}"},
    "HTML of headings": lambda n: {
        "a.html": "".join(f"<h2>{prose(2)}</h2><p>{prose(10)}</p>" for _ in range(2000 * n))
    },
}


def seconds() -> float:
    """With those of the readers that have ended."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def measured(files: dict[str, str]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["EAGLE_HOME"] = f"{folder}/home"
        size = sum(Path(folder, name).write_bytes(text.encode()) for name, text in files.items())
        started = seconds()
        Library().add([Path(folder)], Job())
        indexed = seconds()
        for _ in range(10):
            Library().search(prose(5), 2, Job())
        index = Path(folder, "home/library.sqlite3").stat().st_size
    return (
        f"{size / 1e6:.2f} MB in {len(files):,} files: {indexed - started:.1f} s, an index of "
        f"{index / size:.1f} times that, and {(seconds() - indexed) * 100:.0f} ms for a search"
    )


if __name__ == "__main__":
    for shape, files_of in SHAPES.items():
        print(shape, *(measured(files_of(times)) for times in (1, 10)), sep="\n  ", flush=True)
