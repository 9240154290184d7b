"""When the library is answered from, and how soon.

uv run python benchmarks/look_up.py write nq_passages.jsonl OUT
uv run python benchmarks/look_up.py bearing OUT triviaqa_fit.jsonl
uv run python benchmarks/look_up.py asking
uv run python benchmarks/look_up.py unrelated
uv run python benchmarks/look_up.py first-word nq_passages.jsonl MODEL RELEASE_CHECKOUT
"""

import csv
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from random import Random
from statistics import median
from typing import Any

import click
import httpx2
import numpy as np
from household import use_library
from sklearn.linear_model import LogisticRegression

from eagle_tui.answering.from_files import is_a_sum
from eagle_tui.claims.asking import asks_for_a_detail
from eagle_tui.library.retrieval import BEARING, bearing_signals, has_subject, is_unrelated
from eagle_tui.library.selection import MOST_READ
from eagle_tui.library.store import Library
from eagle_tui.messages import from_user
from eagle_tui.system.jobs import Job
from eagle_tui.system.paths import home

DATA = Path(__file__).parent / "data"
HOUSEHOLDS = sorted(each.parent for each in DATA.glob("households/*/questions.jsonl"))
TUNING_QUESTIONS = 1000
SEARCHED, TIMED, TIMED_AMONG = 130, 10, 200


def rows_of(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


@click.group()
def main() -> None:
    pass


@main.command()
@click.argument("data", type=Path)
@click.argument("out", type=Path)
def write(data: Path, out: Path) -> None:
    """A file for each passage; and the questions without them, in two parts."""
    rows = rows_of(data)
    (out / "documents").mkdir(parents=True)
    for number, row in enumerate(rows):
        name = re.sub(r"[^\w ]", "", row["title"])[:60].strip()
        text = f"# {row['title']}\n\n{row['passage']}\n"
        (out / "documents" / f"{name} ({number}).md").write_text(text, "utf-8")
    Random(0).shuffle(rows)
    lines = [json.dumps({key: row[key] for key in ("id", "question", "answers")}) for row in rows]
    (out / "tuning.jsonl").write_text("\n".join(lines[:TUNING_QUESTIONS]), "utf-8")
    (out / "test.jsonl").write_text("\n".join(lines[TUNING_QUESTIONS:]), "utf-8")


@main.command()
@click.argument("written", type=Path)
@click.argument("trivia", type=Path)
def bearing(written: Path, trivia: Path) -> None:
    """Fit the weights. Trivia stands for questions that the library was not made for."""
    sets = [(each / "files", each / "questions.jsonl", "") for each in HOUSEHOLDS]
    sets += [(written / "documents", written / "tuning.jsonl", "wikipedia")]
    sets += [(written / "documents", trivia, "general")]
    names, inputs, types = list(BEARING)[1:], [], []
    for folder, questions, name in sets:
        use_library(folder, written / folder.parent.name)
        Random(0).shuffle(rows := rows_of(questions))
        for row in rows[:SEARCHED]:
            if found := Library().search(row["question"], MOST_READ, Job()):
                signals = bearing_signals(row["question"], found)
                inputs.append([signals[each] for each in names])
                types.append(name or row["type"])
    fit = LogisticRegression(C=10, max_iter=1000).fit(inputs, np.array(types) != "general")
    print(dict(zip(BEARING, np.r_[fit.intercept_, fit.coef_[0]].round(2).tolist(), strict=True)))


@main.command()
def asking() -> None:
    """How often the word lists take a prompt for one about a detail."""
    own = [row for each in HOUSEHOLDS for row in rows_of(each / "questions.jsonl")]
    asked = [row["question"] for row in own if row["type"] != "general"]
    kept = [each for each in asked if asks_for_a_detail(each) and has_subject(each)]
    sums = sum(is_a_sum(from_user(each)) for each in asked)
    print(f"households: {len(kept)} of {len(asked)}; {sums} are taken for sums")
    with (DATA / "chat_prompts.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    details = Counter(row["kind"] for row in rows if asks_for_a_detail(row["prompt"]))
    for kind, count in Counter(row["kind"] for row in rows).items():
        print(f"{kind}: {details[kind]} of {count}")


@main.command()
def unrelated() -> None:
    """How often every passage is taken for unrelated, by whether a file has the answer."""
    counts = Counter[tuple[str, bool]]()
    with (DATA / "chat_prompts.tsv").open(encoding="utf-8") as file:
        prompts = [row["prompt"] for row in csv.DictReader(file, delimiter="\t")]
    others = [("other", each) for each in prompts if not asks_for_a_detail(each)]
    with tempfile.TemporaryDirectory() as folder:
        for number, household in enumerate(HOUSEHOLDS):
            use_library(household / "files", Path(folder, household.name))
            rows = rows_of(household / "questions.jsonl")
            asked = [("answered", row["question"]) for row in rows if row.get("files")]
            for kind, text in asked + others[number :: len(HOUSEHOLDS)]:
                counts[kind, all(map(is_unrelated, Library().search(text, MOST_READ, Job())))] += 1
    for kind in ("answered", "other"):
        print(f"{kind}: {counts[kind, True]} of {counts[kind, True] + counts[kind, False]}")


@main.command("first-word")
@click.argument("data", type=Path)
@click.argument("model", type=Path)
@click.argument("release", type=Path)
def first_word(data: Path, model: Path, release: Path) -> None:
    """From each one's server, on the questions that both answer from the same file."""
    rows, ratios = rows_of(data)[:TIMED_AMONG], list[tuple[float, float]]()
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        (documents := Path(name) / "documents").mkdir()
        for number, row in enumerate(rows):
            (documents / f"{number}.md").write_text(
                f"# {row['title']}\n\n{row['passage']}", "utf-8"
            )
        checkouts = enumerate((release, Path(__file__).parents[1]))
        clients = [stack.enter_context(_serving(c, model, documents, n)) for n, c in checkouts]
        for row in rows:
            (old, its), (new, ours) = (_first_word(each, row["question"]) for each in clients)
            ratios += [(old, new)] * bool(its and its == ours and row is not rows[0])
            if len(ratios) == TIMED:
                break
    before, now = map(median, zip(*ratios, strict=True))
    shares = sorted(new / old for old, new in ratios)
    print(f"{now:.2f} s against {before:.2f} s: {median(shares):.2f}", np.round(shares, 2))


@contextmanager
def _serving(checkout: Path, model: Path, documents: Path, number: int) -> Iterator[httpx2.Client]:
    (own := documents.with_name(f"home-{number}")).mkdir()
    (own / "models").symlink_to(home() / "models")
    environment = os.environ | {"EAGLE_HOME": str(own), "PYTHONPATH": str(checkout)}
    eagle = [sys.executable, "-P", "-m", "eagle_tui"]
    subprocess.run([*eagle, "library", "add", str(documents)], env=environment, check=True)
    command = [*eagle, "serve", "-m", str(model), "--port", "0", "--look-up", "unsure"]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr is not None
            (url,) = re.findall(r"http://\S+", server.stderr.readline())
            with httpx2.Client(base_url=url, timeout=300, trust_env=False) as client:
                yield client
        finally:
            server.terminate()


def _first_word(client: httpx2.Client, question: str) -> tuple[float, str]:
    """Also the first source's file."""
    body = {"messages": [{"role": "user", "content": question}], "stream": True, "temperature": 0}
    started, first, path = time.perf_counter(), 0.0, ""
    with client.stream("POST", "/chat/completions", json=body | {"max_tokens": 100}) as reply:
        for line in (each for each in reply.iter_lines() if each.startswith("data: {")):
            (choice,) = json.loads(line.removeprefix("data: "))["choices"]
            if choice["delta"].get("content") and not first:
                first = time.perf_counter() - started
            path = next((each["path"] for each in choice.get("sources", ())), path)
    return first, path


if __name__ == "__main__":
    main()
