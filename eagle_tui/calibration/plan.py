"""`eagle calibrate` from end to end. The chat runs the same work, in the background."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from eagle_tui.answering.assistant import Assistant
from eagle_tui.calibration.examples import (
    FIRST_PROFILE_QUESTIONS,
    Asked,
    NoProfileError,
    read_asked,
    require_enough,
)
from eagle_tui.calibration.stages import (
    QUESTIONS_PER_LATER_TURN,
    Stage,
    asking_again,
    harder_facts,
    kind_by_kind,
    quick_facts,
    reading_prompts,
    rerolling,
)
from eagle_tui.confidence.meter import Meter, find_meter
from eagle_tui.confidence.profiles.by_kind import KindProfile
from eagle_tui.confidence.profiles.files import find_profile, install_profile
from eagle_tui.confidence.profiles.protocol import Behaviour, Profile, question_hash
from eagle_tui.errors import EagleError
from eagle_tui.questions.built_in.chats import CHATS
from eagle_tui.questions.built_in.variations import SYSTEMS
from eagle_tui.runs.experiment import Experiment
from eagle_tui.runs.folder import RunFolder, is_run, open_run
from eagle_tui.runs.runner import Advanced, answer_questions, check_fit
from eagle_tui.system.jobs import Job
from eagle_tui.system.paths import home

_MUST_MATCH = ("weights", "chat_template", "score_prompt")
_HISTORIES = (*CHATS, *[()] * (len(CHATS) * (QUESTIONS_PER_LATER_TURN - 1)))
_OWN_SYSTEM_SHARES = 6  # against one for each of the others
MOST_QUESTIONS = 5000
SELF_RATED_QUESTIONS = 150  # only the EAGLE score's k is chosen from them
FEWEST_SYSTEM_PROMPTS = 4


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


class Calibration:
    """Its answers are kept, so running it again resumes."""

    def __init__(
        self, experiment: Experiment, limit: int | None = None, *, is_only_quick: bool = False
    ) -> None:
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
        self._is_built_in = any(question.added for question in questions)
        self._quick = quick_facts(self._singles)
        self._steps = [replace(self._singles, questions=questions[:FIRST_PROFILE_QUESTIONS])]
        if self._is_built_in:
            self._steps = kind_by_kind(self._singles, self._quick)
        self._prompts = reading_prompts(experiment, self._steps[0].questions)
        self._groups = rerolling(experiment, questions)
        self._is_only_quick = is_only_quick
        self._behaviour: Behaviour | None = None

    def work_left(self) -> WorkLeft:
        quick = _cost(self._quick)
        if self._is_only_quick:
            return WorkLeft(quick, quick)
        first = quick if self._is_built_in else _cost(self._prompts, self._steps[0])
        return WorkLeft(first, _cost(self._prompts, self._singles, self._groups))

    @property
    def begun(self) -> bool:
        return is_run(self._prompts.path) or is_run(self._singles.path)

    def would_extend(self, profile: Profile) -> bool:
        """Whether the profile is an early one of this calibration, and not made on others."""
        if not is_run(self._singles.path):
            return False
        questions = (*self._singles.questions, *self._harder().questions)
        return set(profile.questions) < {question_hash(each.identity) for each in questions}

    def run(self, assistant: Assistant, job: Job) -> Calibrated:
        """Emits `CalibrationProgress`; and `Calibrated` whenever an early profile rates more."""
        require_enough(len(self._singles.questions))
        if failure := self._singles.remaining() and assistant.engine.load(job).head_check.failure:
            raise EagleError(f"This model cannot be scored: {failure}. Choose another.")
        self._behaviour = assistant.behaviour(job)
        if self._is_only_quick:
            self._refuse_to_weaken()
            return self._install(self._run_quick(assistant, job))
        if self._is_built_in and self._installed() is None:
            with suppress(NoProfileError):
                self._install_early(self._run_quick(assistant, job), job)
        check_fit(self._experiment, self._singles.remaining(), assistant.engine, job)
        self._work(self._prompts, assistant, job)
        for stage in (*self._steps, self._groups):
            is_news = bool(stage.remaining())
            self._work(stage, assistant, job)
            installed = self._installed()
            may_gain = installed is None or (is_news and self.would_extend(installed))
            if may_gain and stage.questions and self._singles.remaining():
                with suppress(NoProfileError):
                    self._install_early(self._fit_so_far(), job)
        self._work(self._singles, assistant, job)
        return self._install(self._fit_so_far())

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
        self._behaviour = assistant.behaviour(job)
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

    def _run_quick(self, assistant: Assistant, job: Job) -> KindProfile:
        from eagle_tui.calibration.quick_fit import make_quick_profile

        self._work(self._quick, assistant, job)
        self._work(harder := self._harder(), assistant, job)
        name, setup = self._experiment.model.name, self._experiment.profile_setup
        return make_quick_profile(name, setup, self._quick.asked() + harder.asked())

    def _harder(self) -> Stage:
        stage = harder_facts(self._quick)
        return stage if self._is_built_in else replace(stage, questions=[])

    def _refuse_to_weaken(self) -> None:
        path, installed = find_profile(self._experiment.profile_setup), self._installed()
        quick = len(self._quick.questions) + len(self._harder().questions)
        if path and path.is_relative_to(home()) and installed and len(installed.questions) > quick:
            raise EagleError(
                f"Your profile for this model was made on more questions than --quick asks. To "
                f"replace it all the same, delete {path}."
            )

    def _installed(self) -> Profile | None:
        return find_meter(self._experiment.profile_setup, None, self._behaviour).profile

    def _install_early(self, profile: KindProfile, job: Job) -> None:
        """Unless it would take a frequency away from a kind that has one."""
        installed = self._installed()
        before = installed.rated if installed else set()
        if profile.informative and before <= profile.rated:
            calibrated = self._install(profile)
            if before != profile.rated:
                job.emit(calibrated)

    def _fit_so_far(self) -> KindProfile:
        singles = self._singles.asked() + self._harder().asked()
        return self._fit(singles, self._groups.asked(), self._prompts)

    def _fit(self, singles: list[Asked], groups: list[Asked], prompts: Stage) -> KindProfile:
        # scikit-learn takes a second to import, and the chat loads this module at its start.
        from eagle_tui.calibration.making import make_profile

        experiment, installed = self._experiment, self._installed()
        name, k = experiment.model.name, installed.k if installed else None
        return make_profile(name, experiment.profile_setup, singles, groups, prompts.asked(), k)

    def _install(self, profile: KindProfile) -> Calibrated:
        if not profile.informative and (old := self._installed()) and old.informative:
            raise NoProfileError(
                "No new profile: on these questions nothing tells right answers from wrong ones "
                f"(AUROC {profile.check.auroc.value:.2f}). Check the file's answers, or use others."
            )
        profile = replace(profile, behaviour=self._behaviour)
        return Calibrated(profile, install_profile(profile))


def _cost(*stages: Stage) -> float:
    return sum(len(stage.remaining()) * stage.cost for stage in stages)
