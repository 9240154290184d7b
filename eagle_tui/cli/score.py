"""`eagle score`"""

from pathlib import Path
from typing import Any

import click

from eagle_tui.answering.query import Policy, Query
from eagle_tui.cli import options
from eagle_tui.cli.one_shot import run_query
from eagle_tui.cli.score_file import score_file
from eagle_tui.cli.terminal import EXIT_FAILURE, show
from eagle_tui.confidence.wording import describe
from eagle_tui.engine.protocol import score_request
from eagle_tui.errors import UsageError
from eagle_tui.settings.schema import AnswerSettings


@click.command()
@click.argument("file", type=Path, required=False)
@click.option("--question", metavar="Q", help="The question that was asked.")
@click.option("--answer", metavar="A", help="The answer to score.")
@options.model_options
@options.output_options
@options.score_options
def score(file: Path | None, question: str | None, answer: str | None, **given: Any) -> None:
    """Score an answer from anywhere, as if the model had given it.

    With FILE, a JSONL or CSV of questions and answers, it prints a line for each pair.
    """
    if file is not None and question is None and answer is None:
        all_scored = score_file(file, given)
    elif file is None and question is not None and answer is not None:
        settings, scoring = AnswerSettings(given["system"]), options.score_settings(given)
        query = Query(score_request(question, answer, settings, scoring), Policy(check=True))
        result = run_query(query, given, lambda best: show(describe(best.confidence)))
        all_scored = result.best.confidence.eagle is not None
    else:
        raise UsageError("Give either a FILE, or both --question and --answer.")
    if not all_scored:
        raise click.exceptions.Exit(EXIT_FAILURE)
