"""Calibration's questions on this engine, and on that of an earlier release.

uv run python benchmarks/calibration_pace.py MODEL FOLDER_WITH_THE_RELEASE
"""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import click
from ratios import HEADER, report

import eagle_tui
from eagle_tui.calibration.plan import Calibration
from eagle_tui.cli.terminal import fetch_with_progress
from eagle_tui.engine.protocol import Request
from eagle_tui.models.reference import parse_reference
from eagle_tui.questions.built_in import built_in_questions
from eagle_tui.runs.experiment import ANSWERS_AT_ONCE, Experiment
from eagle_tui.settings.schema import AnswerSettings, EngineSettings, ScoreSettings

# It uses only names that both versions have.
TIMING = """
import pickle, sys, time
from eagle_tui.engine.client import Engine, Job
path, settings, requests = pickle.load(sys.stdin.buffer)
engine, items = Engine(path, settings), []
engine.load(Job())
started = time.perf_counter()
engine.run_batch(requests, Job(items.append))
print(60 * sum(bool(item.outcome.observations) for item in items) / (time.perf_counter() - started))
engine.close()
"""
SETTINGS = EngineSettings(max_candidates=ANSWERS_AT_ONCE)


def questions_a_minute(source: Path, model: Path, requests: list[Request]) -> float:
    given = pickle.dumps((model, SETTINGS, requests))
    environment = os.environ | {"PYTHONPATH": str(source.absolute())}
    command = [sys.executable, "-P", "-c", TIMING]
    return float(subprocess.check_output(command, input=given, env=environment))


@click.command()
@click.argument("name", metavar="MODEL")
@click.argument("release", type=Path)
@click.option("--rounds", default=2)
@click.option("--count", default=60, help="Questions in a round.")
def main(name: str, release: Path, rounds: int, count: int) -> None:
    model = fetch_with_progress(parse_reference(name), offline=False)
    answering = AnswerSettings(max_tokens=200)
    asked = Experiment(built_in_questions(), model, SETTINGS, answering, ScoreSettings())
    experiment = Calibration(asked)._experiment  # with its system prompts and earlier turns
    posed = map(experiment.posed, experiment.shuffled())
    requests = [experiment.request(q) for q in posed if all(said for _, said in q.history)]
    ours, pairs = Path(eagle_tui.__file__).parents[1], []
    for start in range(0, rounds * count, count):
        some = sorted(requests[start : start + count], key=lambda each: each.settings.system)
        paces = [questions_a_minute(source, model.path, some) for source in (ours, release)]
        pairs.append((paces[0], paces[1]))
    print(HEADER)
    report("Calibration's questions", "a minute", pairs, "the release")


if __name__ == "__main__":
    main()
