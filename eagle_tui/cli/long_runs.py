"""What `eval` and `calibrate` share: their questions, their engine, and progress on stderr."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import click

from eagle_tui.answering.assistant import Assistant
from eagle_tui.cli import options
from eagle_tui.cli.one_shot import chosen_model
from eagle_tui.cli.terminal import EXIT_INTERRUPTED, ctrl_c_cancels, download_progress, say
from eagle_tui.confidence.profiles.protocol import Behaviour
from eagle_tui.engine.protocol import ModelInfo
from eagle_tui.errors import CancelledError, ChildDiedError, EagleError
from eagle_tui.questions.built_in import built_in_questions
from eagle_tui.questions.paper_sets import PAPER_SETS, ensure_paper_set
from eagle_tui.questions.question import Question
from eagle_tui.questions.question_files import read_questions
from eagle_tui.runs.experiment import ANSWERS_AT_ONCE, Experiment
from eagle_tui.runs.pace import Pace
from eagle_tui.runs.runner import Advanced
from eagle_tui.system.jobs import Job

BUILT_IN = "built-in"
_RESUME = "Run the same command to resume."
_SECONDS_BETWEEN_LINES = 10


def questions_from(sources: tuple[str, ...], given: options.Given) -> list[Question]:
    files = [name for name in sources if name.lower() != BUILT_IN or Path(name).is_file()]
    known = built_in_questions() if len(files) < len(sources) else []
    paths = [_question_file(name, given["offline"]) for name in files]
    return read_questions(paths, after=known)


def experiment_for(questions: list[Question], given: options.Given) -> Experiment:
    engine = options.engine_settings(given, max_candidates=ANSWERS_AT_ONCE)
    answer = replace(options.answer_settings(given), seed=given["seed"] or 0)
    scoring = options.score_settings(given)
    return Experiment(questions, chosen_model(given), engine, answer, scoring)


@contextmanager
def running(
    experiment: Experiment, emit: Callable[..., None] = lambda _event: None
) -> Iterator[tuple[Assistant, Job]]:
    """A model that loads when it is first needed, and a job that Ctrl-C cancels."""

    def warn(info: ModelInfo) -> None:
        for warning in info.warnings:
            say(warning)
        if info.head_check.failure:
            say(f"This model gets no EAGLE score: {info.head_check.failure}.")

    assistant = Assistant(experiment.model, experiment.engine, on_load=warn)
    with closing(assistant), ctrl_c_cancels() as cancelled:
        try:
            yield assistant, Job(emit, cancelled)
        except CancelledError:
            say(f"Stopped. {_RESUME}")
            raise click.exceptions.Exit(EXIT_INTERRUPTED) from None
        except ChildDiedError as error:
            raise EagleError(f"{error} {_RESUME}") from error


def recognised(assistant: Assistant, job: Job) -> Behaviour | None:
    """Stored answers can be read without a model that loads. It is then known by its name."""
    try:
        return assistant.recognise(job)
    except CancelledError:
        raise
    except EagleError:
        return None


class ProgressLines:
    """A line as each stage begins and ends, and every few seconds between."""

    def __init__(self) -> None:
        self._pace = Pace()
        self._stage = ""
        self._said_at = 0.0

    def report(self, advanced: Advanced, work_left: float | None = None) -> None:
        """Without `work_left`, the time left is the stage's own."""
        if advanced.stage != self._stage:
            self._stage, self._said_at = advanced.stage, -_SECONDS_BETWEEN_LINES
            if work_left is None:
                self._pace = Pace()
        left = advanced.total - advanced.done
        self._pace.observe(work := left if work_left is None else work_left)
        if not left or time.monotonic() >= self._said_at + _SECONDS_BETWEEN_LINES:
            self._said_at = time.monotonic()
            rest = f" · {duration} left" if work and (duration := self._pace.time_for(work)) else ""
            say(f"{advanced.done:,} of {advanced.total:,} {advanced.stage}{rest}")


def _question_file(name: str, offline: bool) -> Path:
    if name.lower() not in PAPER_SETS or Path(name).is_file():
        return Path(name)
    with download_progress(name) as job:
        return ensure_paper_set(name.lower(), job, offline=offline)
