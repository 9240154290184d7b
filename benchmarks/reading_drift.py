"""How far the second context moves answers and probabilities from those of one context alone.

uv run python benchmarks/reading_drift.py MODEL COUNT FILE [FILE ...]
"""

from contextlib import closing
from pathlib import Path

import click
import numpy as np
from timing import timed
from waits import own_home

from eagle_tui.answering.assistant import Assistant
from eagle_tui.cli.terminal import fetch_with_progress
from eagle_tui.confidence.result import Candidate
from eagle_tui.engine.protocol import Request
from eagle_tui.engine.worker.tuner import Tuner
from eagle_tui.models.reference import parse_reference
from eagle_tui.models.store import ModelFile
from eagle_tui.questions.question import Question
from eagle_tui.questions.question_files import read_questions
from eagle_tui.settings.schema import AnswerSettings, EngineSettings, ScoreSettings
from gguf_bridge.gguf_file import GGUFFile
from gguf_bridge.host import default_threads
from gguf_bridge.options import Tuning

GREEDY = AnswerSettings(max_tokens=60, temperature=0), ScoreSettings(self_rating=False)


def answers_of(model: ModelFile, questions: list[Question]) -> list[Candidate]:
    with closing(Assistant(model, EngineSettings())) as assistant:
        requests = (Request(question.messages, *GREEDY) for question in questions)
        return [timed(assistant, request, checks=False).result.best for request in requests]


def report(name: str, answers: list[tuple[Candidate, Candidate]]) -> None:
    same = [pair for pair in answers if pair[0].answer == pair[1].answer]
    print(f"{name}: {len(same)} of {len(answers)} greedy answers are the same")
    for title, pairs in (("those", same), ("all", answers)):
        chances = [(one.confidence.probability, two.confidence.probability) for one, two in pairs]
        gaps = np.array([two - one for one, two in chances if one is not None and two is not None])
        if len(gaps):
            print(
                f"  Of {title}, {len(gaps)} are rated both times. They move by "
                f"{np.abs(gaps).mean():.3f} on average, and {np.abs(gaps).max():.3f} at most; "
                f"their mean moves by {gaps.mean():+.3f}"
            )


@click.command()
@click.argument("name", metavar="MODEL")
@click.argument("count", type=int)
@click.argument("files", type=Path, nargs=-1)
def main(name: str, count: int, files: tuple[Path, ...]) -> None:
    model, threads = fetch_with_progress(parse_reference(name), offline=False), default_threads()
    sets = {file.name: read_questions([file])[:count] for file in files}
    with own_home():
        paired = {name: answers_of(model, questions) for name, questions in sets.items()}
        Tuner(GGUFFile(model.path)).keep(Tuning(threads, threads))
        for title, questions in sets.items():
            report(title, list(zip(answers_of(model, questions), paired[title], strict=True)))


if __name__ == "__main__":
    main()
