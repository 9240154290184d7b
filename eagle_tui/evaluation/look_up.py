"""A run with the library. The unaided answers and the looked-up ones are runs of their own."""

from dataclasses import replace

from msgspec import structs

from eagle_tui.answering.assistant import Assistant
from eagle_tui.answering.query import Query, Result
from eagle_tui.answering.steps import Ask
from eagle_tui.confidence.meter import Meter
from eagle_tui.engine.protocol import Rated, Timing
from eagle_tui.errors import EagleError
from eagle_tui.questions.question import Question
from eagle_tui.runs.experiment import Experiment
from eagle_tui.runs.folder import RunFolder
from eagle_tui.runs.format import Record
from eagle_tui.runs.records import question_of, record_of, rejudged
from eagle_tui.runs.runner import Advanced
from eagle_tui.system.jobs import Job


def answer_with_library(
    experiment: Experiment,
    firsts: list[Record],
    runs: tuple[RunFolder, RunFolder, RunFolder],
    assistant: Assistant,
    meter: Meter,
    job: Job,
) -> None:
    """`runs` has the unaided answers, the looked-up ones, and those that would be shown."""
    unaided, looked_up, shown = runs
    attributes = {question.id: question.attributes for question in experiment.questions}
    posed = [replace(question_of(each), attributes=attributes[each.id]) for each in firsts]
    seconds, results = {record.id: record for record in looked_up.records}, dict[int, Result]()
    asked, searched = set[int](), set[int]()

    def report_search(index: int) -> None:
        """Every question is searched for before the model answers any."""
        if index not in searched:
            searched.add(index)
            job.emit(Advanced("searched for in the library", len(searched), len(posed)))

    def recorded(index: int, ask: Ask) -> Rated | None:
        """The library may have changed since a question was looked up."""
        report_search(index)
        run, record = (
            (looked_up, seconds.get(posed[index].id)) if ask.sources else (unaided, firsts[index])
        )
        if record is None or (record.sources or ()) != ask.sources:
            asked.add(index)
            return None
        answer = replace(run.chosen(record), question_state=run.question_states(record))
        return Rated((answer,), Timing(0, 0, 0, 0, 0, 0))

    def take(index: int, result: Result | EagleError) -> None:
        if isinstance(result, EagleError):
            raise EagleError(f"Question {posed[index].id}: {result}")
        new = next((each for each in result.attempts if each.sources), None)
        if index in asked and new:
            if (key := posed[index].id) in seconds:
                looked_up.replace_records([each for each in looked_up.records if each.id != key])
            alone = replace(result, attempts=(new,), chosen=0)
            looked_up.add(record_of(posed[index], alone, looked_up), [new.candidate])
        results[index] = result
        report_search(index)
        if len(searched) == len(posed):
            job.emit(Advanced("tried in the library", len(results), len(posed)))

    def query(question: Question, first: Record) -> Query:
        earlier = [each if each.judged else None for each in unaided.chosen(first).earlier]
        return replace(experiment.query(question, earlier), notices=first.notices)

    queries = list(map(query, posed, firsts))
    assistant.run_many(queries, meter, take, job, recorded)

    # Before records counted their attempts, a winner's number was not lowered for being chosen.
    unlowered = {record.id for record in shown.records if record.attempts is None}
    shown.replace_records([])
    for index, result in sorted(results.items()):
        record = record_of(posed[index], result, shown)
        if record.id in unlowered and index not in asked:
            alone = rejudged(record, posed[index], [result.best], experiment, meter, shown)
            record = structs.replace(alone, attempts=None)
        shown.add(record, [result.best])
