"""What a model gets before a full calibration: the rough guide, and `calibrate --quick`.

uv run python benchmarks/quick.py time MODEL     (in an EAGLE_HOME that has never calibrated it)
uv run python benchmarks/quick.py guide RUN...
uv run python benchmarks/quick.py gap QUICK_RUN TRAINING_RUN
uv run python benchmarks/quick.py left-out QUICK_RUN TEST_RUN OTHER_MODELS_RUN...
uv run python benchmarks/quick.py fiction FILE...
"""

import csv
import time
from contextlib import closing
from pathlib import Path

import click
import numpy as np
from scipy.optimize import brentq
from sklearn.linear_model import LogisticRegression

from eagle_tui.answering.assistant import Assistant
from eagle_tui.answering.query import Query
from eagle_tui.calibration.easy_facts import gap_for, lowered
from eagle_tui.calibration.examples import Asked, read_asked
from eagle_tui.calibration.plan import Calibration
from eagle_tui.calibration.quick_fit import adapt_base
from eagle_tui.calibration.verdict import short_verdict
from eagle_tui.cli.terminal import fetch_with_progress
from eagle_tui.confidence.exchange import Exchange
from eagle_tui.confidence.linear import Vector, sigmoid
from eagle_tui.confidence.meter import Meter
from eagle_tui.confidence.metrics import auroc, ece
from eagle_tui.confidence.rough_guide import guess_kind
from eagle_tui.confidence.signals.answers import signals_of
from eagle_tui.confidence.signals.tokens import TOKEN_FEATURES
from eagle_tui.engine.protocol import Request
from eagle_tui.messages import Observation, from_user
from eagle_tui.models.reference import parse_reference
from eagle_tui.questions.built_in import built_in_questions
from eagle_tui.questions.question_files import read_questions
from eagle_tui.runs.experiment import ANSWERS_AT_ONCE, Experiment
from eagle_tui.runs.folder import RunFolder
from eagle_tui.settings.schema import AnswerSettings, EngineSettings, ScoreSettings
from eagle_tui.system.jobs import Job

ASKED_ALONE = 30


@click.group()
def main() -> None:
    pass


@main.command("time")
@click.argument("name", metavar="MODEL")
def time_it(name: str) -> None:
    """Against some of the same facts asked one by one, as in the chat."""
    model = fetch_with_progress(parse_reference(name), offline=False)
    engine, answer = EngineSettings(max_candidates=ANSWERS_AT_ONCE), AnswerSettings(seed=0)
    experiment = Experiment(built_in_questions(), model, engine, answer, ScoreSettings())
    facts = [each for each in experiment.shuffled() if each.id.startswith("facts-")][:ASKED_ALONE]
    with closing(Assistant(model, engine)) as assistant:
        assistant.engine.load(Job())
        started = time.perf_counter()
        profile = Calibration(experiment, is_only_quick=True).run(assistant, Job()).profile
        calibrated = time.perf_counter()
        for question in facts:
            assistant.run(Query(Request(question.messages, answer, experiment.scoring)), Job())
    quick, one = calibrated - started, (time.perf_counter() - calibrated) / len(facts)
    print(f"{short_verdict(profile)}\n{quick:.0f} s: the time of {quick / one:.0f} answers")


def whole_answers(*folders: Path) -> list[Asked]:
    runs = map(RunFolder, folders)
    asked = (read_asked(run, record) for run in runs for record in run.records)
    return sorted((each for each in asked if each.answers), key=lambda each: each.hash)


def columns(asked: list[Asked], names: tuple[str, ...]) -> Vector:
    signals = (signals_of(each.exchange, each.answers[0], "facts") for each in asked)
    return np.array([[each[name] for name in names] for each in signals])


@main.command()
@click.argument("folders", metavar="RUN...", type=Path, nargs=-1)
def guide(folders: tuple[Path, ...]) -> None:
    """How often the answers under each word of the rough guide were right."""
    for folder in folders:
        asked = whole_answers(folder)
        correct = np.array([each.correct[0] for each in asked])
        judged = (Meter().judge(each.question.messages, each.answers)[0][0] for each in asked)
        guides = np.array([each.confidence.rough_guide for each in judged])
        shares = ", ".join(
            f"{word} {correct[guides == word].mean():.0%} of {(guides == word).sum()}"
            for word in ("steady", "wavering", "shaky")
        )
        print(f"{folder}: AUROC {auroc(columns(asked, ('base',))[:, 0], correct):.3f}; {shares}")


@main.command()
@click.argument("quick", type=Path)
@click.argument("training", type=Path)
def gap(quick: Path, training: Path) -> None:
    """By how much the log-odds of the quick fit must fall, to be true on average of another run."""
    sets = whole_answers(quick), whole_answers(training)
    base = [columns(each, ("base",))[:, 0] for each in sets]
    correct = [np.array([each.correct[0] for each in asked]) for asked in sets]
    predictor = adapt_base(base[0], correct[0]).predictor
    log_odds = np.array([predictor.log_odds({"base": each}) for each in base[1]])
    found = brentq(lambda by: sigmoid(log_odds - by).mean() - correct[1].mean(), -10, 10)
    print(
        f"{correct[0].mean():.0%} of the built-in facts were right. On {len(log_odds)} others, "
        f"{correct[1].mean():.0%} were, and it claimed {sigmoid(log_odds).mean():.0%}: {found:.2f}"
    )


@main.command("left-out")
@click.argument("quick", type=Path)
@click.argument("test", type=Path)
@click.argument("others", type=Path, nargs=-1, required=True)
def left_out(quick: Path, test: Path, others: tuple[Path, ...]) -> None:
    """The quick fit, from a base that is fitted on other models' answers alone."""
    sets = whole_answers(*others), whole_answers(quick), whole_answers(test)
    features = [columns(each, TOKEN_FEATURES) for each in sets]
    correct = [np.array([each.correct[0] for each in asked]) for asked in sets]
    base = LogisticRegression().fit(features[0], correct[0]).decision_function
    checked = lowered(adapt_base(base(features[1]), correct[1]), gap_for(sets[1]))
    log_odds = [checked.predictor.log_odds({"base": each}) for each in base(features[2])]
    claimed = sigmoid(log_odds).clip(*checked.bounds)
    print(
        f"{checked.failure or 'Passed'}. On {len(claimed)} answers: AUROC "
        f"{auroc(claimed, correct[2]):.3f}, ECE {ece(claimed, correct[2]):.3f}"
    )


@main.command()
@click.argument("files", type=Path, nargs=-1)
def fiction(files: tuple[Path, ...]) -> None:
    """Which prompts the pattern for poems and stories matches."""
    with (Path(__file__).parent / "data/chat_prompts.tsv").open(encoding="utf-8") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        prompts = [(row["kind"], row["prompt"]) for row in rows]
    prompts += [(path.name, each.prompt) for path in files for each in read_questions([path])]
    for source in dict(prompts):
        exchanges = (Exchange([from_user(text)]) for each, text in prompts if each == source)
        kinds = [guess_kind(each, Observation("")) for each in exchanges]
        print(f"{source}: {kinds.count('fiction')} of {len(kinds)}")


if __name__ == "__main__":
    main()
