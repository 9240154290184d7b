"""What a newcomer gets: everyday prompts at every default, through the Python API.

uv run python benchmarks/defaults.py MODEL FILE.jsonl     (resumes in FILE)
"""

import csv
import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import click

from eagle_tui.api import Model

PROMPTS = Path(__file__).parent / "data" / "chat_prompts.tsv"
AT_ONCE = 12


@click.command()
@click.argument("name", metavar="MODEL")
@click.argument("file", type=Path)
def main(name: str, file: Path) -> None:
    with PROMPTS.open(encoding="utf-8", newline="") as table:
        rows = list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))
    file.touch()
    done = {json.loads(line)["prompt"] for line in file.read_text().splitlines()}

    def ask(row: dict[str, str]) -> None:
        answer = model.ask(row["prompt"])
        fields = {"text": answer.text, "thinking": answer.thinking, "finish": answer.finish}
        meter = {key: getattr(answer.confidence, key) for key in ("probability", "reason_code")}
        with file.open("a") as log:
            log.write(json.dumps(row | fields | meter | {"taken": answer.confidence.kind}) + "\n")

    if left := [row for row in rows if row["prompt"] not in done]:
        with Model(name) as model, ThreadPoolExecutor(AT_ONCE) as threads:
            list(threads.map(ask, left))

    answers = [json.loads(line) for line in file.read_text().splitlines()]
    print("| Prompts | Number | Thought | No answer | Cut off | Median words | Got a number |")
    print("|---" * 7 + "|")
    for kind, count in Counter(each["kind"] for each in answers).most_common():
        some = [each for each in answers if each["kind"] == kind]
        cells = [
            sum(bool(each["thinking"]) for each in some),
            sum(not each["text"] for each in some),
            sum(each["finish"] == "length" for each in some),
            round(median(len(each["text"].split()) for each in some)),
            sum(each["probability"] is not None for each in some),
        ]
        print(f"| {kind} | {count} | {' | '.join(map(str, cells))} |")


if __name__ == "__main__":
    main()
