"""How true a profile stays on runs that it was not made for: another quantization or temperature.
Eagle's rules for voiding are set aside, and no model is run. Answers after thinking stand apart.

uv run python benchmarks/profile_transfer.py PROFILE RUN...
"""

import math
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from eagle_tui.calibration.examples import read_asked
from eagle_tui.confidence.meter import Meter
from eagle_tui.confidence.metrics import auroc, brier, chance_ece, ece, estimate
from eagle_tui.confidence.profiles.by_kind import KindProfile
from eagle_tui.confidence.profiles.files import read_profile
from eagle_tui.runs.folder import RunFolder


@click.command()
@click.argument("profile_path", metavar="PROFILE", type=Path)
@click.argument("folders", metavar="RUN...", type=Path, nargs=-1, required=True)
@click.option("--tokens-alone", is_flag=True, help="Do not weigh the self-rating.")
def main(profile_path: Path, folders: tuple[Path, ...], tokens_alone: bool) -> None:
    profile = read_profile(profile_path)
    if not isinstance(profile, KindProfile):
        raise click.ClickException(f"{profile_path} is of version 1. Run `eagle calibrate`.")
    if tokens_alone:
        profile = replace(profile, self_rated_facts=None)
    meter = Meter(replace(profile, temperatures=(0, math.inf)))
    print("| Run | Thought | Rated | Right | Claimed | AUROC | ECE | ECE by chance | Brier |")
    print("|---" * 9 + "|")
    for run in map(RunFolder, folders):
        rated: dict[bool, list[tuple[float, bool]]] = {}
        for asked in (read_asked(run, record) for record in run.records):
            for answer, right in zip(asked.answers, asked.correct, strict=True):
                (judged,), _ = meter.judge(asked.question.messages, [answer])
                probability = judged.confidence.probability
                if probability is not None and asked.hash not in profile.questions:
                    rated.setdefault(bool(answer.thinking), []).append((probability, right))
        for thought, pairs in rated.items():
            claimed, correct = map(np.array, zip(*pairs, strict=True))
            cells = [run.path.name, "yes" if thought else "no", str(len(pairs))]
            cells += [f"{correct.mean():.0%}", f"{claimed.mean():.0%}"]
            figures = [estimate(metric, claimed, correct) for metric in (auroc, ece)]
            cells += [figure.with_interval() if figure else "" for figure in figures]
            cells += [f"{chance_ece(claimed):.3f}", f"{brier(claimed, correct):.3f}"]
            print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
