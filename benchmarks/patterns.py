"""The answers of stored runs that the meter's patterns match, and those that they may have missed.

A reader then tells which are errors. No model is run. Without a RUN, it counts the errors of "the
document does not say" on `data/lacking.tsv`, which is model-labelled.

uv run python benchmarks/patterns.py [RUN...]
"""

import csv
import re
from pathlib import Path

import click

from eagle_tui.checks.calculator.written import written_sums
from eagle_tui.claims.declining import declines, says_document_lacks_it
from eagle_tui.confidence.signals.claim import only_affirms
from eagle_tui.runs.folder import RunFolder
from eagle_tui.text import printable

# Each is far wider than the pattern whose misses it looks for.
NEGATION = re.compile(r"(?i)\b(?:no|not|cannot|unknown|unable|unclear|sorry)\b|n't")
ASSENT = re.compile(r"(?i)\b(?:yes|sure|certain|confident|correct|true|indeed|absolutely)\b")


def show(title: str, texts: list[str]) -> None:
    print(f"\n{title}: {len(texts)}")
    for text in texts:
        print(f"  {printable(' '.join(text.split()))[:170]}")


def show_labelled() -> None:
    with (Path(__file__).parent / "data" / "lacking.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    for by, lacks in sorted({(row["by"], row["lacks"]) for row in rows}):
        answers = [row["answer"] for row in rows if (row["by"], row["lacks"]) == (by, lacks)]
        errors = [each for each in answers if says_document_lacks_it(each) != (lacks == "yes")]
        show(f"{by}, lacks {lacks}: errors among {len(answers)}", errors)


@click.command()
@click.argument("folders", metavar="[RUN...]", type=Path, nargs=-1)
def main(folders: tuple[Path, ...]) -> None:
    if not folders:
        show_labelled()
        return
    records = [record for folder in folders for record in RunFolder(folder).records]
    on_documents = [record.answer for record in records if record.passage]
    no_claim = [each for each in on_documents if says_document_lacks_it(each) or declines(each)]
    show(f"Of {len(on_documents)} answers on a passage, make no claim", no_claim)
    show("Others that deny", [a for a in on_documents if a not in no_claim and NEGATION.search(a)])

    later = [record.answer for record in records if record.history]
    show(f"Of {len(later)} later turns, only affirm", list(filter(only_affirms, later)))
    show("Others that assent", [a for a in later if ASSENT.search(a) and not only_affirms(a)])

    sums = [(record.answer, each) for record in records for each in written_sums(record.answer)]
    wrong = [text[max(each.start - 60, 0) : each.end + 20] for text, each in sums if not each.right]
    answers = len({answer for answer, each in sums if not each.right})
    show(f"Of {len(sums)} written sums, wrong (in {answers} answers)", wrong)


if __name__ == "__main__":
    main()
