"""`eagle calibrate`"""

from pathlib import Path
from typing import Any

import click

from eagle_tui.calibration.sizes import MOST_QUESTIONS
from eagle_tui.cli import options


@click.command()
@click.argument("sources", metavar="[FILE...]", nargs=-1)
@click.option(
    "--limit",
    metavar="N",
    type=click.IntRange(1, MOST_QUESTIONS),
    help="Ask a random N of the questions.",
)
@click.option("--show", is_flag=True, help="Print the verdict of the profile in use, and its path.")
@click.option("--install", metavar="PROFILE", type=Path, help="Use a profile made elsewhere.")
@click.option("--json", "as_json", is_flag=True, help="Print the verdict as JSON.")
@options.model_options
@options.sampling_options
@options.score_options
def calibrate(sources: tuple[str, ...], **given: Any) -> None:
    """Make the meter true for a model, by asking it questions with known answers.

    With no FILE, it asks the built-in questions, and needs no network. A FILE is as for eval; or
    give the folders of eval runs, to fit on their answers. It can be stopped and resumed.
    """
    # It brings in numpy and scikit-learn, which the other commands start without.
    from eagle_tui.cli.calibration_run import run_calibration

    run_calibration(sources, given)
