"""The work of `eagle eval`."""

import json
from dataclasses import asdict, replace

from eagle_tui.cli import options
from eagle_tui.cli.long_runs import ProgressLines, experiment_for, questions_from, running
from eagle_tui.cli.terminal import say, show
from eagle_tui.engine.meter import Meter, find_meter
from eagle_tui.evaluation.evaluation import Evaluation
from eagle_tui.evaluation.methods.names import parse_methods
from eagle_tui.evaluation.report.text import format_summary
from eagle_tui.questions.experiment import TWO_EARLIER_TURNS


def run_evaluation(sources: tuple[str, ...], given: options.Given) -> None:
    methods = parse_methods(",".join(given["methods"]))
    experiment = replace(
        experiment_for(questions_from(sources, given), given),
        best_of=given["best_of"],
        histories=(TWO_EARLIER_TURNS if given["third_turn"] else (),),
    )
    layers = given["layers"]
    meter = (
        Meter(None, layers) if given["no_profile"] else find_meter(experiment.profile_setup, layers)
    )
    if meter.lack.reason_code != "no_profile":
        say(f"There will be no meter. {meter.lack.reason}")
    evaluation = Evaluation(experiment, meter, methods, given["limit"], given["offline"])
    with running(experiment, ProgressLines().report) as (engine, job):
        summary = evaluation.run(given["out"], engine, job)
    show(json.dumps(asdict(summary)) if given["as_json"] else format_summary(summary))
    say(f"The report is {given['out'] / 'report.html'}")
