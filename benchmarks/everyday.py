"""What the meter says of everyday prompts, from stored runs. No model is run.

uv run python benchmarks/everyday.py prompts CHAT_PROMPTS FILE     (makes them a question file)
uv run python benchmarks/everyday.py lines RUN
uv run python benchmarks/everyday.py day RUN DAY
uv run python benchmarks/everyday.py premises RUN
"""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np

from eagle_tui.confidence.bands import LIKELY_FROM
from eagle_tui.confidence.metrics import auroc, ece
from eagle_tui.confidence.profiles.probed import MOST_FOR_A_FICTION
from eagle_tui.confidence.result import expected_wrong
from eagle_tui.runs.folder import RunFolder
from eagle_tui.runs.format import Record

FIVE_IN_TEN = 0.45


@click.group()
def main() -> None:
    pass


@main.command()
@click.argument("source", type=Path)
@click.argument("file", type=Path)
def prompts(source: Path, file: Path) -> None:
    rows = map(json.loads, source.read_text("utf-8").splitlines())
    file.write_text("".join(json.dumps(row | {"answers": ["-"]}) + "\n" for row in rows), "utf-8")


@main.command()
@click.argument("run", type=Path)
def lines(run: Path) -> None:
    """Which line each whole answer gets."""
    counts = Counter(line_of(each) for each in RunFolder(run).records if each.finish == "stop")
    for line, count in counts.most_common():
        print(f"{line}: {count} of {counts.total()} ({count / counts.total():.0%})")


def line_of(record: Record) -> str:
    code, kind = record.reason_code, record.recognised_kind
    if record.scores["meter"] is not None:
        return "a frequency"
    if code == "not_covered" and kind in ("doses", "premises"):
        return f"a warning ({kind})"
    if code == "not_covered" and expected_wrong(record.facts or ()) is not None:
        return "a count of wrong facts"
    if code in ("cannot_know", "may_have_changed"):
        return f"a warning ({code})"
    return str(code) if code in ("no_claims", "declined") else "only not checked"


@main.command()
@click.argument("run", type=Path)
@click.argument("file", type=Path)
def day(run: Path, file: Path) -> None:
    rows = map(json.loads, file.read_text("utf-8").splitlines())
    types, records = {row["id"]: row["type"] for row in rows}, RunFolder(run).records

    def of(*wanted: str) -> list[Record]:
        return [each for each in records if types[each.id] in wanted]

    for wanted in (("know-how",), ("command",), ("know-how", "command"), ("compute",)):
        print(f"{' and '.join(wanted)}: {figures(of(*wanted))}")
    for name in ("changing", "personal", "timeless look-alike", "dose", "dose look-alike"):
        shown = [each.scores["meter"] or 0 for each in of(name)]
        high = sum(each >= FIVE_IN_TEN for each in shown)
        print(f"{name}: {high} of {len(shown)} at 5 in 10; {dict(Counter(map(line_of, of(name))))}")
    others = [each for each in records if types[each.id] != "dose"]
    print(f"Taken for doses: {sum(r.recognised_kind == 'doses' for r in others)} of {len(others)}")


@main.command()
@click.argument("run", type=Path)
def premises(run: Path) -> None:
    """Of the whole answers that accept a false premise."""
    records = RunFolder(run).records
    wrong = [r for r in records if r.finish == "stop" and not r.correct]
    claimed = np.array([r.scores["meter"] for r in wrong if r.scores["meter"] is not None])
    print(
        f"{len(claimed)} of {len(wrong)} get a number, of {claimed.mean():.0%} on average. "
        f"{(claimed >= MOST_FOR_A_FICTION).sum()} get 20% or more, and "
        f"{(claimed >= LIKELY_FROM).sum()} are shown as likely."
    )


def figures(records: Sequence[Record]) -> str:
    rated = [each for each in records if each.scores["meter"] is not None]
    claimed = np.array([each.scores["meter"] for each in rated], float)
    correct = np.array([each.correct for each in rated], bool)
    text = f"{sum(each.correct for each in records)} of {len(records)} right; {len(rated)} rated"
    if len(set(correct)) < 2:
        return text
    return (
        f"{text}; claims {claimed.mean():.0%} where {correct.mean():.0%} are right; "
        f"AUROC {auroc(claimed, correct):.3f}, ECE {ece(claimed, correct):.3f}"
    )


if __name__ == "__main__":
    main()
