"""`eagle calibrate` from end to end. The chat runs the same work, in the background."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from eagle_tui.assistant import Assistant
from eagle_tui.calibration.examples import Asked, read_asked
from eagle_tui.calibration.sizes import (
    FEWEST_SYSTEM_PROMPTS,
    FIRST_PROFILE_QUESTIONS,
    MOST_QUESTIONS,
    QUESTIONS_PER_LATER_TURN,
    SELF_RATED_QUESTIONS,
    NoProfileError,
    require_enough,
)
from eagle_tui.calibration.stages import Stage, asking_again, reading_prompts, rerolling
from eagle_tui.confidence.meter import Meter, find_meter
from eagle_tui.confidence.profile import AnyProfile, Profile, question_hash
from eagle_tui.confidence.profile_files import install_profile
from eagle_tui.errors import EagleError
from eagle_tui.jobs import Job
from eagle_tui.questions.built_in.chats import CHATS
from eagle_tui.questions.built_in.variations import SYSTEMS
from eagle_tui.questions.experiment import Experiment
from eagle_tui.questions.run_folder import RunFolder, is_run, open_run
from eagle_tui.questions.runner import Advanced, answer_questions, check_fit

_MUST_MATCH = ("weights", "chat_template", "score_prompt")
_HISTORIES = (*CHATS, *[()] * (len(CHATS) * (QUESTIONS_PER_LATER_TURN - 1)))
_OWN_SYSTEM_SHARES = 6  # against one for each of the others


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
    profile: AnyProfile
    path: Path


class Calibration:
    """Its answers are kept, so running it again resumes."""

    def __init__(self, experiment: Experiment, limit: int | None = None) -> None:
        seeded = replace(experiment.answer, seed=experiment.answer.seed or 0)
        experiment = replace(experiment, answer=seeded)
        questions = experiment.shuffled()[: limit or MOST_QUESTIONS]
        self._experiment = experiment = replace(
            experiment,
            scoring=replace(experiment.scoring, layers=None, enabled=True, self_rating=False),
            histories=_HISTORIES,
            systems=(*SYSTEMS, *[seeded.system] * _OWN_SYSTEM_SHARES),
        )
        rated = frozenset(question.id for question in questions[:SELF_RATED_QUESTIONS])
        self._singles = Stage("answered", replace(experiment, self_rated=rated), questions)
        self._first = replace(self._singles, questions=questions[:FIRST_PROFILE_QUESTIONS])
        self._prompts = reading_prompts(experiment, self._first.questions)
        self._groups = rerolling(experiment, questions)

    def work_left(self) -> WorkLeft:
        prompts, first, singles, groups = (
            len(stage.remaining()) * stage.cost
            for stage in (self._prompts, self._first, self._singles, self._groups)
        )
        return WorkLeft(prompts + first, prompts + singles + groups)

    @property
    def begun(self) -> bool:
        return is_run(self._prompts.path)

    def would_extend(self, profile: AnyProfile) -> bool:
        """Whether the profile is an early one of this calibration, and not made on others."""
        if not is_run(self._singles.path):
            return False
        return set(profile.questions) < {question_hash(q.identity) for q in self._singles.questions}

    def run(self, assistant: Assistant, job: Job) -> Calibrated:
        """Emits `CalibrationProgress`; and `Calibrated` for early profiles, if none existed."""
        require_enough(len(self._singles.questions))
        if remaining := self._singles.remaining():
            if failure := assistant.engine.load(job).head_check.failure:
                raise EagleError(f"This model cannot be scored: {failure}. Choose another.")
            check_fit(self._experiment, remaining, assistant.engine, job)
        self._work(self._prompts, assistant, job)
        for stage in (self._first, self._groups):
            self._work(stage, assistant, job)
            if not (stage.questions and self._singles.remaining()):
                continue
            if self._improves_on(self._installed(), stage):
                with suppress(NoProfileError):
                    profile = self._fit(self._singles.asked(), self._groups.asked(), self._prompts)
                    if profile.informative:
                        job.emit(Calibrated(profile, install_profile(profile)))
        self._work(self._singles, assistant, job)
        return self._install(self._fit(self._singles.asked(), self._groups.asked(), self._prompts))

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
            if len({asked.temperature for asked in singles}) > 1:
                raise EagleError(f"The run in {run.path} has another temperature. Leave it out.")
        require_enough(len(singles))
        prompts = reading_prompts(self._experiment, (asked.question for asked in singles))
        self._work(prompts, assistant, job)
        varied = len({asked.system for asked in singles}) >= FEWEST_SYSTEM_PROMPTS
        if not (varied and any(asked.question.history for asked in singles)):
            self._work(again := asking_again(self._experiment, singles), assistant, job)
            singles += again.asked()  # the fit takes a question's last answer
        return self._install(self._fit(singles, groups, prompts))

    def _work(self, stage: Stage, assistant: Assistant, job: Job) -> None:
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

    def _installed(self) -> AnyProfile | None:
        return find_meter(self._experiment.profile_setup, None).profile

    def _improves_on(self, installed: AnyProfile | None, stage: Stage) -> bool:
        """Whether an early profile would replace nothing, or add rerolls to this one's first."""
        if installed is None:
            return True
        return stage is self._groups and not installed.rerolls and self.would_extend(installed)

    def _fit(self, singles: list[Asked], groups: list[Asked], prompts: Stage) -> Profile:
        # scikit-learn takes a second to import, and the chat loads this module at its start.
        from eagle_tui.calibration.making import make_profile

        experiment, installed = self._experiment, self._installed()
        name, k = experiment.model.name, installed.k if installed else None
        return make_profile(name, experiment.profile_setup, singles, groups, prompts.asked(), k)

    def _install(self, profile: Profile) -> Calibrated:
        if not profile.informative and (old := self._installed()) and old.informative:
            raise NoProfileError(
                "No new profile: on these questions nothing tells right answers from wrong ones "
                f"(AUROC {profile.check.auroc.value:.2f}). Check the file's answers, or use others."
            )
        return Calibrated(profile, install_profile(profile))
