"""`eagle eval`"""

from pathlib import Path
from typing import Any

import click

from eagle_tui.cli import options
from eagle_tui.evaluation.methods.names import METHODS
from eagle_tui.settings.schema import MAX_CANDIDATES


@click.command("eval")
@click.argument("sources", metavar="FILE...", nargs=-1, required=True)
@click.option(
    "--out", metavar="DIR", type=Path, required=True, help="Where to record the run, or resume it."
)
@click.option(
    "--limit", metavar="N", type=click.IntRange(1), help="Ask a random N of the questions."
)
@click.option(
    "--best-of",
    metavar="N",
    type=click.IntRange(1, MAX_CANDIDATES),
    help="Sample N answers to each, and grade the most confident.",
)
@click.option(
    "--methods",
    metavar="LIST",
    multiple=True,
    help=f"Add, with commas between: {', '.join(METHODS)}; or all.",
)
@click.option("--third-turn", is_flag=True, help="Ask each question after two other exchanges.")
@click.option("--no-profile", is_flag=True, help="Compute no meter, and leave no question out.")
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
@options.model_options
@options.sampling_options
@options.score_options
def evaluate(sources: tuple[str, ...], **given: Any) -> None:
    """Measure the scores on questions with known answers.

    A FILE is JSONL, JSON, CSV or TSV; built-in; or triviaqa, gsm8k or mmlu, to download the
    paper's split.
    """
    # It brings in numpy, which the other commands start without.
    from eagle_tui.cli.evaluation_run import run_evaluation

    run_evaluation(sources, given)
