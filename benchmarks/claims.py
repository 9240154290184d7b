"""The rules for sums, agreement and a claim's end, on real answers. Writing resumes.

A reader then labels each row: `wrong` lists the results of an answer's wrong sums, and `same` says
whether a pair gives the same answer. Those in `data/` are model-labelled.

uv run python benchmarks/claims.py write-sums MODEL FILE --seed 1
uv run python benchmarks/claims.py write-pairs MODEL FILE
uv run python benchmarks/claims.py sums [FILE]
uv run python benchmarks/claims.py pairs [FILE]
uv run python benchmarks/claims.py cuts RUN...
"""

import json
import random
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from eagle_tui.answering.assistant import Assistant
from eagle_tui.answering.query import Query, Result
from eagle_tui.checks import examined
from eagle_tui.claims.agreement import agreeing_groups
from eagle_tui.claims.words import ends_claim
from eagle_tui.cli.terminal import fetch_with_progress
from eagle_tui.confidence.exchange import Exchange
from eagle_tui.confidence.kinds import is_plainly_a_fact
from eagle_tui.confidence.meter import Meter
from eagle_tui.engine.protocol import Request
from eagle_tui.errors import EagleError
from eagle_tui.messages import Observation, from_user
from eagle_tui.models.reference import parse_reference
from eagle_tui.questions.built_in import built_in_questions, hardest_questions
from eagle_tui.questions.grading import is_correct
from eagle_tui.runs.folder import RunFolder
from eagle_tui.runs.records import question_of
from eagle_tui.settings.schema import AnswerSettings, EngineSettings, ScoreSettings
from eagle_tui.system.jobs import Job

DATA = Path(__file__).parent / "data"
AT_ONCE = 16
RANGES = {"d": (3, 9), "e": (2, 6), "m": (11, 28), "n": (29, 59), "h": (101, 999)}
RANGES |= {"k": (1001, 9999), "year": (1905, 1960), "later": (1961, 2024)}
Row = dict[str, Any]


@click.group()
def main() -> None:
    pass


def rows_of(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def write(
    model: str,
    path: Path,
    requests: list[Request],
    is_enough: Callable[[list[Row]], bool],
) -> None:
    path.touch()
    file = fetch_with_progress(parse_reference(model), offline=False)
    with closing(Assistant(file, EngineSettings(max_candidates=8))) as assistant:
        while not is_enough(rows := [row for row in rows_of(path) if row["model"] == model]):
            asked = {row["question"] for row in rows}
            batch = [each for each in requests if each.messages[0].content not in asked][:AT_ONCE]
            if not batch:
                raise click.ClickException("The questions have run out.")

            def take(index: int, reply: Result | EagleError, batch: list[Request] = batch) -> None:
                if isinstance(reply, EagleError):
                    raise reply
                row: Row = {"model": model, "question": batch[index].messages[0].content}
                row["answers"] = [each.answer for each in reply.candidates]
                with path.open("a", encoding="utf-8") as out:
                    print(json.dumps(row, ensure_ascii=False), file=out)

            assistant.run_many(list(map(Query, batch)), Meter(), take, Job())


def request(question: str, settings: AnswerSettings, count: int = 1) -> Request:
    return Request((from_user(question),), settings, ScoreSettings(enabled=False), count)


@main.command()
@click.argument("model")
@click.argument("path", type=Path)
@click.option("--seed", default=1)
@click.option("--count", default=150, help="Answers that hold an equals sign.")
def write_sums(model: str, path: Path, seed: int, count: int) -> None:
    draw, requests = random.Random(seed), []
    for form in (DATA / "sum_prompts.txt").read_text("utf-8").splitlines() * 10:
        values: Row = {name: draw.randint(*ends) for name, ends in RANGES.items()}
        values |= {"p": draw.choice((12, 15, 18, 20)), "money": f"{draw.uniform(20, 200):.2f}"}
        values |= {name: f"{draw.randint(4, 31):b}" for name in ("bits", "more_bits")}
        requests.append(request(form.format(**values), AnswerSettings(max_tokens=80, seed=seed)))
    write(model, path, requests, lambda rows: sum("=" in r["answers"][0] for r in rows) >= count)


@main.command()
@click.argument("model")
@click.argument("path", type=Path)
@click.option("--seed", default=1)
@click.option("--count", default=100, help="Pairs whose texts differ.")
@click.option("--tuning", is_flag=True, help="Take the questions that the measurement leaves out.")
def write_pairs(model: str, path: Path, seed: int, count: int, tuning: bool) -> None:
    every = (*built_in_questions(), *hardest_questions())
    alone = sorted(
        {
            each.prompt
            for each in every
            if each.label in ("facts", "sums", "choices")
            and not (each.history or each.passage)
            and len(each.prompt) < 110
        }
    )
    random.Random(0).shuffle(alone)
    settings = AnswerSettings(max_tokens=32, seed=seed, temperature=0.7)
    requests = [request(each, settings, 2) for each in alone[tuning::2]]
    write(model, path, requests, lambda rows: sum(len({*r["answers"]}) > 1 for r in rows) >= count)


@main.command()
@click.argument("path", type=Path, default=DATA / "sums.jsonl")
def sums(path: Path) -> None:
    counts: Counter[str] = Counter()
    for row in (row for row in rows_of(path) if "=" in row["answers"][0]):
        answer = examined(Observation(row["answers"][0]), [from_user(row["question"])])
        marked = Counter(
            answer.answer[each.start : each.end]
            for each in answer.evidence or ()
            if each.correction
        )
        wrong = Counter[str](row["wrong"])
        found = {"corrected": marked & wrong, "false": marked - wrong, "missed": wrong - marked}
        counts[f"answers of {row['model']}"] += 1
        for name, results in found.items():
            counts[f"sums {name}"] += results.total()
            counts[f"answers with one {name}"] += bool(results)
            if results and name != "corrected":
                print(f"{name} {list(results)}: {answer.answer!r}")
    print(*(f"{name}: {count:d}" for name, count in sorted(counts.items())), sep="\n")


@main.command()
@click.argument("path", type=Path, default=DATA / "reroll_pairs.jsonl")
def pairs(path: Path) -> None:
    counts: Counter[tuple[bool, bool]] = Counter()
    for row in rows_of(path):
        agree = len(agreeing_groups(row["question"], row["answers"])) == 1
        counts[row["same"], agree] += 1
        if agree != row["same"]:
            print("pooled" if agree else "parted", repr(row["question"]), row["answers"])
    for same, words in ((False, "differ, the rule pools"), (True, "are the same, the rule parts")):
        total = counts[same, True] + counts[same, False]
        print(f"Of {total} pairs that {words} {counts[same, not same]}.")


@main.command()
@click.argument("folders", metavar="RUN...", type=Path, nargs=-1)
def cuts(folders: tuple[Path, ...]) -> None:
    """What stopping at the claim would do to a run's whole answers."""
    counts: Counter[str] = Counter()
    for record in (record for folder in folders for record in RunFolder(folder).records):
        question, text = question_of(record), record.answer
        ends = (place for place in range(len(text)) if ends_claim(question.prompt, text, place))
        if is_plainly_a_fact(Exchange(question.messages)) and (end := next(ends, None)):
            counts["cut"] += 1
            counts["right as a whole"] += record.correct
            if record.correct and not is_correct(question, text[:end]):
                counts["of those, without the right answer before the cut"] += 1
                print(f"{text[:end]!r} | {text[end:][:80]!r}")
    print(dict(counts))


if __name__ == "__main__":
    main()
