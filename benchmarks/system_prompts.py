"""Compare system prompts by the accuracy and length of the answers that they bring.

    uv run python benchmarks/system_prompts.py MODEL QUESTIONS.jsonl COUNT

Each line of the file has a `question` and a list of accepted `answers`. Use training questions.
"""

import json
import random
import re
import statistics
from contextlib import closing
from pathlib import Path

import click

from eagle_tui.cli.terminal import fetch_with_progress
from eagle_tui.engine.client import Engine
from eagle_tui.engine.protocol import Request
from eagle_tui.messages import from_user
from eagle_tui.models.reference import parse_reference
from eagle_tui.settings.schema import AnswerSettings, EngineSettings, ScoreSettings
from eagle_tui.system.jobs import Job

PROMPTS = (
    "Answer directly and concisely, in as few words as the request allows.",
    "You are a helpful assistant. Answer directly and concisely. "
    "Give the answer first, and add detail only when it is needed.",
    "Answer directly and concisely. If you do not know, say so.",
    "You are a helpful assistant.",
)


def words(text: str) -> str:
    return " " + " ".join(re.findall(r"\w+", text.lower())) + " "


def is_right(question: str, answer: str, aliases: list[str]) -> bool:
    """Whether the answer holds an alias, on word boundaries, that the question does not."""
    spelled = (words(alias) for alias in aliases)
    return any(a.strip() and a in words(answer) and a not in words(question) for a in spelled)


@click.command()
@click.argument("model")
@click.argument("questions", type=Path)
@click.argument("count", type=int)
def main(model: str, questions: Path, count: int) -> None:
    rows = [json.loads(line) for line in questions.read_bytes().splitlines()]
    rows = random.Random(0).sample(rows, count)
    path = fetch_with_progress(parse_reference(model), offline=False).path
    scoring = ScoreSettings(enabled=False)
    print("| System prompt | Right | Tokens, median | Tokens, mean |\n|---|---|---|---|")
    with closing(Engine(path, EngineSettings())) as engine:
        for system in PROMPTS:
            settings = AnswerSettings(system, max_tokens=128, seed=0)
            right, lengths = 0, []
            for row in rows:
                reply = engine.run(Request((from_user(row["question"]),), settings, scoring), Job())
                right += is_right(row["question"], reply.observations[0].answer, row["answers"])
                lengths.append(reply.timing.answer_tokens)
            median, mean = statistics.median(lengths), statistics.mean(lengths)
            print(f"| {system} | {right} of {count} | {median:.0f} | {mean:.1f} |", flush=True)


if __name__ == "__main__":
    main()
