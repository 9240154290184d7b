"""How true a profile stays on runs that it was not made for: another quantization, system prompt,
temperature or setting of thinking. Eagle's rules for voiding are set aside, and no model is run.

uv run python benchmarks/profile_transfer.py PROFILE RUN...
"""

from pathlib import Path

import click
import numpy as np

from eagle_tui.calibration.examples import Example, read_asked
from eagle_tui.confidence.metrics import auroc, brier, chance_ece, ece
from eagle_tui.confidence.predictor import sigmoid
from eagle_tui.confidence.profile import Profile
from eagle_tui.confidence.profile_files import read_profile
from eagle_tui.questions.run_folder import RunFolder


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
        thought = [example for example in examples if example.thinks]
        direct = [example for example in examples if not example.thinks]
        print(_row(run.path.name, profile, examples))
        if thought and direct:
            print(_row("... that thought", profile, thought))
            print(_row("... that did not", profile, direct))


def _row(name: str, profile: Profile, examples: list[Example]) -> str:
    correct = np.array([example.correct for example in examples])
    odds = [profile.predictor.log_odds(example.evidence) for example in examples]
    claimed = sigmoid(odds).clip(*profile.bounds)
    in_scope = profile.scope([example.evidence.probed["question"] for example in examples]) >= 0
    shares = (f"{values.mean():.0%}" for values in (in_scope, correct, claimed))
    figures = (auroc(claimed, correct), ece(claimed, correct), chance_ece(claimed))
    cells = (f"{figure:.3f}" for figure in (*figures, brier(claimed, correct)))
    return f"| {' | '.join([name, str(len(examples)), *shares, *cells])} |"


if __name__ == "__main__":
    main()
