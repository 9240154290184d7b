"""`eagle score`"""

from pathlib import Path
from typing import Any

import click

from eagle_tui.answering.attaching import read_attachments
from eagle_tui.answering.query import Policy, Query
from eagle_tui.cli import options
from eagle_tui.cli.one_shot import run_query
from eagle_tui.cli.score_file import score_file
from eagle_tui.cli.score_source import check_alone, print_report
from eagle_tui.cli.terminal import EXIT_FAILURE, show
from eagle_tui.confidence.result import Candidate
from eagle_tui.confidence.wording import describe
from eagle_tui.engine.protocol import Request
from eagle_tui.errors import UsageError
from eagle_tui.messages import from_user
from eagle_tui.settings.schema import AnswerSettings


@click.command()
@click.argument("file", type=Path, required=False)
@click.option("--question", metavar="Q", help="The question that was asked.")
@click.option("--answer", metavar="A", help="The answer to score.")
@click.option(
    "-f",
    "--file",
    "sources",
    metavar="SOURCE",
    type=Path,
    multiple=True,
    help="Check the answer against this document. Without --question, no model is needed.",
)
@options.model_options
@options.output_options
@options.score_options
def score(
    file: Path | None,
    question: str | None,
    answer: str | None,
    sources: tuple[Path, ...],
    **given: Any,
) -> None:
    """Score an answer from anywhere, as if the model had given it.

    With FILE, a JSONL or CSV of questions and answers, it prints a line for each pair.
    With -f, it shows the line that each sentence rests on, and marks what the source lacks.
    """
    if file is not None and question is None and answer is None and not sources:
        all_scored = score_file(file, given)
    elif file is None and answer is not None and (question is not None or sources):
        all_scored = _score_one(question, answer, sources, given)
    else:
        raise UsageError("Give either a FILE, or --answer with --question or -f SOURCE.")
    if not all_scored:
        raise click.exceptions.Exit(EXIT_FAILURE)


def _score_one(
    question: str | None, answer: str, sources: tuple[Path, ...], given: options.Given
) -> bool:
    settings, scoring = AnswerSettings(given["system"]), options.score_settings(given)
    files, notices = read_attachments(sources)
    asked = from_user(*files, question or "")
    request = Request((asked,), settings, scoring, given=answer)
    if question is None:
        check_alone(request, notices, as_json=given["as_json"])
        return True

    def print_plain(best: Candidate) -> None:
        if files:
            print_report(best)
        show(describe(best.confidence))

    result = run_query(Query(request, Policy(check=True), notices=notices), given, print_plain)
    return result.best.confidence.eagle is not None
