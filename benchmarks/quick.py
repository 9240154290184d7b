"""What a model gets before a full calibration: the rough guide, and `calibrate --quick`.

uv run python benchmarks/quick.py time MODEL     (in an EAGLE_HOME that has never calibrated it)
uv run python benchmarks/quick.py base RUN...
uv run python benchmarks/quick.py guide RUN...
uv run python benchmarks/quick.py gap QUICK_RUN TRAINING_RUN
uv run python benchmarks/quick.py left-out QUICK_RUN TEST_RUN OTHER_MODELS_RUN...
"""

import time
from collections.abc import Sequence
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
from eagle_tui.calibration.quick_fit import QUICK_TELLER, adapt_base
from eagle_tui.calibration.verdict import short_verdict
from eagle_tui.cli.terminal import fetch_with_progress
from eagle_tui.confidence.kinds import tell_kind
from eagle_tui.confidence.linear import Vector, sigmoid
from eagle_tui.confidence.meter import Meter
from eagle_tui.confidence.metrics import Labels, auroc, ece
from eagle_tui.confidence.signals.answers import BASE, main_claim_features, signals_of
from eagle_tui.confidence.signals.claim import claim_of
from eagle_tui.confidence.signals.main_claim import WEIGHTS
from eagle_tui.confidence.signals.tokens import token_features
from eagle_tui.engine.protocol import Request
from eagle_tui.models.reference import parse_reference
from eagle_tui.questions.built_in import built_in_questions
from eagle_tui.runs.experiment import ANSWERS_AT_ONCE, Experiment
from eagle_tui.runs.folder import RunFolder
from eagle_tui.settings.schema import AnswerSettings, EngineSettings, ScoreSettings
from eagle_tui.system.jobs import Job

ASKED_ALONE, ANSWERS_OF_A_RUN = 30, 500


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


def bases(asked: list[Asked]) -> Vector:
    return np.array([signals_of(each.exchange, each.answers[0], "facts")[BASE] for each in asked])


def labels(asked: list[Asked]) -> Labels:
    return np.array([each.correct[0] for each in asked])


def features_of(asked: Asked) -> list[float] | None:
    answer = asked.answers[0]
    claim = claim_of(asked.exchange, answer, "facts")
    found = main_claim_features(answer, claim, token_features(claim.words, answer.all_tokens))
    return [found[name] for name in WEIGHTS] if found else None


def fitted_base(folders: Sequence[Path]) -> LogisticRegression:
    """Each run counts the same, however long it is."""
    rows, correct, weights = [], [], []
    for asked in map(whole_answers, folders):
        found = [(row, each.correct[0]) for each in asked if (row := features_of(each))]
        rows += [row for row, _ in found]
        correct += [right for _, right in found]
        weights += [ANSWERS_OF_A_RUN / len(found)] * len(found)
    return LogisticRegression(solver="newton-cholesky").fit(rows, correct, weights)


def other_bases(base: LogisticRegression, asked: list[Asked]) -> Vector:
    rows = map(features_of, asked)
    pairs = zip(rows, bases(asked), strict=True)
    return np.array([base.decision_function([row])[0] if row else usual for row, usual in pairs])


@main.command()
@click.argument("folders", metavar="RUN...", type=Path, nargs=-1, required=True)
def base(folders: tuple[Path, ...]) -> None:
    """The weights of the shared base."""
    fit = fitted_base(folders)
    print(dict(zip(WEIGHTS, fit.coef_[0].round(3).tolist(), strict=True)), fit.intercept_.round(3))


@main.command()
@click.argument("folders", metavar="RUN...", type=Path, nargs=-1)
def guide(folders: tuple[Path, ...]) -> None:
    """How often the answers under each word of the rough guide were right."""
    for folder in folders:
        asked = whole_answers(folder)
        correct = labels(asked)
        judged = (Meter().judge(each.question.messages, each.answers)[0][0] for each in asked)
        guides = np.array([each.confidence.rough_guide for each in judged])
        shares = ", ".join(
            f"{word} {correct[guides == word].mean():.0%} of {(guides == word).sum()}"
            for word in ("steady", "wavering", "shaky")
        )
        print(f"{folder}: AUROC {auroc(bases(asked), correct):.3f}; {shares}")


@main.command()
@click.argument("quick", type=Path)
@click.argument("training", type=Path)
def gap(quick: Path, training: Path) -> None:
    """By how much the log-odds of the quick fit must fall, to be true on average of another run."""
    sets = whole_answers(quick), whole_answers(training)
    base, correct = list(map(bases, sets)), list(map(labels, sets))
    predictor = adapt_base(base[0], correct[0]).predictor
    log_odds = np.array([predictor.log_odds({BASE: each}) for each in base[1]])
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
    base, own, tested = fitted_base(others), whole_answers(quick), whole_answers(test)
    checked = lowered(adapt_base(other_bases(base, own), labels(own)), gap_for(own))
    rated = [
        a for a in tested if tell_kind(QUICK_TELLER, a.exchange, a.state, a.answers) == "facts"
    ]
    log_odds = [checked.predictor.log_odds({BASE: each}) for each in other_bases(base, rated)]
    claimed, correct = sigmoid(log_odds).clip(*checked.bounds), labels(rated)
    print(
        f"{checked.failure or 'Passed'}. {len(rated)} of {len(tested)} are taken for facts: "
        f"AUROC {auroc(claimed, correct):.3f}, ECE {ece(claimed, correct):.3f}; "
        f"claims {claimed.mean():.0%}, {correct.mean():.0%} right"
    )


if __name__ == "__main__":
    main()
