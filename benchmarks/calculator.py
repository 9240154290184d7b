"""The calculator's answers, routing and corrections.

uv run python benchmarks/calculator.py answers FILE -m MODEL
uv run python benchmarks/calculator.py routing FILE...
uv run python benchmarks/calculator.py sample COUNT > FILE
uv run python benchmarks/calculator.py corrections RUN...
"""

import json
import random
import time
from datetime import datetime
from pathlib import Path
from statistics import mean, median
from typing import Any

import click
import psutil

from eagle_tui.answering.assistant import Assistant
from eagle_tui.answering.query import Policy, Query, Result
from eagle_tui.checks.calculator.formulas import as_problem
from eagle_tui.checks.calculator.plain import plain_workings, read_question
from eagle_tui.confidence.bands import LIKELY_FROM
from eagle_tui.engine.protocol import Delta, Request, Written
from eagle_tui.messages import from_user
from eagle_tui.models.pull import ensure_model
from eagle_tui.models.reference import parse_reference
from eagle_tui.questions.built_in import built_in_questions
from eagle_tui.questions.grading import is_correct
from eagle_tui.questions.question import Question
from eagle_tui.runs.folder import RunFolder
from eagle_tui.settings.schema import AnswerSettings, EngineSettings, ScoreSettings
from eagle_tui.system.jobs import Job
from eagle_tui.text import printable

FIVE_IN_TEN = 0.45  # which is rounded up


@click.group()
def main() -> None:
    pass


@main.command()
@click.argument("file", type=Path)
@click.option("-m", "--model", required=True)
def answers(file: Path, model: str) -> None:
    """Ask the `compute` rows, and grade the answer that leads by `value` and `tolerance`."""
    rows = [json.loads(line) for line in file.read_text().splitlines()]
    weights = ensure_model(parse_reference(model), Job(), offline=True)
    assistant = Assistant(weights, EngineSettings())
    right, wrong, added, own_right = list[float](), list[float](), list[float](), 0
    for seed, row in enumerate(each for each in rows if each["type"] == "compute"):
        result, token_s, added_s = _timed(assistant, row["question"], seed)
        question, best = _question(row), result.best
        is_right = is_correct(question, best.answer)
        own_right += is_correct(question, result.attempts[0].candidate.answer)
        (right if is_right else wrong).append(chance := best.confidence.probability or 0)
        added.append(added_s / token_s)
        shown = printable(" ".join(f"{row['question']} | {best.answer}".split()))[:200]
        print(f"{is_right!s:5} {chance:.2f} {added[-1]:3.0f} {best.author:10} {shown}", flush=True)
    assistant.close()
    print(f"Right: {len(right)} of {len(added)}; the model's own answers: {own_right}")
    print(f"Right ones shown as likely: {sum(each >= LIKELY_FROM for each in right)}")
    print(f"Wrong ones at 5 in 10 or more: {sum(each >= FIVE_IN_TEN for each in wrong)}")
    print(f"Tokens' time added: mean {mean(added):.0f}, most {max(added):.0f}")


@main.command()
@click.argument("files", type=Path, nargs=-1, required=True)
def routing(files: tuple[Path, ...]) -> None:
    """List the questions that the calculator would take up. No model is run."""
    now = datetime.now().astimezone()
    for file in files:
        lines = file.read_text().splitlines()
        texts = lines if file.suffix == ".txt" else [json.loads(e)["question"] for e in lines]
        parsed, asked, seconds = list[str](), list[str](), list[float]()
        for text in texts:
            started = time.process_time()
            question = read_question(text, now)
            if question and (found := plain_workings(question, now)):
                parsed.append(f"{text} | {found[0].text}")
            elif question and as_problem(question):
                asked.append(text)
            else:
                seconds.append(time.process_time() - started)
        print(f"{file.name}: of {len(texts)}, {len(parsed)} parsed, {len(asked)} for the model")
        print(f"The others took {median(seconds) * 1000:.2f} ms, {max(seconds) * 1000:.0f} at most")
        for text in (*parsed, *asked):
            print(f"  {printable(' '.join(text.split()))[:200]}")


@main.command()
@click.argument("count", type=int)
def sample(count: int) -> None:
    """Of so many built-in first questions of all kinds, print those that it would take up.

    No other answer can be corrected, so the others need not be asked.
    """
    now = datetime.now().astimezone()
    first = [q for q in built_in_questions() if q.answers and not (q.history or q.given)]
    for each in random.Random(0).sample(first, count):
        asked = each.messages[-1]
        question = None if asked.files else read_question(asked.typed, now)
        if question and (plain_workings(question, now) or as_problem(question)):
            print(json.dumps({"id": each.id, "question": asked.typed, "answers": each.answers}))


@main.command()
@click.argument("folders", metavar="RUN...", type=Path, nargs=-1, required=True)
def corrections(folders: tuple[Path, ...]) -> None:
    """Of runs of `eagle eval --check`. One is right if its value is, and the model's was not."""
    records = [record for folder in folders for record in RunFolder(folder).records]
    outcomes = []
    for record in records:
        is_marked = any(
            e.check == "calculator" and e.source and e.correction for e in record.checks or ()
        )
        if is_marked or record.author == "calculator":
            graded = {each.author: each for each in record.grounded}
            said, own = graded.get("model"), graded["calculator"]
            outcomes.append(own.correct and not (said and said.correct))
            if not outcomes[-1]:
                print(printable(f"{record.question} | {said and said.answer!r} | {own.answer}"))
    print(f"Of {len(records)} answers, {len(outcomes)} were corrected, {sum(outcomes)} rightly")


def _question(row: dict[str, Any]) -> Question:
    if "tolerance" in row:
        accepted = [f"{row['value']:f} ± {row['tolerance']:f}"]
    else:
        accepted = [row["value"], *row["answers"]]
    return Question(row["id"], row["question"], tuple(accepted))


def _timed(assistant: Assistant, text: str, seed: int) -> tuple[Result, float, float]:
    """The processor's seconds for one token, and for all that follows the last."""
    assistant.engine.load(Job())
    engine, tokens, written = psutil.Process(assistant.engine.pid), list[float](), list[float]()

    def clock() -> float:
        return time.process_time() + sum(engine.cpu_times()[:2])

    def note(event: object) -> None:
        if isinstance(event, Delta) and event.token:
            tokens.append(clock())
        elif isinstance(event, Written):
            written.append(clock())

    request = Request(
        (from_user(text),), AnswerSettings(seed=seed), ScoreSettings(self_rating=False)
    )
    result = assistant.run(Query(request, Policy(check=True)), Job(note))
    return result, (written[0] - tokens[0]) / len(tokens), clock() - written[0]


if __name__ == "__main__":
    main()
