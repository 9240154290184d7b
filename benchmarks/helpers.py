"""The helpers' distance from transformers, their time and their memory. They must be on disk.

uv run python benchmarks/helpers.py
"""

import json
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import psutil

from eagle_tui.helpers.client import helpers
from eagle_tui.system.jobs import Job
from eagle_tui.text import format_size

_REFERENCE = Path(__file__).parents[1] / "tests/helpers/reference.json"
_REPEATS = 20


def _measure(name: str, work: Callable[[], object]) -> None:
    def spent() -> float:
        own = psutil.Process()
        return sum(sum(each.cpu_times()[:2]) for each in (own, *own.children()))

    before = spent()
    work()
    loaded, started = spent(), time.perf_counter()
    for _ in range(_REPEATS):
        work()
    wall, processor = (time.perf_counter() - started) / _REPEATS, (spent() - loaded) / _REPEATS
    memory = format_size(psutil.Process().children()[0].memory_info().rss)
    print(
        f"{name}: {processor * 1000:.0f} ms of processor time ({wall * 1000:.0f} ms on the clock), "
        f"{loaded - before:.2f} s the first time; the process then holds {memory}"
    )


def main() -> None:
    if (models := helpers()) is None:
        raise SystemExit("Run `eagle models pull helpers` first.")
    reference, job = json.loads(_REFERENCE.read_text()), Job()
    pairs = reference["pairs"]
    question, passage = pairs[0]
    print(f"One passage of {len(passage.split())} words")
    _measure("Embedder", lambda: models.embed([passage], job))
    _measure("Reranker", lambda: models.rerank(question, [passage], job))
    _measure("Second reader", lambda: models.read(question, passage, job))

    print(f"The largest difference from transformers {reference['transformers']}")
    rows = models.embed(reference["texts"], job)
    print(f"Embedder: {np.abs(rows - reference['embeddings']).max():.4f}")
    scores = np.array([models.rerank(asked, [text], job)[0] for asked, text in pairs])
    print(f"Reranker: {np.abs(scores - reference['scores']).max():.3f}")
    gaps = []
    for (asked, text), expected in zip(pairs, reference["readings"], strict=True):
        logits = models.read(asked, text, job)
        gaps += [*(logits.start - expected["start"]), *(logits.end - expected["end"])]
        gaps.append(logits.no_answer - expected["no_answer"])
    print(f"Second reader: {np.abs(gaps).max():.2f}")


if __name__ == "__main__":
    main()
