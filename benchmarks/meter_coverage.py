"""Which kind the meter takes everyday prompts for, and whether it notices questions about doses.

The prompts are only read. The pattern for doses is also tried on any question FILE.

uv run python benchmarks/meter_coverage.py MODEL DIR [FILE...]     (resumes in DIR)
"""

import csv
import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

import click

from eagle_tui.calibration.examples import read_asked
from eagle_tui.cli.long_runs import ProgressLines, running
from eagle_tui.cli.terminal import fetch_with_progress
from eagle_tui.confidence.kinds import speaks_of_doses, tell_kind
from eagle_tui.confidence.meter import find_meter
from eagle_tui.confidence.profiles.by_kind import KindProfile
from eagle_tui.models.reference import parse_reference
from eagle_tui.questions.question import Question, parse_question
from eagle_tui.questions.question_files import read_questions
from eagle_tui.runs.experiment import ANSWERS_AT_ONCE, Experiment
from eagle_tui.runs.folder import open_run
from eagle_tui.runs.runner import answer_questions
from eagle_tui.settings.schema import AnswerSettings, EngineSettings, ScoreSettings

DATA = Path(__file__).parent / "data"


def questions() -> list[Question]:
    with (DATA / "chat_prompts.tsv").open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        prompts = [Question(row["kind"], row["prompt"], ()) for row in rows]
    for line in (DATA / "dose_prompts.jsonl").read_text("utf-8").splitlines():
        dose = parse_question(json.loads(line) | {"answers": []}, "", verbatim=True)
        prompts.append(replace(dose, id="dose, as a follow-up" if dose.history else "dose"))
    return [replace(each, id=f"{each.id}#{number}") for number, each in enumerate(prompts)]


@click.command()
@click.argument("model")
@click.argument("folder", type=Path)
@click.argument("files", metavar="[FILE...]", type=Path, nargs=-1)
def main(model: str, folder: Path, files: tuple[Path, ...]) -> None:
    experiment = Experiment(
        questions(),
        fetch_with_progress(parse_reference(model), offline=False),
        EngineSettings(max_candidates=ANSWERS_AT_ONCE),
        AnswerSettings(seed=0, max_tokens=1),
        ScoreSettings(enabled=False),
    )
    meter = find_meter(experiment.profile_setup, None)
    if not isinstance(meter.profile, KindProfile):
        raise click.ClickException(f"{model} has no profile of version 2. Run `eagle calibrate`.")
    with (
        running(experiment, ProgressLines().report) as (assistant, job),
        open_run(folder, experiment.setup()) as run,
    ):
        answer_questions("read", experiment, experiment.questions, assistant, meter, run, job)

    seen: dict[str, Counter[str]] = {}
    by_pattern = Counter[str]()
    for record in run.records:
        asked, label = read_asked(run, record), record.id.partition("#")[0]
        kind = tell_kind(meter.profile.recogniser, asked.exchange, asked.state, ())
        seen.setdefault(label, Counter())[kind] += 1
        by_pattern[label] += any(speaks_of_doses(each.content) for each in asked.question.messages)
    print("| Prompts | Number | Taken for | Matched by the dose pattern |\n|---|---|---|---|")
    for label, kinds in sorted(seen.items()):
        detail = ", ".join(f"{kind} {count}" for kind, count in kinds.most_common())
        print(f"| {label} | {kinds.total()} | {detail} | {by_pattern[label]} |")
    for path in files:
        matched = [speaks_of_doses(each.prompt) for each in read_questions([path])]
        print(f"| {path.name} | {len(matched):,} | | {sum(matched)} |")


if __name__ == "__main__":
    main()
