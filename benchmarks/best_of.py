"""Best of five against the greedy answer, and the meter on the greedy answers by themselves.

Runs of the same questions at other temperatures may follow. The first run's greedy answer
competes in each.

uv run python benchmarks/best_of.py PROFILE RUN [RUN ...]
"""

import sys
from pathlib import Path

import numpy as np

from eagle_tui.claims.agreement import agreeing_groups
from eagle_tui.confidence.bands import band_records
from eagle_tui.confidence.meter import Meter
from eagle_tui.confidence.metrics import auroc, ece, estimate, mean_estimate
from eagle_tui.confidence.profiles.files import read_profile
from eagle_tui.questions.grading import is_correct
from eagle_tui.runs.folder import RunFolder
from eagle_tui.runs.records import question_of


def main(profile: Path, *folders: Path) -> None:
    meter, runs = Meter(read_profile(profile)), [RunFolder(folder) for folder in folders]
    greedy = {record.id: runs[0].observations(record)[0] for record in runs[0].records}
    report_alone(meter, runs[0])
    print("Temperature | Samples right | Winner right | Gain over greedy | AUROC of agreement")
    for run in runs:
        rows = []
        for record in run.records:
            question, answers = question_of(record), [greedy[record.id]]
            answers += run.observations(record)[1:]
            right = [is_correct(question, each.answer) for each in answers]
            winner = meter.judge(question.messages, answers)[1]
            groups = agreeing_groups(question.prompt, [each.answer for each in answers])
            agreeing = next(len(group) for group in groups if winner in group)
            rows.append((np.mean(right[1:]), right[winner], right[0], agreeing))
        samples, won, first, agreement = np.array(rows, float).T
        gain = mean_estimate(100 * (won - first))
        print(
            f"{run.setup.sampling.temperature} | {samples.mean():.0%} | {won.mean():.0%} | "
            f"{gain.value:+.1f} [{gain.low:+.1f}, {gain.high:+.1f}] | "
            f"{auroc(agreement, won > 0):.3f}"
        )


def report_alone(meter: Meter, run: RunFolder) -> None:
    rows, whole = [], 0
    for record in run.records:
        question = question_of(record)
        (answer,), _ = meter.judge(question.messages, run.observations(record)[:1])
        whole += answer.finish == "stop"
        if answer.confidence.probability is not None:
            rows.append((answer.confidence.probability, is_correct(question, answer.answer)))
    claimed, right = np.array([row[0] for row in rows]), np.array([row[1] for row in rows])
    print(
        f"Greedy: {len(rows)} of {whole} rated, "
        f"{right.mean():.0%} right, {claimed.mean():.0%} claimed"
    )
    print(f"AUROC {estimate(auroc, claimed, right)}\nECE {estimate(ece, claimed, right)}")
    print(band_records(claimed, right))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
