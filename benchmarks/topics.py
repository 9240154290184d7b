"""Fits the models that tell a prompt's topic and kind by its words, and measures them.

The prompts in `data/topics/` and `data/kinds/` are model-written. The built-in questions join them.

uv run python benchmarks/topics.py fit
uv run python benchmarks/topics.py fit-kinds SETS
uv run python benchmarks/topics.py held-out [--embedder]
uv run python benchmarks/topics.py held-out-kinds SETS PROFILE RUN
uv run python benchmarks/topics.py count FILE... [--by FIELD] [--skip N]
"""

import json
import tomllib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click
import msgspec
import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

from eagle_tui.claims import topics
from eagle_tui.claims.topics import TOPICS, WordModel, features, likely_topic, topics_of, words_of
from eagle_tui.confidence.exchange import Exchange
from eagle_tui.confidence.kinds import WORD_SHARE
from eagle_tui.confidence.profiles.by_kind import KindProfile
from eagle_tui.confidence.profiles.files import read_profile
from eagle_tui.helpers.client import helpers
from eagle_tui.questions.built_in import built_in_questions, hardest_questions, unchecked_prompts
from eagle_tui.questions.question_files import read_questions
from eagle_tui.runs.folder import RunFolder
from eagle_tui.runs.records import question_of
from eagle_tui.system.jobs import Job

DATA = Path(__file__).parent / "data"
LABELS = ("other", *TOPICS)
BUILT_IN_KINDS = ("facts", "commands", "sums", "premises", "fiction", "suggestions", "other")
PUBLIC_SETS = {"typed": 1200, "gsm8k": 150, "mmlu": 100, "passages": 165, "sums": 300}
MORE_WEIGHT = 0.3
COMMON_FROM, KEPT_FROM = 5, 2  # prompts that hold a word; that hold a feature
SMALLEST_WEIGHT = 8
STRENGTH, EMBEDDER_STRENGTH = 6, 20
FOLDS = 5
Labelled = list[tuple[str, str]]
Chances = dict[str, float]
Teller = Callable[[Any, Any], list[Chances]]


@dataclass(frozen=True)
class Task:
    """The `more` prompts are many, tidy, and mostly of one label, so they count for less."""

    own: Labelled
    more: Labelled
    labels: tuple[str, ...]

    def regression(self, rows: Any, strength: float) -> Any:
        weights = [1.0] * len(self.own) + [MORE_WEIGHT] * len(self.more)
        labels = [self.labels.index(label) for _, label in self.own + self.more]
        return LogisticRegression(C=strength, max_iter=500).fit(rows, labels, weights)

    def with_only(self, kept: Sequence[int]) -> "Task":
        return replace(self, own=[self.own[index] for index in kept])


def written(folder: str, labels: Sequence[str]) -> Labelled:
    paths = filter(Path.exists, (DATA / folder / f"{label}.txt" for label in labels))
    return [(line, path.stem) for path in paths for line in path.read_text("utf-8").splitlines()]


def topic_task() -> Task:
    every = [*built_in_questions(), *hardest_questions(), *unchecked_prompts()]
    by_kind = dict.fromkeys((*BUILT_IN_KINDS, "languages"), "other") | {"doses": "dose"}
    more = {q.question: by_kind[q.kind] for q in every if q.kind in by_kind}
    return Task(written("topics", LABELS), [*more.items()], LABELS)


def kind_task(sets: Path) -> Task:
    """Doses have a model of their own. Of premises, words tell only the commonest shapes."""
    every = [*built_in_questions(), *hardest_questions(), *unchecked_prompts()]
    every += read_questions([sets / "fit-commands.jsonl"])
    for name, count in PUBLIC_SETS.items():
        every += read_questions([sets / f"fit-{name}.jsonl"])[:count]
    more = {
        each.messages[-1].typed: each.label
        for each in every
        if not (each.given or each.attributes or each.messages[-1].files)
        and not (each.history and each.label == "documents")
        and each.label != "doses"
        and not each.id.startswith(("invented", "true-premises"))
    }
    more |= {prompt: "facts" for prompt, _ in written("topics", ["changing"])}
    labels = ("other", *sorted(set(more.values()) - {"other"}))
    return Task(written("kinds", labels), [*more.items()], labels)


def fitted(task: Task) -> WordModel:
    prompts = [prompt for prompt, _ in task.own + task.more]
    counts = Counter(word for prompt in prompts for word in set(words_of(prompt)))
    classes = {word: word for word, count in counts.items() if count >= COMMON_FROM}
    listed = tomllib.loads((DATA / "topics" / "word_classes.toml").read_text("utf-8"))
    named = {word: name for name, words in listed.items() for word in words.split()}
    classes |= {f"{word}s": name for word, name in named.items() if len(word) > 2} | named
    rows = [features(prompt, classes) for prompt in prompts]
    seen, columns = Counter(name for row in rows for name in row), DictVectorizer()
    table = columns.fit_transform(
        {k: v for k, v in r.items() if seen[k] >= KEPT_FROM} for r in rows
    )
    fit = task.regression(table, STRENGTH)
    hundredths = np.rint(100 * (fit.coef_[1:] - fit.coef_[0])).astype(int).T.tolist()
    weights = zip(columns.feature_names_, map(tuple, hundredths), strict=True)
    return WordModel(
        classes,
        tuple((fit.intercept_[1:] - fit.intercept_[0]).round(2).tolist()),
        {name: each for name, each in weights if max(map(abs, each)) >= SMALLEST_WEIGHT},
        task.labels[1:],
    )


def store(model: WordModel, name: str) -> None:
    path = Path(topics.__file__).with_name(name)
    path.write_bytes(msgspec.json.encode(model, order="deterministic") + b"\n")
    print(f"{len(model.weights):,} features, {path.stat().st_size:,} bytes")


@click.group()
def main() -> None:
    pass


@main.command()
def fit() -> None:
    store(fitted(topic_task()), topics.TOPICS_FILE)


@main.command("fit-kinds")
@click.argument("sets", type=Path)
def fit_kinds(sets: Path) -> None:
    store(fitted(kind_task(sets)), topics.KINDS_FILE)


@main.command("held-out")
@click.option("--embedder", is_flag=True, help="Fit on the helpers' embeddings instead.")
def held_out(embedder: bool) -> None:
    """Each written prompt is told by a model that was fitted without it."""
    task, counts = topic_task(), defaultdict[str, Counter[str]](Counter)
    for (_, label), chances in left_out(task, by_embeddings(task) if embedder else by_words(task)):
        counts[label][told(chances)] += 1
    report(counts)


@main.command("held-out-kinds")
@click.argument("sets", type=Path)
@click.argument("profile", type=Path)
@click.argument("folder", metavar="RUN", type=Path)
def held_out_kinds(sets: Path, profile: Path, folder: Path) -> None:
    """The share of the written prompts that is told rightly. RUN has read `kinds.jsonl`."""
    task, run, found = kind_task(sets), RunFolder(folder), read_profile(profile)
    if not isinstance(found, KindProfile):
        raise click.ClickException(f"{profile} is of version 1. Run `eagle calibrate`.")
    teller = found.recogniser
    read = {record.question: record for record in run.records}
    words, embeddings = (dict(left_out(task, by(task))) for by in (by_words, by_embeddings))
    ways = {"state": (words, 0), "words": (words, 1), "embedder": (embeddings, 1)}
    for name, (chances, share) in (ways | {"state and words": (words, WORD_SHARE)}).items():
        right = defaultdict[str, list[bool]](list)
        for (prompt, label), own in chances.items():
            exchange = Exchange(question_of(read[prompt]).messages)
            vars(exchange)["kinds_by_words"] = own | {"other": 1 - sum(own.values())}
            state = run.question_states(read[prompt])
            right[label].append(replace(teller, word_share=share).kind_of(exchange, state) == label)
        right["all"] = [each for some in right.values() for each in some]
        print(f"{name}: {', '.join(f'{k} {np.mean(v):.0%}' for k, v in sorted(right.items()))}")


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


def left_out(task: Task, tell: Teller) -> Iterator[tuple[tuple[str, str], Chances]]:
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=0)
    for kept, left in folds.split(task.own, [task.labels.index(label) for _, label in task.own]):
        yield from zip((task.own[index] for index in left), tell(kept, left), strict=True)


def by_words(task: Task) -> Teller:
    def tell(kept: Any, left: Any) -> list[Chances]:
        model = fitted(task.with_only(kept))
        return [model(task.own[index][0]) for index in left]

    return tell


def by_embeddings(task: Task) -> Teller:
    if (found := helpers()) is None:
        raise click.ClickException("This needs the helpers: `eagle models pull helpers`.")
    with closing(found):
        rows = found.embed([prompt for prompt, _ in task.own + task.more], Job())

    def tell(kept: Any, left: Any) -> list[Chances]:
        table = np.vstack([rows[kept], rows[len(task.own) :]])
        fit = task.with_only(kept).regression(table, EMBEDDER_STRENGTH)
        chances = fit.predict_proba(rows[left])
        return [dict(zip(task.labels[1:], each[1:], strict=True)) for each in chances]

    return tell


def told(chances: Chances) -> str:
    return likely_topic(chances) or "other"


def report(counts: dict[str, Counter[str]]) -> None:
    print(f"{'':<24}{'prompts':>8}", *(f"{label:>9}" for label in LABELS))
    for name, row in counts.items():
        print(f"{name:<24}{row.total():>8}", *(f"{row[k] / row.total():>9.1%}" for k in LABELS))


if __name__ == "__main__":
    main()
