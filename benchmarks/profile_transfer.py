"""How true a profile stays on runs that it was not made for: another quantization, system prompt
or temperature. Eagle's rules for voiding a profile are set aside, and no model is run.

uv run python benchmarks/profile_transfer.py PROFILE RUN...
"""

from pathlib import Path

import click
import numpy as np

from eagle_tui.confidence.metrics import auroc, brier, chance_ece, ece
from eagle_tui.confidence.predictor import sigmoid
from eagle_tui.engine.profiles import read_profile
from eagle_tui.evaluation.calibration.examples import read_asked
from eagle_tui.evaluation.run_folder import RunFolder


@click.command()
@click.argument("profile_path", metavar="PROFILE", type=Path)
@click.argument("folders", metavar="RUN...", type=Path, nargs=-1, required=True)
def main(profile_path: Path, folders: tuple[Path, ...]) -> None:
    profile = read_profile(profile_path)
    fitted = set(profile.questions)
    print("| Run | Answers | In scope | Right | Claimed | AUROC | ECE | ECE by chance | Brier |")
    print("|---" * 9 + "|")
    for run in map(RunFolder, folders):
        asked = (read_asked(run, record) for record in run.records)
        examples = [e for each in asked if each.question not in fitted for e in each.examples]
        if not examples:
            raise click.ClickException(f"{run.path} has no rated answer that the fit did not see.")
        correct = np.array([example.correct for example in examples])
        odds = [profile.predictor.log_odds(example.evidence) for example in examples]
        claimed = sigmoid(odds).clip(*profile.bounds)
        in_scope = profile.scope([example.evidence.probed["question"] for example in examples]) >= 0
        shares = (f"{values.mean():.0%}" for values in (in_scope, correct, claimed))
        figures = (auroc(claimed, correct), ece(claimed, correct), chance_ece(claimed))
        cells = (f"{figure:.3f}" for figure in (*figures, brier(claimed, correct)))
        print(f"| {' | '.join([run.path.name, str(len(examples)), *shares, *cells])} |")


if __name__ == "__main__":
    main()
