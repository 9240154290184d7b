"""`eagle eval`"""

import json
from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import click

from eagle_tui.answering.query import Policy
from eagle_tui.cli import options
from eagle_tui.cli.long_runs import (
    ProgressLines,
    experiment_for,
    questions_from,
    recognised,
    running,
)
from eagle_tui.cli.terminal import say, show
from eagle_tui.confidence.meter import Meter
from eagle_tui.errors import UsageError
from eagle_tui.evaluation.evaluation import Evaluation
from eagle_tui.evaluation.methods.names import METHODS, parse_methods
from eagle_tui.evaluation.report.text import format_summary
from eagle_tui.library.store import Library
from eagle_tui.runs.experiment import TWO_EARLIER_TURNS
from eagle_tui.runs.folder import RunFolder, is_run, read_setup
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
@click.option(
    "--no-self-rating", is_flag=True, help="Skip the scoring turn: quicker, with no EAGLE score."
)
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
@options.explicit_evidence_options
@options.model_options
@options.sampling_options
@options.score_options
def evaluate(sources: tuple[str, ...], **given: Any) -> None:
    """Measure the scores on questions with known answers.

    A FILE is JSONL, JSON, CSV or TSV; built-in; or triviaqa, gsm8k or mmlu, to download the
    paper's split.
    """
    methods = parse_methods(",".join(given["methods"]))
    if methods and given["no_self_rating"]:
        raise UsageError("--methods needs the scoring turn. Leave out --no-self-rating.")
    if given["library_use"] != "never":
        if methods or given["best_of"]:
            raise UsageError("--look-up compares two answers. Leave out --methods and --best-of.")
        if Library().is_empty:
            raise UsageError("The library is empty. Add to it, or leave out --look-up.")
    experiment = replace(
        experiment_for(questions_from(sources, given), given),
        best_of=given["best_of"],
        histories=(TWO_EARLIER_TURNS if given["third_turn"] else (),),
        policy=Policy(given["library_use"], given["checks"]),
    )
    with running(experiment, ProgressLines().report) as (assistant, job):
        meter = Meter(None, given["layers"])
        if not given["no_profile"]:
            recognised(assistant, job)
            meter = assistant.meter(experiment.answer.system, experiment.scoring)
        if meter.no_profile_reason.reason_code != "no_profile":
            say(f"There will be no meter. {meter.no_profile_reason.reason}")
        begun = read_setup(given["out"]) if is_run(given["out"]) else None
        hot = begun.sampling.temperature if begun and begun.best_of else meter.reroll_temperature
        experiment = replace(experiment, reroll_temperature=hot)  # a new profile must not end a run
        evaluation = Evaluation(experiment, meter, methods, given["limit"], given["offline"])
        summary = evaluation.run(given["out"], assistant, job)
    for notice, count in Counter(
        n for r in RunFolder(given["out"]).records for n in r.notices
    ).items():
        say(f"For {count:,} of the questions: {notice}")
    show(json.dumps(asdict(summary)) if given["as_json"] else format_summary(summary))
    say(f"The report is {given['out'] / 'report.html'}")
