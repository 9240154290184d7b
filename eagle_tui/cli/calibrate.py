"""`eagle calibrate`"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from eagle_tui.calibration.examples import NoProfileError, require_enough
from eagle_tui.calibration.plan import MOST_QUESTIONS, Calibrated, Calibration, CalibrationProgress
from eagle_tui.calibration.verdict import verdict
from eagle_tui.cli import options
from eagle_tui.cli.long_runs import (
    BUILT_IN,
    ProgressLines,
    experiment_for,
    questions_from,
    recognised,
    running,
)
from eagle_tui.cli.terminal import say, show
from eagle_tui.confidence.bands import NAMES, Validation
from eagle_tui.confidence.meter import find_meter
from eagle_tui.confidence.profiles.by_kind import KindProfile
from eagle_tui.confidence.profiles.files import find_profile, install_profile, read_profile
from eagle_tui.confidence.profiles.protocol import Profile
from eagle_tui.errors import EagleError, UsageError
from eagle_tui.runs.experiment import Experiment
from eagle_tui.runs.folder import RunFolder, is_run


@click.command()
@click.argument("sources", metavar="[FILE...]", nargs=-1)
@click.option(
    "--limit",
    metavar="N",
    type=click.IntRange(1, MOST_QUESTIONS),
    help="Ask a random N of the questions.",
)
@click.option(
    "--quick", is_flag=True, help="Ask about 100 questions, for frequencies on plain facts only."
)
@click.option("--add", is_flag=True, help="Only add what these runs teach to the profile in use.")
@click.option("--show", is_flag=True, help="Print the verdict of the profile in use, and its path.")
@click.option("--install", metavar="PROFILE", type=Path, help="Use a profile made elsewhere.")
@click.option("--json", "as_json", is_flag=True, help="Print the verdict as JSON.")
@options.model_options
@options.sampling_options
@options.score_options
def calibrate(sources: tuple[str, ...], **given: Any) -> None:
    """Make the meter true for a model, by asking it questions with known answers.

    With no FILE, it asks the built-in questions, and needs no network. A FILE is as for eval; or
    give the folders of eval runs, to fit on their answers. It can be stopped and resumed.
    """
    if given["quick"] and given["limit"]:
        raise UsageError("--quick chooses how many questions to ask. Leave out --limit.")
    asks = sources or given["limit"] or given["quick"]
    if sum(map(bool, (asks, given["show"], given["install"]))) > 1:
        raise UsageError("Give only one of: questions to ask, --show, --install.")
    if given["install"]:
        result = _install(given["install"], given)
    elif given["add"]:
        result = _added(sources, given)
    else:
        result = _in_use(given) if given["show"] else _calibrate(sources or (BUILT_IN,), given)
    profile = result.profile
    if given["as_json"]:
        status = "calibrated" if profile.informative else "uninformative"
        fields = {"model": profile.model, "profile": profile.id, "path": str(result.path)}
        kinds = {
            kind: {"passed": not each.failure, "failure": each.failure, **_fields(each.check)}
            for kind, each in profile.listed.items()
        }
        found = {"k": profile.k, "check": _fields(profile.check), "kinds": kinds}
        show(json.dumps({"status": status, **fields, **found}))
    else:
        show(f"{verdict(profile)}\nProfile {profile.id}: {result.path}")


def _fields(validation: Validation) -> dict[str, object]:
    return asdict(validation) | {
        "bands": dict(zip(NAMES, map(asdict, validation.bands), strict=True))
    }


def _calibrate(sources: tuple[str, ...], given: options.Given) -> Calibrated:
    folders = [Path(name) for name in sources if is_run(Path(name))]
    if folders and (len(folders) < len(sources) or given["limit"] or given["quick"]):
        raise UsageError("Give run folders without question files, --limit or --quick.")
    questions = [] if folders else questions_from(sources, given)
    if questions:  # before a model is downloaded for nothing
        require_enough(len(questions[: given["limit"]]))
    experiment = experiment_for(questions, given)
    calibration, lines = (
        Calibration(experiment, given["limit"], is_only_quick=given["quick"]),
        ProgressLines(),
    )

    def report(event: CalibrationProgress | Calibrated) -> None:
        if isinstance(event, CalibrationProgress):
            lines.report(event.stage, event.work.to_end)
        else:
            say(f"An early profile is in use. {event.profile.coverage}")

    with running(experiment, report) as (assistant, job):
        try:
            if folders:
                return calibration.run_on_stored(folders, assistant, job)
            return calibration.run(assistant, job)
        except NoProfileError as error:
            if find_profile(experiment.profile_setup):
                raise EagleError(f"{error} The earlier profile stays in use.") from error
            raise


def _added(sources: tuple[str, ...], given: options.Given) -> Calibrated:
    from eagle_tui.calibration.adding import added_to  # scikit-learn is slow to load

    if not sources or not all(is_run(Path(name)) for name in sources):
        raise UsageError("--add takes the folders of runs. Make one with `eagle eval`.")
    profile, runs = _in_use(given).profile, [RunFolder(Path(name)) for name in sources]
    if not isinstance(profile, KindProfile):
        raise EagleError("The profile in use is too old to add to. Run `eagle calibrate` first.")
    model = (experiment := experiment_for([], given)).model
    if other := next((run for run in runs if run.setup.weights != model.weights), None):
        raise EagleError(f"{other.path} was answered by {other.setup.model}. Name that with -m.")
    if any(run.setup.chat_template != experiment.engine.chat_template for run in runs):
        raise EagleError("A run had another chat template. Give the flags that it was made with.")
    profile = added_to(profile, runs)
    return Calibrated(profile, install_profile(profile))


def _in_use(given: options.Given) -> Calibrated:
    experiment = experiment_for([], given)
    with running(experiment) as (assistant, job):
        behaviour, setup = recognised(assistant, job), experiment.profile_setup
    meter, path = find_meter(setup, None, behaviour), find_profile(setup, behaviour)
    if meter.profile is None or path is None:
        raise EagleError(str(meter.no_profile_reason.reason))
    return Calibrated(meter.profile, path)


def _install(path: Path, given: options.Given) -> Calibrated:
    profile = read_profile(path)
    if given["model"] and not _holds_for(profile, experiment := experiment_for([], given)):
        raise EagleError(
            f"{path} was made for {profile.model}, and {experiment.model.name} has other weights. "
            "Run `eagle calibrate` on this model instead."
        )
    return Calibrated(profile, install_profile(profile))


def _holds_for(profile: Profile, experiment: Experiment) -> bool:
    if profile.behaviour is None:
        return profile.setup.weights == experiment.model.weights
    with running(experiment) as (assistant, job):
        behaviour = assistant.behaviour(job)
    return behaviour is not None and profile.behaviour.is_shown_by(behaviour)
