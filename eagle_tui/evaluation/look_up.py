"""A run with the library: the answer that would be shown, out of an unaided and a looked-up one."""

from dataclasses import replace

from eagle_tui.confidence.meter import Meter
from eagle_tui.confidence.result import Candidate
from eagle_tui.jobs import Job
from eagle_tui.library.retrieval import Finding, find_passages
from eagle_tui.look_up import prefers_looked_up, wants_look_up
from eagle_tui.questions.question import Question
from eagle_tui.questions.records import make_record, question_of
from eagle_tui.questions.run_folder import RunFolder
from eagle_tui.questions.run_format import Record
from eagle_tui.settings.schema import LookUpMode


class LookUps:
    """`again` has the questions to ask a second time, with their passages."""

    def __init__(
        self,
        mode: LookUpMode,
        meter: Meter,
        questions: list[Question],
        unaided: RunFolder,
        job: Job,
    ) -> None:
        self._meter, self._questions = meter, {question.id: question for question in questions}
        self._firsts = {
            r.id: self._judged(unaided, r) for r in unaided.records if r.id in self._questions
        }
        self._findings: dict[str, Finding] = {}
        self.again: list[Question] = []
        for key, (posed, first) in self._firsts.items():
            finding = None if posed.passage or posed.given else find_passages(posed.messages, job)
            if finding and finding.sources and wants_look_up(mode, first, finding):
                self._findings[key] = finding
                self.again.append(replace(posed, sources=finding.sources))

    def is_current(self, record: Record) -> bool:
        """The library may have changed since it was answered."""
        return (
            record.id not in self._findings or record.sources == self._findings[record.id].sources
        )

    def record_shown(self, looked_up: RunFolder, run: RunFolder) -> None:
        seconds = {
            r.id: self._judged(looked_up, r) for r in looked_up.records if r.id in self._findings
        }
        run.replace_records([])
        for key, (posed, answer) in self._firsts.items():
            if key in seconds and prefers_looked_up(answer, seconds[key][1], self._findings[key]):
                posed, answer = seconds[key]
            run.add(make_record(posed, [answer], 0, run), [answer])

    def _judged(self, run: RunFolder, record: Record) -> tuple[Question, Candidate]:
        posed = replace(question_of(record), attributes=self._questions[record.id].attributes)
        (answer,), _ = self._meter.judge(posed.messages, run.observations(record))
        return posed, replace(answer, question_state=run.question_states(record))
