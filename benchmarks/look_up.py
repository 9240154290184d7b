"""The library on Natural Questions, and its speed.

uv run python benchmarks/look_up.py write nq_passages.jsonl OUT
uv run python benchmarks/look_up.py recall OUT/tuning.jsonl triviaqa_fit.jsonl
uv run python benchmarks/look_up.py subjects FILE...
uv run python benchmarks/look_up.py speed nq_passages.jsonl MODEL
"""

import json
import os
import re
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path
from random import Random
from statistics import median

import click
import numpy as np
import psutil

from eagle_tui.api import Model
from eagle_tui.library.passages import Section, passages_of
from eagle_tui.library.retrieval import has_subject
from eagle_tui.library.store import Library
from eagle_tui.questions.grading import is_correct
from eagle_tui.questions.question_files import read_questions
from eagle_tui.system.jobs import Job

TUNING_QUESTIONS = 1000
PASSAGES_IN_A_FILE = 100


def rows_of(path: Path) -> list[dict[str, str]]:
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
@click.argument("files", type=Path, nargs=-1)
def recall(files: tuple[Path, ...]) -> None:
    """How often the passages that are found hold the answer, by the strength of the match."""
    library = Library()
    for file in files:
        rows = []
        for question in read_questions([file])[:TUNING_QUESTIONS]:
            matches = library.search(question.question, 3, Job())
            holds = [is_correct(question, match.source.text) for match in matches]
            strength = matches[0].strength if matches else 0
            rows.append((strength, *(any(holds[:count]) for count in (1, 2, 3))))
        table = np.array(rows)
        print(f"{file.name}: in the first 1, 2, 3: {table[:, 1:].mean(0).round(3)}")
        for tenth in range(10):
            part = table[np.minimum(table[:, 0] * 10 // 1, 9) == tenth]
            if len(part):
                print(f"  from 0.{tenth}: {len(part)} questions, {part[:, 1:].mean(0).round(2)}")


@main.command()
@click.argument("files", type=Path, nargs=-1)
def subjects(files: tuple[Path, ...]) -> None:
    """The questions that would be taken for a remark, and so not be searched."""
    asked = [each.question for each in read_questions(list(files))]
    missed = [each for each in asked if not has_subject(each)]
    print(f"{len(missed)} of {len(asked):,}", *missed, sep="\n")


@main.command()
@click.argument("data", type=Path)
@click.argument("model")
def speed(data: Path, model: str) -> None:
    """On passages that are made of the data's sentences, drawn at random."""
    with Model(model) as loaded:
        times = [time.perf_counter() for _ in loaded.stream("Tell me a story.", max_tokens=40)]
    token = float(np.median(np.diff(times)))
    rows, random = rows_of(data), Random(0)
    sentences = [each for row in rows for each in row["passage"].split(". ")]
    for count in (100_000, 1_000_000):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            os.environ["EAGLE_HOME"] = str(folder / "home")
            (folder / "files").mkdir()
            for number in range(count // PASSAGES_IN_A_FILE):
                texts = (
                    ". ".join(random.choices(sentences, k=9)) for _ in range(PASSAGES_IN_A_FILE)
                )
                text = "\n\n".join(each[:600].ljust(600, ".") for each in texts)
                (folder / "files" / f"{number}.txt").write_text(text, "utf-8")
            _time_one_size(folder, [row["question"] for row in rows[:100]], token, count == 100_000)


def _time_one_size(folder: Path, questions: list[str], token: float, with_bare: bool) -> None:
    library, process, peak = Library(), psutil.Process(), 0
    before = process.memory_info().rss

    def watch(_event: object) -> None:
        nonlocal peak
        peak = max(peak, process.memory_info().rss - before)

    started = time.perf_counter()
    library.add([folder / "files"], Job(watch))
    indexing, searches = time.perf_counter() - started, []
    for question in questions:
        started = time.perf_counter()
        library.search(question, 2, Job())
        searches.append((time.perf_counter() - started) / token)
    print(
        f"{library.places()[0].passages:,} passages: indexed in {indexing:.1f} s, with "
        f"{peak / 1e6:.0f} MB more memory; a search takes {median(searches):.2f} of a token's "
        f"time, and at most {max(searches):.2f}"
    )
    if with_bare:
        sections = (Section(path.read_text("utf-8")) for path in (folder / "files").iterdir())
        texts = [(passage.text,) for passage in passages_of(sections)]
        started = time.perf_counter()
        with closing(sqlite3.connect(folder / "bare")) as connection, connection:
            connection.execute("CREATE VIRTUAL TABLE bare USING fts5 (text)")
            connection.executemany("INSERT INTO bare VALUES (?)", texts)
        print(f"  {indexing / (time.perf_counter() - started):.2f} times a bare FTS5 insert")


if __name__ == "__main__":
    main()
