"""Questions about a folder of files, asked one by one as the chat asks them.

uv run python benchmarks/household.py FOLDER QUESTIONS OUT -m MODEL [--limit N] [--all]
    [--best-of N]

FOLDER becomes the library of a home inside OUT, which links to your models. OUT/run resumes, and
`eagle calibrate --add` takes it. An answer is right if it holds an accepted one as whole words,
and no `outdated` one. Questions that the profile was fitted on are left out, unless you give --all.
"""

import json
import os
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

import click
import numpy as np
from msgspec import structs

from eagle_tui.answering.assistant import Assistant
from eagle_tui.answering.query import Policy
from eagle_tui.claims.declining import declines, says_document_lacks_it
from eagle_tui.confidence.bands import LIKELY_FROM
from eagle_tui.confidence.metrics import auroc, ece
from eagle_tui.confidence.profiles.protocol import question_hash
from eagle_tui.library.store import Library
from eagle_tui.models.pull import ensure_model
from eagle_tui.models.reference import parse_reference
from eagle_tui.questions.grading import is_correct
from eagle_tui.questions.question import Question
from eagle_tui.runs.experiment import Experiment
from eagle_tui.runs.folder import open_run
from eagle_tui.runs.format import Record
from eagle_tui.runs.records import record_of
from eagle_tui.settings.schema import AnswerSettings, EngineSettings, ScoreSettings
from eagle_tui.system.jobs import Job
from eagle_tui.system.paths import home

Row = dict[str, Any]


def is_right(row: Row, answer: str) -> bool:
    """A question without a `type` is graded as eval grades it."""

    def holds(accepted: Sequence[str]) -> bool:
        # An answer that is no number makes the grader look for words, and not for a final result.
        aliases = (*accepted, *["no such words"] * ("type" in row))
        return bool(accepted) and is_correct(Question("", row["question"], aliases), answer)

    return holds(row["answers"]) and not holds(row.get("outdated", ()))


def graded(row: Row, record: Record) -> Record:
    grounded = tuple(structs.replace(g, correct=is_right(row, g.answer)) for g in record.grounded)
    is_said = record.author != "library" and is_right(row, record.answer)
    return structs.replace(record, correct=is_said, grounded=grounded)


def use_library(folder: Path, out: Path) -> None:
    own = out / "home"
    own.mkdir(parents=True, exist_ok=True)
    for name in ("models", "profiles", "behaviours"):
        if (home() / name).exists() and not os.path.lexists(own / name):
            (own / name).symlink_to((home() / name).resolve())
    os.environ["EAGLE_HOME"] = str(own)
    Library().add([folder], Job())


def report(rows: dict[str, Row], records: list[Record]) -> None:
    def of(*types: str) -> list[Record]:
        return [each for each in records if rows[each.id].get("type") in types]

    def likely(some: list[Record]) -> list[Record]:
        return [each for each in some if (each.scores["meter"] or 0) >= LIKELY_FROM]

    def count(name: str, part: Sequence[Record], whole: Sequence[Record]) -> None:
        if whole:
            print(f"{name}: {len(part)} of {len(whole)} ({len(part) / len(whole):.0%})")

    def gives_up(record: Record) -> bool:
        said = record.answer
        return record.author == "library" or declines(said) or says_document_lacks_it(said)

    general, absent = of("general"), of("absent")
    answerable = [each for each in records if each not in general and each not in absent]
    right, shown = [each for each in answerable if each.correct], likely(answerable + absent)
    count("Right", right, answerable)
    for name in sorted({rows[each.id].get("type", "") for each in answerable} - {""}):
        count(f"  {name}", [each for each in of(name) if each.correct], of(name))
    count("Of those, shown as likely", likely(right), right)
    count("Shown as likely, and right", [each for each in shown if each.correct], shown)
    count("Led by the second reader", [r for r in answerable if r.author == "reader"], answerable)
    count("From the files", [each for each in answerable if each.sources], answerable)
    count("Said not to be found, but there", list(filter(gives_up, answerable)), answerable)
    count("Not there, and said so", list(filter(gives_up, absent)), absent)
    count("General questions that cite a file", [each for each in general if each.sources], general)
    rated = [each for each in answerable + absent if each.scores["meter"] is not None]
    for name, some in (("All", rated), ("From the files", [r for r in rated if r.sources])):
        claimed = np.array([each.scores["meter"] for each in some], float)
        correct = np.array([each.correct for each in some], bool)
        if len(set(correct)) == 2:
            figures = f"AUROC {auroc(claimed, correct):.3f}, ECE {ece(claimed, correct):.3f}"
            means = f"claims {claimed.mean():.0%}, {correct.mean():.0%} right"
            print(f"{name}, {len(some)} rated: {figures}; {means}")


@click.command()
@click.argument("folder", type=Path)
@click.argument("questions", type=Path)
@click.argument("out", type=Path)
@click.option("-m", "--model", required=True)
@click.option("--limit", type=int)
@click.option("--all", "with_fitted", is_flag=True)
@click.option("--best-of", type=int)
def main(
    folder: Path,
    questions: Path,
    out: Path,
    model: str,
    limit: int | None,
    with_fitted: bool,
    best_of: int | None,
) -> None:
    rows = {row["id"]: row for row in map(json.loads, questions.read_text("utf-8").splitlines())}
    posed = [Question(key, row["question"], tuple(row["answers"])) for key, row in rows.items()]
    Random(0).shuffle(posed)
    file = ensure_model(parse_reference(model), Job(), offline=True)
    use_library(folder, out)
    scoring, policy = ScoreSettings(self_rating=False), Policy("unsure", check=True)
    answer = AnswerSettings(seed=0, max_tokens=120)
    engine = EngineSettings(max_candidates=best_of or 1)
    experiment = Experiment(posed, file, engine, answer, scoring, best_of, policy=policy)
    with closing(Assistant(file, experiment.engine)) as assistant:
        assistant.recognise(Job())
        meter, started = assistant.meter(answer.system, scoring), time.monotonic()
        experiment = replace(experiment, reroll_temperature=meter.reroll_temperature)
        fitted = {seen for each in meter.profiles for seen in each.questions if not with_fitted}
        posed = [each for each in posed if question_hash(each.identity) not in fitted][:limit]
        with open_run(out / "run", replace(experiment, questions=[]).setup()) as run:
            done = {record.id for record in run.records}
            for question in (each for each in posed if each.id not in done):
                result = assistant.run(experiment.query(question), Job())
                record = graded(rows[question.id], record_of(question, result, run))
                run.add(record, result.candidates)
            wanted = {question.id for question in posed}
            report(rows, [record for record in run.records if record.id in wanted])
    print(f"{time.monotonic() - started:.0f} s")


if __name__ == "__main__":
    main()
