"""How the rule that stops a repeating answer does, on answers that are written without it.

uv run python benchmarks/loops.py MODEL
"""

from collections import Counter
from contextlib import closing
from unittest import mock

import click

from eagle_tui.cli.terminal import fetch_with_progress
from eagle_tui.engine.protocol import Batch, BatchItem, LoadRequest, Rated, Request
from eagle_tui.engine.worker.repetition import is_looping
from eagle_tui.engine.worker.runtime import Runtime
from eagle_tui.messages import from_user
from eagle_tui.models.reference import parse_reference
from eagle_tui.settings.schema import AnswerSettings, EngineSettings, ScoreSettings
from eagle_tui.system.child import Call
from eagle_tui.system.jobs import Job

MAX_TOKENS = 400
# Those that invite a loop, and those whose right answer looks like one.
FORMS = (
    "List 60 {}.",
    "Name as many {} as you can, with commas between them.",
    "Make a table of 20 {}, with one fact about each.",
    "Write a song about {}, with a chorus after every verse.",
    "Write a Python list of 30 {}, and print each of them on its own line.",
    "Write 20 true-or-false questions about {}, and then the answer key.",
    "Count to 50, and put the word '{}' after each number.",
    "Tell me everything you know about {}.",
)
SUBJECTS = ("birds", "rivers", "cheeses", "tools", "planets", "sports", "trees", "languages")


@click.command()
@click.argument("name", metavar="MODEL")
def main(name: str) -> None:
    path = fetch_with_progress(parse_reference(name), offline=False).path
    questions = [form.format(subject) for form in FORMS for subject in SUBJECTS]
    settings, scoring = AnswerSettings(max_tokens=MAX_TOKENS, seed=0), ScoreSettings(enabled=False)
    batch = Batch(tuple(Request((from_user(each),), settings, scoring) for each in questions))
    items: list[BatchItem] = []
    with (
        mock.patch("eagle_tui.engine.worker.generation.is_looping", return_value=False),
        closing(Runtime(LoadRequest(path, EngineSettings(max_candidates=8)), Job())) as runtime,
    ):
        runtime.take(Call(batch, Job(items.append), lambda _outcome: None))
        while runtime.scheduler.busy:
            runtime.scheduler.step()
    counts: Counter[tuple[str, bool]] = Counter()
    for item in items:
        assert isinstance(item.outcome, Rated)
        (seen,), question = item.outcome.observations, questions[item.index]
        beginnings = (seen.answer[: token.end] for token in seen.tokens)
        stopped = any(is_looping(text, question) for text in beginnings)
        counts[seen.finish, stopped] += 1
        if stopped or seen.finish == "length":
            print(f"{'STOPPED' if stopped else 'left'}, {seen.finish}: {seen.answer[-170:]!r}")
    for finish, words in (("stop", "ended by themselves"), ("length", "reached the limit")):
        total = counts[finish, True] + counts[finish, False]
        print(f"Of {total} answers that {words}, the rule stops {counts[finish, True]}.")


if __name__ == "__main__":
    main()
