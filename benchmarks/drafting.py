"""Drafting from the prompt's n-grams, on and off in turn, on rewriting and on other chat.

uv run python benchmarks/drafting.py MODEL
"""

from contextlib import closing
from dataclasses import replace

import click
from ratios import HEADER, report
from speed import request
from timing import timed

from eagle_tui.cli.terminal import fetch_with_progress
from eagle_tui.engine.client import Engine
from eagle_tui.engine.meter import Meter
from eagle_tui.models.reference import parse_reference
from eagle_tui.ui.chat_settings import ChatSettings

LETTER = (
    "Dear Ms Okafor, thank you for you're letter of last week. We has looked into the leak in the "
    "kitchen, and a plumber will came on Tuesday morning between eight and ten. Please make sure "
    "that someone is at home, and that the cupboard under the sink are empty. If that time does "
    "not suit you, call the office and we will find another."
)
REPORT = (
    "The library opened a second reading room in March. Visitors use it mostly in the evening, "
    "when the main hall is closed. The staff counts about ninety people a day, and most of them "
    "are students. The council pays for the heating, and volunteers staff the desk at weekends."
)
PROGRAM = """```python
def total_price(items, tax):
    total = 0
    for item in items:
        if item.quantity > 0:
            total += item.price * item.quantity
    if total > 100:
        total -= total * 0.05
    return round(total * (1 + tax), 2)
```"""
KINDS = {
    "Rewriting and editing": (
        f"Correct the grammar, and give the whole text:\n\n{LETTER}",
        f"Replace Tuesday with Friday, and give the whole text:\n\n{LETTER}",
        f"Rewrite this more politely:\n\n{LETTER}",
        f"Rewrite this in the past tense:\n\n{REPORT}",
        f"Turn this into a bulleted list:\n\n{REPORT}",
        f"Rewrite this for a child:\n\n{REPORT}",
        f"Rename `total` to `amount`:\n\n{PROGRAM}",
        f"Add a docstring to this function:\n\n{PROGRAM}",
    ),
    "Other chat": (
        "Why is the sky blue?",
        "Write a short story about a lighthouse keeper.",
        "How do I make pancakes?",
        "What is the difference between a virus and a bacterium?",
        "Write a Python function that checks whether a number is prime.",
        "Plan a weekend in Lisbon.",
        "Write a poem about autumn.",
        "What caused the First World War?",
    ),
}


@click.command()
@click.argument("name", metavar="MODEL")
def main(name: str) -> None:
    path = fetch_with_progress(parse_reference(name), offline=False).path
    settings = ChatSettings().engine
    with (
        closing(Engine(path, settings)) as drafting,
        closing(Engine(path, replace(settings, drafting=False))) as plain,
    ):
        print(HEADER)
        for kind, questions in KINDS.items():
            runs = [
                [
                    timed(engine, request(question, 128, seed), Meter())
                    for engine in (drafting, plain)
                ]
                for seed, question in enumerate(questions)
            ]
            report(
                kind, "tok/s", [(a.tokens_per_second, b.tokens_per_second) for a, b in runs], "off"
            )
            on, off = (
                sum(len(run.tokens) - 1 for run in side)
                / sum(run.tokens[-1] - run.tokens[0] for run in side)
                for side in zip(*runs, strict=True)
            )
            same = sum(a.reply.best.answer == b.reply.best.answer for a, b in runs)
            print(f"| All of it; the same text in {same} | {on:.1f} | {off:.1f} | {on / off:.2f} |")


if __name__ == "__main__":
    main()
