"""Answers from this machine's man pages, and the marks on flags that do not exist.

uv run python benchmarks/manuals.py routing [PROMPTS.jsonl...]
uv run python benchmarks/manuals.py marks TLDR/pages --part 1
uv run python benchmarks/manuals.py marked RUN...
uv run python benchmarks/manuals.py answers day.jsonl MODEL
"""

import json
import re
import time
import zlib
from collections import Counter
from pathlib import Path
from statistics import mean
from typing import Any

import click
import psutil

from eagle_tui.answering.manual_questions import flag_question
from eagle_tui.api import Model, Stream
from eagle_tui.checks.manual import Manual
from eagle_tui.checks.manual_commands import offers
from eagle_tui.checks.manual_pages import page_of
from eagle_tui.confidence.bands import LIKELY_FROM
from eagle_tui.messages import Source, from_user

DATA = Path(__file__).parent / "data"
PARTS = 4


def rows_of(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def cpu_seconds() -> float:
    own = psutil.Process()
    return sum(sum(each.cpu_times()[:4]) for each in [own, *own.children(recursive=True)])


def to_first_word(stream: Stream) -> float:
    began = cpu_seconds()
    first, *_ = (cpu_seconds() for _ in stream)
    return first - began


@click.group()
def main() -> None:
    pass


@main.command()
@click.argument("others", type=Path, nargs=-1)
def routing(others: tuple[Path, ...]) -> None:
    """Which questions go to a page. Of the OTHERS, none should but those of the type `command`."""
    outcomes = Counter[str]()
    for row in (
        row for path in sorted(DATA.glob("*flag_questions.jsonl")) for row in rows_of(path)
    ):
        asked = flag_question(row["question"])
        outcome = "missed" if not asked else "right" if asked.page.name == row["page"] else "wrong"
        outcomes[outcome] += 1
        if outcome != "right":
            print(f"  {outcome}: {row['question']}")
    print(dict(outcomes))
    sets = {"look-alikes": (DATA / "not_flag_prompts.txt").read_text("utf-8").splitlines()[1:]}
    for path in others:
        sets[path.name] = [row["question"] for row in rows_of(path) if row.get("type") != "command"]
    for name, prompts in sets.items():
        began = time.perf_counter()
        routed = [prompt for prompt in prompts if flag_question(prompt)]
        each_ms = (time.perf_counter() - began) / len(prompts) * 1000
        print(f"{name}: {len(routed)} of {len(prompts)} routed, {each_ms:.1f} ms each", routed)


@main.command()
@click.argument("pages", type=Path)
@click.option("--part", default=1, help="A quarter of the tools. The rules were tuned on part 0.")
def marks(pages: Path, part: int) -> None:
    """On tldr's examples, which people wrote; and on the same with a flag made up."""
    counts = Counter[str]()
    for path in sorted([*pages.glob("common/*.md"), *pages.glob("linux/*.md")]):
        tool = path.stem.partition("-")[0]
        if zlib.crc32(path.stem.encode()) % PARTS != part or not page_of(tool):
            continue
        for example in re.findall(r"^`.*`$", path.read_text("utf-8"), re.M):
            for form in (r"\1", r"\2"):  # {{[-a|--all]}}
                spelled = re.sub(r"\{\{\[([^|\]]*)\|([^\]|]*)[^\]]*\]\}\}", form, example)
                spelled = re.sub(r"\{\{(.*?)(?:\|.*?)?\}\}", r"\1", spelled)
                for each in Manual().examine(spelled, [from_user("")], ()):
                    counts[str(each.verdict)] += 1
                    if each.verdict == "contradicted" and each.source:
                        print(f"  {each.source.location} in {spelled}")
                if (
                    form == r"\2"
                    and (changed := re.sub(r" --\w+", r"\g<0>-all", spelled)) != spelled
                ):
                    found = Manual().examine(changed, [from_user("")], ())
                    counts["made up"] += 1
                    counts["made up and marked"] += any(e.verdict == "contradicted" for e in found)
                if "{{[" not in example:
                    break
    print(dict(counts))


@main.command()
@click.argument("runs", type=Path, nargs=-1)
def marked(runs: tuple[Path, ...]) -> None:
    """Every flag that is marked in the answers of these runs of `eagle eval`, to be labelled."""
    rows = [row for run in runs for row in rows_of(run / "records.jsonl")]
    counts = Counter[str]()
    for row in rows:
        sources = [Source(**each) for each in row.get("sources") or ()]
        found = list(Manual().examine(row["answer"], [from_user(row["question"])], sources))
        counts.update(str(each.verdict) for each in found)
        if missing := [each for each in found if each.verdict == "contradicted"]:
            print(Manual().line(row["answer"], missing), repr(row["answer"]))
    print(f"{len(rows)} answers:", dict(counts))


@main.command()
@click.argument("prompts", type=Path)
@click.argument("name")
def answers(prompts: Path, name: str) -> None:
    """The prompts of the type `command`, graded by their `flags`."""
    counts, waits, plain_waits = Counter[str](), [], []
    rows = [row for row in rows_of(prompts) if row["type"] == "command"]
    with Model(name) as model:
        model.ask("Hello", max_tokens=1)
        for row in rows:
            stream = model.stream(row["question"], check=True, seed=0, max_tokens=150)
            waits.append(to_first_word(stream))
            answer, chance = stream.answer.text, stream.answer.confidence.probability
            grade = "right" if any(offers(answer, flag) for flag in row["flags"]) else "wrong"
            counts[grade] += 1
            counts[f"{grade} and likely"] += (chance or 0) >= LIKELY_FROM
            counts["from a page"] += bool(stream.answer.sources)
            print(grade, chance, row["question"], row["flags"], repr(answer), flush=True)
        for row in rows[::3]:
            plain_waits.append(
                to_first_word(model.stream(row["question"], max_tokens=1, check=False))
            )
    print(dict(counts))
    print(f"To the first word: mean {mean(waits):.2f} s, most {max(waits):.2f} s of processor time")
    print(f"Without checks: mean {mean(plain_waits):.2f} s")


if __name__ == "__main__":
    main()
