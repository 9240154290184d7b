"""Asking questions through the chat's own engine, and recording the results."""

from dataclasses import dataclass

from eagle_tui.assistant import Assistant, Reply
from eagle_tui.confidence.meter import Meter
from eagle_tui.engine.client import Engine
from eagle_tui.errors import EagleError
from eagle_tui.jobs import Job
from eagle_tui.questions.experiment import Experiment
from eagle_tui.questions.question import Question
from eagle_tui.questions.records import make_record
from eagle_tui.questions.run_folder import RunFolder


@dataclass(frozen=True)
class Advanced:
    """A stage of the work has got through `done` of its questions."""

    stage: str
    done: int
    total: int


def unanswered(questions: list[Question], run: RunFolder) -> list[Question]:
    done = {record.id for record in run.records}
    return [question for question in questions if question.id not in done]


def check_fit(experiment: Experiment, questions: list[Question], engine: Engine, job: Job) -> None:
    """Refuse a question that is too long, before any time is spent on the others."""
    requests = tuple(experiment.request(question) for question in questions)
    for question, refusal in zip(questions, engine.refusals(requests, job), strict=True):
        if refusal is not None:
            raise EagleError(f"Question {question.id}: {refusal}")


def answer_questions(
    stage: str,
    experiment: Experiment,
    questions: list[Question],
    assistant: Assistant,
    meter: Meter,
    run: RunFolder,
    job: Job,
) -> None:
    """Record those that the run lacks. The engine starts only if there are any."""
    remaining = unanswered(questions, run)
    if not remaining:
        return
    check_fit(experiment, remaining, assistant.engine, job)
    done = len(questions) - len(remaining)
    job.emit(Advanced(stage, done, len(questions)))

    def keep(index: int, reply: Reply | EagleError) -> None:
        nonlocal done
        if isinstance(reply, EagleError):
            raise EagleError(f"Question {remaining[index].id}: {reply}")
        record = make_record(remaining[index], reply.candidates, reply.chosen, run)
        run.add(record, reply.candidates)
        done += 1
        job.emit(Advanced(stage, done, len(questions)))

    assistant.answer_each(list(map(experiment.request, remaining)), meter, keep, job)
