"""Fits the model that tells what a prompt is about, and measures it. No chat model is needed.

The prompts in `data/topics/` are model-written. The built-in questions join them.

uv run python benchmarks/topics.py fit
uv run python benchmarks/topics.py held-out [--embedder]
uv run python benchmarks/topics.py count FILE... [--by FIELD] [--skip N]
"""

import json
import tomllib
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import click
import msgspec
import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

from eagle_tui.claims import topics
from eagle_tui.claims.topics import TOPICS, TopicModel, features, likely_topic, topics_of, words_of
from eagle_tui.helpers.client import helpers
from eagle_tui.questions.built_in import built_in_questions, hardest_questions, unchecked_prompts
from eagle_tui.system.jobs import Job

DATA = Path(__file__).parent / "data" / "topics"
LABELS = ("other", *TOPICS)
BUILT_IN_KINDS = ("facts", "commands", "sums", "premises", "fiction", "suggestions", "other")
BUILT_IN_WEIGHT = 0.3  # they are many, tidy, and nearly all of one label
COMMON_FROM, KEPT_FROM = 5, 2  # prompts that hold a word; that hold a feature
SMALLEST_WEIGHT = 8
STRENGTH, EMBEDDER_STRENGTH = 6, 20
FOLDS = 5
Labelled = list[tuple[str, str]]
Teller = Callable[[Any, Any], list[dict[str, float]]]


def written() -> Labelled:
    lines = {label: (DATA / f"{label}.txt").read_text("utf-8").splitlines() for label in LABELS}
    return [(prompt, label) for label, prompts in lines.items() for prompt in prompts]


def built_in() -> Labelled:
    every = [*built_in_questions(), *hardest_questions(), *unchecked_prompts()]
    by_kind = dict.fromkeys((*BUILT_IN_KINDS, "languages"), "other") | {"doses": "dose"}
    return [*{q.question: by_kind[q.kind] for q in every if q.kind in by_kind}.items()]


def labels(prompts: Labelled) -> list[int]:
    return [LABELS.index(label) for _, label in prompts]


def regression(rows: Any, own: Labelled, more: Labelled, strength: float) -> Any:
    weights = [1.0] * len(own) + [BUILT_IN_WEIGHT] * len(more)
    return LogisticRegression(C=strength, max_iter=500).fit(rows, labels(own + more), weights)


def fitted(own: Labelled) -> TopicModel:
    more = built_in()
    prompts = [prompt for prompt, _ in own + more]
    counts = Counter(word for prompt in prompts for word in set(words_of(prompt)))
    classes = {word: word for word, count in counts.items() if count >= COMMON_FROM}
    listed = tomllib.loads((DATA / "word_classes.toml").read_text("utf-8"))
    named = {word: name for name, words in listed.items() for word in words.split()}
    classes |= {f"{word}s": name for word, name in named.items() if len(word) > 2} | named
    rows = [features(prompt, classes) for prompt in prompts]
    seen, columns = Counter(name for row in rows for name in row), DictVectorizer()
    table = columns.fit_transform(
        {k: v for k, v in r.items() if seen[k] >= KEPT_FROM} for r in rows
    )
    fit = regression(table, own, more, STRENGTH)
    hundredths = np.rint(100 * (fit.coef_[1:] - fit.coef_[0])).astype(int).T.tolist()
    weights = zip(columns.feature_names_, map(tuple, hundredths), strict=True)
    return TopicModel(
        classes,
        tuple((fit.intercept_[1:] - fit.intercept_[0]).round(2).tolist()),
        {name: each for name, each in weights if max(map(abs, each)) >= SMALLEST_WEIGHT},
    )


@click.group()
def main() -> None:
    pass


@main.command()
def fit() -> None:
    model, path = fitted(written()), Path(topics.__file__).with_name(topics.MODEL_FILE)
    path.write_bytes(msgspec.json.encode(model, order="deterministic") + b"\n")
    print(f"{len(model.weights):,} features, {path.stat().st_size:,} bytes")


@main.command("held-out")
@click.option("--embedder", is_flag=True, help="Fit on the helpers' embeddings instead.")
def held_out(embedder: bool) -> None:
    """Each written prompt is told by a model that was fitted without it."""
    own, counts = written(), defaultdict[str, Counter[str]](Counter)
    tell = by_embeddings(own) if embedder else by_words(own)
    for kept, left in StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(own, labels(own)):
        for index, chances in zip(left, tell(kept, left), strict=True):
            counts[own[index][1]][told(chances)] += 1
    report(counts)


@main.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--by", default="", help="A field whose values get a row each.")
@click.option("--skip", default=0, help="Leave out so many rows of each file.")
def count(files: Sequence[Path], by: str, skip: int) -> None:
    """What the shipped model makes of the `question` in each line of JSON."""
    counts = defaultdict[str, Counter[str]](Counter)
    for path in files:
        for row in map(json.loads, path.read_text("utf-8").splitlines()[skip:]):
            counts[row.get(by, path.name)][told(topics_of(row["question"]))] += 1
    report(counts)


def by_words(own: Labelled) -> Teller:
    def tell(kept: Any, left: Any) -> list[dict[str, float]]:
        model = fitted([own[index] for index in kept])
        return [model(own[index][0]) for index in left]

    return tell


def by_embeddings(own: Labelled) -> Teller:
    if (found := helpers()) is None:
        raise click.ClickException("This needs the helpers: `eagle models pull helpers`.")
    more = built_in()
    with closing(found):
        rows = found.embed([prompt for prompt, _ in own + more], Job())

    def tell(kept: Any, left: Any) -> list[dict[str, float]]:
        table = np.vstack([rows[kept], rows[len(own) :]])
        fit = regression(table, [own[index] for index in kept], more, EMBEDDER_STRENGTH)
        return [dict(zip(TOPICS, each[1:], strict=True)) for each in fit.predict_proba(rows[left])]

    return tell


def told(chances: dict[str, float]) -> str:
    return likely_topic(chances) or "other"


def report(counts: dict[str, Counter[str]]) -> None:
    print(f"{'':<24}{'prompts':>8}", *(f"{label:>9}" for label in LABELS))
    for name, row in counts.items():
        print(f"{name:<24}{row.total():>8}", *(f"{row[k] / row.total():>9.1%}" for k in LABELS))


if __name__ == "__main__":
    main()
