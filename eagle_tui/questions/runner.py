"""Asking questions through the chat's own engine, and recording the results."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from eagle_tui.assistant import Assistant, Reply
from eagle_tui.confidence.meter import Meter
from eagle_tui.engine.client import Engine
from eagle_tui.errors import EagleError
from eagle_tui.jobs import Job
from eagle_tui.questions.experiment import Experiment
from eagle_tui.questions.question import Question
from eagle_tui.questions.records import make_record, question_of
from eagle_tui.questions.run_folder import RunFolder

_CHATS_AT_ONCE = 80  # a stop loses the histories that were written for them
_SILENCE = "…"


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
    requests = tuple(experiment.request(experiment.posed(question)) for question in questions)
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

    def keep(question: Question, reply: Reply) -> None:
        nonlocal done
        run.add(make_record(question, reply.candidates, reply.chosen, run), reply.candidates)
        done += 1
        job.emit(Advanced(stage, done, len(questions)))

    posed = list(map(experiment.posed, remaining))
    ready = [question for question in posed if _unwritten(question) is None]
    _ask(ready, experiment, assistant, meter, keep, job)
    waiting = [question for question in posed if _unwritten(question) is not None]
    for start in range(0, len(waiting), _CHATS_AT_ONCE):
        chats = _with_histories(
            waiting[start : start + _CHATS_AT_ONCE], experiment, assistant, run, job
        )
        _ask(chats, experiment, assistant, meter, keep, job)


def _ask(
    questions: list[Question],
    experiment: Experiment,
    assistant: Assistant,
    meter: Meter,
    take: Callable[[Question, Reply], None],
    job: Job,
) -> None:
    # Neighbours in a batch share the reading of what they begin with.
    ordered = sorted(questions, key=lambda question: (question.system or "", question.passage))

    def check(index: int, reply: Reply | EagleError) -> None:
        if isinstance(reply, EagleError):
            raise EagleError(f"Question {ordered[index].id}: {reply}")
        take(ordered[index], reply)

    if ordered:
        assistant.answer_each(list(map(experiment.request, ordered)), meter, check, job)


def _unwritten(question: Question) -> Question | None:
    """The first question of its history that the model has yet to answer."""
    for turn, (asked, said) in enumerate(question.history):
        if not said:
            earlier = question.history[:turn]
            return Question(question.id, asked, (), history=earlier, system=question.system)
    return None


def _with_histories(
    questions: list[Question],
    experiment: Experiment,
    assistant: Assistant,
    run: RunFolder,
    job: Job,
) -> list[Question]:
    """With the model's answers in their histories: those that the run holds, or new ones."""
    said: dict[object, str] = {}

    def key(question: Question) -> object:
        return question.messages, question.system

    for record in run.records:
        for turn, (asked, answer) in enumerate(record.history):
            said[
                key(Question("", asked, (), history=record.history[:turn], system=record.system))
            ] = answer
        if record.answer and not record.given:
            said[key(question_of(record))] = record.answer

    def note(question: Question, reply: Reply) -> None:
        said[key(question)] = reply.best.answer or _SILENCE

    def filled(question: Question) -> Question:
        while (turn := _unwritten(question)) and key(turn) in said:
            later = question.history[len(turn.history) + 1 :]
            history = (*turn.history, (turn.question, said[key(turn)]), *later)
            question = replace(question, history=history)
        return question

    plain = replace(experiment, best_of=None, scoring=replace(experiment.scoring, enabled=False))
    while True:
        questions = list(map(filled, questions))
        turns = {key(turn): turn for turn in map(_unwritten, questions) if turn}
        if not turns:
            return questions
        _ask(list(turns.values()), plain, assistant, Meter(), note, job)
