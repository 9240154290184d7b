"""How often the library's search finds the answer, and what it costs. It needs the helpers.

uv run python benchmarks/search.py recall benchmarks/data/households/*/
uv run python benchmarks/search.py fit benchmarks/data/households/*/
uv run python benchmarks/search.py dates benchmarks/data/households/*/
uv run python benchmarks/search.py wikipedia nq_passages.jsonl
uv run python benchmarks/search.py speed nq_passages.jsonl
"""

import json
import os
import re
import tempfile
import time
import tracemalloc
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from random import Random
from statistics import median
from typing import Any
from unittest import mock

import click
import numpy as np
import psutil
from scipy.optimize import minimize

from eagle_tui.helpers.client import helpers
from eagle_tui.library import ranking
from eagle_tui.library.dates import document_date
from eagle_tui.library.figures import figure_asked
from eagle_tui.library.formats import UNTITLED
from eagle_tui.library.hits import checked_hits
from eagle_tui.library.reading import DocumentReader, standing_alone
from eagle_tui.library.schema import library_database
from eagle_tui.library.store import Library
from eagle_tui.library.vectors import embed_some
from eagle_tui.messages import Source
from eagle_tui.models.reference import models_folder
from eagle_tui.system.jobs import Job

Row = dict[str, Any]
# A question's hits, each with whether it holds the answer.
Judged = list[tuple[ranking.Hit, bool]]

MODELS = models_folder().resolve()
RIDGE = 0.01
PASSAGES_IN_A_FILE, REALLY_EMBEDDED = 100, 300


def rows_of(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


@contextmanager
def new_home() -> Iterator[Path]:
    """A folder to work in. Eagle's own is in it, and has no models until `link_helpers`."""
    with tempfile.TemporaryDirectory() as name, mock.patch.dict(os.environ):
        os.environ["EAGLE_HOME"] = f"{name}/home"
        Path(name, "home").mkdir()
        yield Path(name)


def link_helpers() -> None:
    models_folder().symlink_to(MODELS)
    if not helpers():
        raise click.ClickException("Run `eagle models pull helpers` first.")


def holds(question: Row, source: Source) -> bool:
    """It is from a right file, and has an answer as whole words."""
    text = " ".join(source.text.split())
    return source.path.endswith(tuple(question["files"])) and any(
        re.search(rf"(?<!\w){re.escape(answer)}(?!\w)", text, re.I)
        for answer in question["answers"]
    )


def answerable(household: Path) -> list[Row]:
    return [
        row for row in rows_of(household / "questions.jsonl") if row.get("files") and row["answers"]
    ]


def shares(verdicts: Sequence[Sequence[bool]]) -> str:
    counts = [sum(any(each[:first]) for each in verdicts) for first in (1, 2, 3)]
    shown = ", ".join(f"{count} ({count / len(verdicts):.0%})" for count in counts)
    return f"of {len(verdicts)}, in the first 1, 2, 3: {shown}"


def report_recall(libraries: Sequence[tuple[Path, list[Row]]]) -> None:
    verdicts = defaultdict[tuple[str, str], list[list[bool]]](list)
    for files, questions in libraries:
        with new_home():
            for way in ("words alone", "with the helpers"):
                if way != "words alone":
                    link_helpers()
                Library().add([files], Job())
                for question in questions:
                    matches = Library().search(question["question"], 3, Job())
                    for group in {"all", question.get("type", "all")}:
                        verdicts[way, group].append([holds(question, m.source) for m in matches])
    for (way, group), each in sorted(verdicts.items()):
        print(f"{way}, {group}: {shares(each)}")


@click.group()
def main() -> None:
    pass


@main.command()
@click.argument("households", type=Path, nargs=-1, required=True)
def recall(households: tuple[Path, ...]) -> None:
    """Each household is a folder with `files` and `questions.jsonl`."""
    report_recall([(each / "files", answerable(each)) for each in households])


@main.command()
@click.argument("data", type=Path)
@click.option("--articles", default=400)
@click.option("--questions", default=80)
def wikipedia(data: Path, articles: int, questions: int) -> None:
    """Natural Questions, on the last articles of the file."""
    rows = rows_of(data)[-articles:]
    with tempfile.TemporaryDirectory() as folder:
        for number, row in enumerate(rows):
            text = f"# {row['title']}\n\n{row['passage']}\n"
            Path(folder, f"{number}.md").write_text(text, "utf-8")
        asked = [row | {"files": [".md"]} for row in Random(0).sample(rows, questions)]
        report_recall([(Path(folder), asked)])


@main.command()
@click.argument("households", type=Path, nargs=-1, required=True)
def dates(households: tuple[Path, ...]) -> None:
    """The date that is read from each document's opening, to compare with the file."""
    with DocumentReader(Job()) as reader:
        for path in sorted(path for each in households for path in each.glob("files/**/*.*")):
            if path.suffix not in UNTITLED:
                passages = standing_alone(reader.read(path).sections, path.name)
                print(document_date(each.text for each in passages) or "none", path)


def judged_hits(household: Path) -> list[tuple[Judged, Judged]]:
    """For each question, all that words and meaning gather, and those that were reranked."""
    result = []
    with new_home():
        link_helpers()
        Library().add([household / "files"], Job())
        for question in answerable(household):
            ranker = ranking.Ranker(question["question"], Job())
            with library_database().reading() as connection:
                sources, _ = checked_hits(connection, ranker, 0)
            right = {hit.row for hit, source in sources.items() if holds(question, source)}
            stages = list(sources), ranker.ranked(list(sources), ranking.RERANKED)
            gathered, reranked = ([(hit, hit.row in right) for hit in hits] for hits in stages)
            result.append((gathered, reranked))
    return result


def signs_of(hits: Judged, signs: Sequence[str]) -> Any:
    table = [[float(getattr(hit, sign) or 0) for sign in signs] for hit, _ in hits]
    return np.reshape(table, (-1, len(signs)))


def fitted(questions: Sequence[Judged], signs: Sequence[str]) -> Any:
    """The weights by which a softmax over each question's hits puts most on the right ones."""
    questions = [hits for hits in questions if any(right for _, right in hits)]
    table = np.concatenate([signs_of(hits, signs) for hits in questions])
    is_right = np.array([right for hits in questions for _, right in hits])
    owner = np.repeat(range(len(questions)), list(map(len, questions)))

    def loss(weights: Any) -> float:
        scores = table @ weights
        odds = np.exp(scores - scores.max()) + 1e-300
        chances = np.bincount(owner, odds * is_right) / np.bincount(owner, odds)
        return float(RIDGE * np.sum((weights * table.std(0)) ** 2) - np.log(chances).mean())

    return minimize(loss, np.zeros(len(signs))).x


@main.command()
@click.argument("households", type=Path, nargs=-1, required=True)
def fit(households: tuple[Path, ...]) -> None:
    """The weights for ranking.py; and recall on each household by the weights of the others."""
    judged = [judged_hits(each) for each in households]
    stages = {
        "BY_WORDS": [[[x for x in hits if x[0].bm25] for hits, _ in each] for each in judged],
        "BY_MEANING": [[hits for hits, _ in each] for each in judged],
        "BY_RERANKER": [[hits for _, hits in each] for each in judged],
    }
    for name, groups in stages.items():
        signs, verdicts = list(getattr(ranking, name)), []
        for group in groups:
            weights = fitted([q for other in groups if other is not group for q in other], signs)
            for hits in group:
                verdicts.append([hits[i][1] for i in np.argsort(-signs_of(hits, signs) @ weights)])
        weights = fitted([question for group in groups for question in group], signs)
        print(name, dict(zip(signs, weights.round(2).tolist(), strict=True)))
        print(f"  held out: {shares(verdicts)}")
    questions = (question for each in households for question in answerable(each))
    gathered = (hits for each in judged for hits, _ in each)
    having = [
        any(hit.has_figure for hit, right in hits if right)
        for question, hits in zip(questions, gathered, strict=True)
        if figure_asked(question["question"]) and any(right for _, right in hits)
    ]
    print(f"{len(having)} seem to ask for a figure, and {having.count(False)} have none such")


@main.command()
@click.argument("data", type=Path)
@click.argument("sizes", type=int, nargs=-1)
def speed(data: Path, sizes: tuple[int, ...]) -> None:
    """On passages of the data's sentences, drawn at random. Only a few are really embedded.

    The others get copies of those vectors, which cost a search the same.
    """
    rows, random = rows_of(data), Random(0)
    sentences = [each for row in rows for each in " ".join(row["passage"].split()).split(". ")]
    for size in sizes or (100_000, 1_000_000):
        with new_home() as folder:
            (folder / "files").mkdir()
            for number in range(size // PASSAGES_IN_A_FILE):
                texts = (
                    ". ".join(random.choices(sentences, k=9)) for _ in range(PASSAGES_IN_A_FILE)
                )
                text = "\n\n".join(each[:490].ljust(490, ".") for each in texts)
                (folder / "files" / f"{number}.txt").write_text(text, "utf-8")
            Library().add([folder / "files"], Job())
            link_helpers()
            _fill_vectors()
            _time_searches([row["question"] for row in rows[:20]])


def _fill_vectors() -> None:
    database, models, done = library_database(hurried=True), helpers(), 0
    assert models
    models.embed(["Load the model."], Job())
    started = _seconds()
    while done < REALLY_EMBEDDED:
        done += embed_some(database, models, Job())
    print(f"Embedding takes {(_seconds() - started) / done * 1000:.0f} ms for a passage")
    with database.writing() as connection:
        real = [vector for (vector,) in connection.execute("SELECT vector FROM vectors")]
        (size,) = connection.execute("SELECT sum(passages) FROM files").fetchone()
        copies = ((row, real[row % len(real)]) for row in range(1, size + 1))
        connection.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", copies)
        connection.execute("UPDATE files SET embedded = passages")


def _time_searches(questions: list[str]) -> None:
    library, times = Library(), []
    for question in [questions[0], *questions]:  # the first loads the reranker
        started = _seconds()
        library.search(question, 3, Job())
        times.append(_seconds() - started)
    tracemalloc.start()
    library.search(questions[0], 3, Job())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    helping = sum(child.memory_info().rss for child in psutil.Process().children())
    index = library_database().path.stat().st_size
    print(
        f"{library.places()[0].passages:,} passages: a search takes {median(times[1:]):.2f} s, and "
        f"at most {max(times[1:]):.2f} s. It allocates {peak / 1e6:.0f} MB, the helpers' process "
        f"holds {helping / 1e6:.0f} MB, and the index is {index / 1e6:.0f} MB",
        flush=True,
    )


def _seconds() -> float:
    """Of the processor, with the helpers' process."""
    return time.process_time() + sum(sum(c.cpu_times()[:2]) for c in psutil.Process().children())


if __name__ == "__main__":
    main()
