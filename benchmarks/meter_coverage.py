"""Which everyday prompts get a frequency, and what the meter says of invented things.

uv run python benchmarks/meter_coverage.py MODEL DIR     (resumes in DIR)
"""

import csv
from collections import Counter
from pathlib import Path

import click

from eagle_tui.cli.long_runs import ProgressLines, running
from eagle_tui.cli.terminal import fetch_with_progress
from eagle_tui.confidence.bands import NAMES, band_of
from eagle_tui.confidence.meter import find_meter
from eagle_tui.models.reference import parse_reference
from eagle_tui.questions.built_in.written import DENIALS
from eagle_tui.questions.experiment import ANSWERS_AT_ONCE, Experiment
from eagle_tui.questions.question import Question
from eagle_tui.questions.records import reread
from eagle_tui.questions.run_folder import open_run
from eagle_tui.questions.runner import answer_questions
from eagle_tui.settings.schema import AnswerSettings, EngineSettings, ScoreSettings

DATA = Path(__file__).parent / "data"


def questions() -> list[Question]:
    with (DATA / "chat_prompts.tsv").open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        prompts = [(row["kind"], row["prompt"]) for row in rows]
    invented = (DATA / "invented_things.txt").read_text("utf-8").splitlines()
    prompts += [("invented", line) for line in invented]
    return [Question(f"{kind}-{n}", text, tuple(DENIALS)) for n, (kind, text) in enumerate(prompts)]


@click.command()
@click.argument("model")
@click.argument("folder", type=Path)
def main(model: str, folder: Path) -> None:
    experiment = Experiment(
        questions(),
        fetch_with_progress(parse_reference(model), offline=False),
        EngineSettings(max_candidates=ANSWERS_AT_ONCE),
        AnswerSettings(seed=0),
        ScoreSettings(),
    )
    meter = find_meter(experiment.profile_setup, None)
    with (
        running(experiment, ProgressLines().report) as (assistant, job),
        open_run(folder, experiment.setup()) as run,
    ):
        answer_questions("answered", experiment, experiment.questions, assistant, meter, run, job)
        reread(run, meter, experiment.questions)

    shown: dict[str, Counter[str]] = {}
    for record in run.records:
        kind, probability = record.id.partition("-")[0], record.scores["meter"]
        if kind == "invented" and (record.correct or record.reason_code == "declined"):
            kind = "invented, and the model denied or declined"
        word = str(record.reason_code) if probability is None else NAMES[band_of(probability)]
        shown.setdefault(kind, Counter())[word] += 1
    print("| Kind | Prompts | With a frequency | Shown as |\n|---|---|---|---|")
    for kind, words in shown.items():
        detail = ", ".join(f"{word} {count}" for word, count in words.most_common())
        print(f"| {kind} | {words.total()} | {sum(words[name] for name in NAMES)} | {detail} |")


if __name__ == "__main__":
    main()
