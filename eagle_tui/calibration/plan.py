"""`eagle calibrate` from end to end. The chat runs the same work, in the background."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from eagle_tui.assistant import Assistant
from eagle_tui.calibration.checking import (
    NoProfileError,
    make_profile,
)
from eagle_tui.calibration.examples import Asked, read_asked
from eagle_tui.calibration.sizes import (
    FEWEST_GROUPS,
    FEWEST_QUESTIONS,
    FIRST_PROFILE_QUESTIONS,
    MOST_ASKED_AGAIN,
    MOST_GROUPS,
    MOST_QUESTIONS,
    QUESTIONS_PER_GROUP,
    QUESTIONS_PER_LATER_TURN,
)
from eagle_tui.confidence.meter import Meter, find_meter
from eagle_tui.confidence.profile import Profile, question_hash
from eagle_tui.confidence.profile_files import install_profile, setup_name
from eagle_tui.errors import EagleError
from eagle_tui.jobs import Job
from eagle_tui.paths import home
from eagle_tui.questions.built_in import uncovered_prompts
from eagle_tui.questions.built_in.chats import CHATS
from eagle_tui.questions.experiment import SAMPLES, Experiment
from eagle_tui.questions.question import Question
from eagle_tui.questions.records import question_of
from eagle_tui.questions.run_folder import RunFolder, is_run, open_run
from eagle_tui.questions.runner import Advanced, answer_questions, check_fit, unanswered
from eagle_tui.settings.schema import AnswerSettings

# In the time that one question takes.
_UNCOVERED_COST, _GROUP_COST = 0.25, 4.0
_MUST_MATCH = ("weights", "chat_template", "system", "score_prompt")
_HISTORIES = (*CHATS, *[()] * (len(CHATS) * (QUESTIONS_PER_LATER_TURN - 1)))


@dataclass(frozen=True)
class WorkLeft:
    """In the time that one question takes: to a first profile, and to the end."""

    to_first: float
    to_end: float


@dataclass(frozen=True)
class CalibrationProgress:
    stage: Advanced
    work: WorkLeft


@dataclass(frozen=True)
class Calibrated:
    profile: Profile
    path: Path


@dataclass(frozen=True)
class _Stage:
    name: str
    experiment: Experiment
    questions: list[Question]
    cost: float

    @cached_property
    def path(self) -> Path:
        setup = setup_name(self.experiment.profile_setup)
        return home() / "calibration" / setup / self.experiment.setup().digest[:12]

    def remaining(self) -> list[Question]:
        if not is_run(self.path):
            return self.questions
        return unanswered(self.questions, RunFolder(self.path))

    def asked(self) -> list[Asked]:
        """Whatever of its questions has been answered so far."""
        if not is_run(self.path):
            return []
        run, wanted = RunFolder(self.path), {question.id for question in self.questions}
        return [read_asked(run, record) for record in run.records if record.id in wanted]


class Calibration:
    """Its answers are kept, so running it again resumes."""

    def __init__(self, experiment: Experiment, limit: int | None = None) -> None:
        seeded = replace(experiment.answer, seed=experiment.answer.seed or 0)
        scoring = replace(experiment.scoring, layers=None, enabled=True)
        experiment = replace(experiment, answer=seeded, scoring=scoring, histories=_HISTORIES)
        self._experiment = experiment
        questions = experiment.shuffled()[: limit or MOST_QUESTIONS]
        groups = min(len(questions) // QUESTIONS_PER_GROUP, MOST_GROUPS)
        prompts = [Question(str(n), text, ()) for n, text in enumerate(uncovered_prompts())]
        # Only the state after each of these prompts is wanted.
        read_only = replace(
            experiment,
            questions=prompts,
            answer=AnswerSettings(seeded.system, max_tokens=1, seed=0),
            scoring=replace(scoring, enabled=False),
        )
        self._uncovered = _Stage("prompts read", read_only, prompts, _UNCOVERED_COST)
        self._singles = _Stage("answered", experiment, questions, 1)
        self._groups = _Stage(
            "rerolled",
            replace(experiment, best_of=SAMPLES),
            questions[: groups if groups >= FEWEST_GROUPS else 0],
            _GROUP_COST,
        )
        self._first = replace(self._singles, questions=questions[:FIRST_PROFILE_QUESTIONS])

    def work_left(self) -> WorkLeft:
        uncovered, first, singles, groups = (
            len(stage.remaining()) * stage.cost
            for stage in (self._uncovered, self._first, self._singles, self._groups)
        )
        return WorkLeft(uncovered + first, uncovered + singles + groups)

    @property
    def begun(self) -> bool:
        return is_run(self._uncovered.path)

    def would_extend(self, profile: Profile) -> bool:
        """Whether the profile is an early one of this calibration, and not made on others."""
        if not is_run(self._singles.path):
            return False
        return set(profile.questions) < {question_hash(q.prompt) for q in self._singles.questions}

    def run(self, assistant: Assistant, job: Job) -> Calibrated:
        """Emits `CalibrationProgress`; and `Calibrated` for early profiles, if none existed."""
        require_enough(len(self._singles.questions))
        if remaining := self._singles.remaining():
            if failure := assistant.engine.load(job).head_check.failure:
                raise EagleError(f"This model cannot be scored: {failure}. Choose another.")
            check_fit(self._experiment, remaining, assistant.engine, job)
        self._work(self._uncovered, assistant, job)
        for stage in (self._first, self._groups):
            self._work(stage, assistant, job)
            if not (stage.questions and self._singles.remaining()):
                continue
            if self._improves_on(self._installed(), stage):
                with suppress(NoProfileError):
                    profile = self._fit(self._singles.asked(), self._groups.asked())
                    if profile.informative:
                        job.emit(Calibrated(profile, install_profile(profile)))
        self._work(self._singles, assistant, job)
        return self._install(self._fit(self._singles.asked(), self._groups.asked()))

    def run_on_stored(self, folders: list[Path], assistant: Assistant, job: Job) -> Calibrated:
        """Fit on the answers of finished `eagle eval` runs."""
        singles: list[Asked] = []
        groups: list[Asked] = []
        setup = self._experiment.setup()
        runs = [RunFolder(folder) for folder in folders]
        for run in runs:
            if differing := [key for key in setup.differences(run.setup) if key in _MUST_MATCH]:
                raise EagleError(
                    f"The run in {run.path} differs in: {', '.join(differing)}. Give the -m and "
                    "the flags that it was made with."
                )
            kind = groups if (run.setup.best_of or 1) > 1 else singles
            kind += [read_asked(run, record) for record in run.records[:MOST_QUESTIONS]]
            if len({asked.temperature for asked in kind}) > 1:
                raise EagleError(f"The run in {run.path} has another temperature. Leave it out.")
        require_enough(len(singles))
        self._work(self._uncovered, assistant, job)
        single_runs = [run for run in runs if (run.setup.best_of or 1) == 1]
        if not any(run.setup.history for run in single_runs):
            again = self._as_later_turns(single_runs, singles[0].temperature)
            self._work(again, assistant, job)
            singles += again.asked()  # the fit takes a question's last answer
        return self._install(self._fit(singles, groups))

    def _as_later_turns(self, runs: list[RunFolder], temperature: float) -> _Stage:
        stored = (question_of(record) for run in runs for record in run.records[:MOST_QUESTIONS])
        by_hash = {question_hash(question.prompt): question for question in stored}
        count = min(len(by_hash) // QUESTIONS_PER_LATER_TURN, MOST_ASKED_AGAIN)
        # Two runs may use the same id.
        questions = [replace(by_hash[key], id=key) for key in sorted(by_hash)[:count]]
        answer = replace(self._experiment.answer, temperature=temperature)
        experiment = replace(self._experiment, questions=questions, answer=answer, histories=CHATS)
        # Neighbours in a batch then share the reading of their history.
        ordered = sorted(questions, key=lambda question: CHATS.index(experiment.history(question)))
        return _Stage("asked again as later turns", experiment, ordered, 1)

    def _work(self, stage: _Stage, assistant: Assistant, job: Job) -> None:
        remaining = len(stage.remaining())
        if not remaining:
            return
        before = self.work_left()

        def report(advanced: Advanced) -> None:
            work = (remaining - (advanced.total - advanced.done)) * stage.cost
            left = WorkLeft(max(before.to_first - work, 0), before.to_end - work)
            job.emit(CalibrationProgress(advanced, left))

        with open_run(stage.path, stage.experiment.setup()) as run:
            reporting = Job(report, job.cancelled)
            answer_questions(
                stage.name, stage.experiment, stage.questions, assistant, Meter(), run, reporting
            )

    def _installed(self) -> Profile | None:
        return find_meter(self._experiment.profile_setup, None).profile

    def _improves_on(self, installed: Profile | None, stage: _Stage) -> bool:
        """Whether an early profile would replace nothing, or add rerolls to this one's first."""
        if installed is None:
            return True
        return stage is self._groups and not installed.rerolls and self.would_extend(installed)

    def _fit(self, singles: list[Asked], groups: list[Asked]) -> Profile:
        experiment, run = self._experiment, RunFolder(self._uncovered.path)
        return make_profile(
            experiment.model.name,
            experiment.profile_setup,
            experiment.scoring.prompt.maximum,
            singles,
            groups,
            [run.question_states(record) for record in run.records],
        )

    def _install(self, profile: Profile) -> Calibrated:
        if not profile.informative and (old := self._installed()) and old.informative:
            raise NoProfileError(
                "No new profile: on these questions nothing tells right answers from wrong ones "
                f"(AUROC {profile.check.auroc.value:.2f}). Check the file's answers, or use others."
            )
        return Calibrated(profile, install_profile(profile))


def require_enough(questions: int) -> None:
    if questions < FEWEST_QUESTIONS:
        raise NoProfileError(
            f"No profile: too few questions ({questions}). It takes {FEWEST_QUESTIONS}, and "
            f"{FIRST_PROFILE_QUESTIONS} or more are better."
        )
