"""Asking questions through the chat's own engine, and recording the results."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import zip_longest

from eagle_tui.answering.assistant import Assistant
from eagle_tui.answering.query import Result
from eagle_tui.confidence.meter import Meter
from eagle_tui.confidence.result import Candidate
from eagle_tui.engine.client import Engine
from eagle_tui.errors import EagleError
from eagle_tui.messages import EarlierAnswer
from eagle_tui.questions.question import PASSAGE_PLACE, Question
from eagle_tui.runs.experiment import Experiment
from eagle_tui.runs.folder import RunFolder
from eagle_tui.runs.records import question_of, record_of
from eagle_tui.system.jobs import Job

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
    """Refuse a question that is too long, before any time is spent on the others.

    An attached passage is never the cause, since it is cut to fit.
    """
    posed = map(experiment.posed, questions)
    bare = (each if PASSAGE_PLACE in each.prompt else replace(each, passage="") for each in posed)
    requests = tuple(map(experiment.request, bare))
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

    def keep(question: Question, result: Result) -> None:
        nonlocal done
        run.add(record_of(question, result, run), result.candidates)
        done += 1
        job.emit(Advanced(stage, done, len(questions)))

    posed, asking = list(map(experiment.posed, remaining)), _Asking(assistant, meter, run, job)
    asking.ask([question for question in posed if _unwritten(question) is None], experiment, keep)
    waiting = [question for question in posed if _unwritten(question) is not None]
    for start in range(0, len(waiting), _CHATS_AT_ONCE):
        chats = asking.with_histories(waiting[start : start + _CHATS_AT_ONCE], experiment)
        asking.ask(chats, experiment, keep)


class _Asking:
    """It keeps what the model said in earlier turns, and what the meter showed for it."""

    def __init__(self, assistant: Assistant, meter: Meter, run: RunFolder, job: Job) -> None:
        self._assistant, self._meter, self._run, self._job = assistant, meter, run, job
        self._said: dict[object, tuple[str, EarlierAnswer | None]] = {}
        self._noted = 0

    def ask(
        self,
        questions: list[Question],
        experiment: Experiment,
        take: Callable[[Question, Result], None],
    ) -> None:
        # Neighbours in a batch share the reading of what they begin with.
        ordered = sorted(questions, key=lambda question: (question.system or "", question.passage))

        def check(index: int, result: Result | EagleError) -> None:
            if isinstance(result, EagleError):
                raise EagleError(f"Question {ordered[index].id}: {result}")
            take(ordered[index], result)

        queries = [experiment.query(each, self._earlier(each)) for each in ordered]
        self._assistant.run_many(queries, self._meter, check, self._job)

    def with_histories(self, questions: list[Question], experiment: Experiment) -> list[Question]:
        """With the model's answers in their histories: those that the run holds, or new ones."""
        self._note_records()
        scoring = replace(experiment.scoring, enabled=self._meter.looks_back)
        plain = replace(experiment, best_of=None, scoring=scoring)
        while True:
            questions = list(map(self._filled, questions))
            turns = {_key(turn): turn for turn in map(_unwritten, questions) if turn}
            if not turns:
                return questions
            self.ask(
                list(turns.values()), plain, lambda turn, result: self._note(turn, result.best)
            )

    def _note(self, turn: Question, answer: Candidate) -> None:
        shown = answer.as_earlier() if self._meter.looks_back else None
        self._said[_key(turn)] = answer.answer or _SILENCE, shown

    def _note_records(self) -> None:
        for record in self._run.records[self._noted :]:
            question, answers = question_of(record), self._run.observations(record)
            shown = [each if each.judged else None for each in answers[0].earlier]
            for turn, (_, said), known in zip_longest(_turns(question), record.history, shown):
                self._said[_key(turn)] = said, known
            if record.answer and not record.given:
                candidates, chosen = self._meter.judge(question.messages, answers)
                self._note(question, candidates[chosen])
        self._noted = len(self._run.records)

    def _earlier(self, question: Question) -> list[EarlierAnswer | None]:
        known = (self._said.get(_key(turn), ("", None)) for turn in _turns(question))
        pairs = zip(known, question.history, strict=True)
        return [shown if text == said else None for (text, shown), (_, said) in pairs]

    def _filled(self, question: Question) -> Question:
        while (turn := _unwritten(question)) and _key(turn) in self._said:
            later = question.history[len(turn.history) + 1 :]
            history = (*turn.history, (turn.question, self._said[_key(turn)][0]), *later)
            question = replace(question, history=history)
        return question


def _key(question: Question) -> object:
    return question.messages, question.system


def _turns(question: Question) -> list[Question]:
    """Those of its history, each as it was asked."""
    return [
        Question(question.id, asked, (), history=question.history[:turn], system=question.system)
        for turn, (asked, _) in enumerate(question.history)
    ]


def _unwritten(question: Question) -> Question | None:
    """The first question of its history that the model has yet to answer."""
    pairs = zip(_turns(question), question.history, strict=True)
    return next((turn for turn, (_, said) in pairs if not said), None)
