"""Trying a GPU build against the installed one, and keeping the better."""

import os
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from eagle_tui.answering.recognition import measure_behaviour
from eagle_tui.confidence.profiles.protocol import Behaviour
from eagle_tui.engine.builds import builds_folder, choose_build, chosen_build, libraries_in
from eagle_tui.engine.client import Engine
from eagle_tui.engine.protocol import ModelInfo, Request
from eagle_tui.errors import CancelledError, EagleError
from eagle_tui.gpu.wheels import fetch_build
from eagle_tui.messages import from_user
from eagle_tui.settings.schema import AnswerSettings, EngineSettings, ScoreSettings
from eagle_tui.system.install import LIBRARIES_VARIABLE
from eagle_tui.system.jobs import Job

_TIMED_TOKENS = 24
# Their beginnings differ, or the second would be read from the cache.
_WARMING, _TIMED = (
    Request(
        (from_user("Describe the four seasons, one after another."),),
        AnswerSettings(system, max_tokens=_TIMED_TOKENS, seed=0, temperature=0, thinking=False),
        ScoreSettings(),
    )
    for system in ("Be clear.", "Be exact.")
)
_LAST_RESORTS = ("vulkan", "metal")


@dataclass(frozen=True)
class Trying:
    """The event for each trial."""

    build: str


@dataclass(frozen=True)
class Outcome:
    is_kept: bool
    reason: str


@dataclass(frozen=True)
class _Trial:
    info: ModelInfo
    behaviour: Behaviour | None
    seconds: float


def try_builds(
    builds: Sequence[str],
    model: Path,
    settings: EngineSettings,
    job: Job,
    *,
    even_if_slower: bool = False,
) -> Outcome:
    """Until one is kept; else the earlier choice stands. Emits `DownloadProgress` and `Trying`."""
    if LIBRARIES_VARIABLE in os.environ:
        raise EagleError(f"{LIBRARIES_VARIABLE} already names a build. Unset it first.")
    builds_folder().mkdir(parents=True, exist_ok=True)
    installed: _Trial | None = None
    reasons: list[str] = []
    for build in builds:
        with tempfile.TemporaryDirectory(dir=builds_folder()) as scratch:
            (folder := Path(scratch, build)).mkdir()
            try:
                fetch_build(build, folder, job)
            except CancelledError:
                raise
            except EagleError as error:
                reasons.append(str(error))
                if build == builds[-1]:
                    raise EagleError("\n".join(reasons)) from error
                continue
            if installed is None:
                job.emit(Trying("installed"))
                installed = _trial(Engine(model, settings, build="installed"), job)
            job.emit(Trying(build))
            engine = Engine(model, settings, build=libraries_in(folder))
            outcome = _judge(engine, installed, even_if_slower, job)
            if outcome.is_kept:
                shutil.rmtree(builds_folder() / build, ignore_errors=True)
                folder.replace(builds_folder() / build)
                choose_build(build)
                reasons.append(f"Eagle now uses the {build} build: {outcome.reason}")
                return Outcome(True, "\n".join(reasons))
            reasons.append(f"The {build} build is not kept: {outcome.reason}")
    if builds[-1] in _LAST_RESORTS:
        choose_build(chosen_build())  # which ends the chat's offer
    else:
        reasons.append("The Vulkan build may do better: eagle gpu --build vulkan")
    return Outcome(False, "\n".join(reasons))


def remove_builds() -> None:
    """Of every version. Eagle then offers none again."""
    shutil.rmtree(builds_folder().parent, ignore_errors=True)
    choose_build(None)


def _trial(engine: Engine, job: Job) -> _Trial:
    quiet = Job(cancelled=job.cancelled)
    with closing(engine):
        info = engine.load(quiet)
        behaviour = measure_behaviour(engine, quiet)
        engine.run(_WARMING, quiet)  # Vulkan compiles each pipeline when it is first used
        timing = engine.run(_TIMED, quiet).timing
    if job.cancelled():
        raise CancelledError
    writing = timing.answer_s / max(timing.answer_tokens, 1) * _TIMED_TOKENS
    return _Trial(info, behaviour, timing.prompt_s + writing + timing.score_s)


def _judge(engine: Engine, installed: _Trial, even_if_slower: bool, job: Job) -> Outcome:
    try:
        tried = _trial(engine, job)
    except CancelledError:
        raise
    except EagleError as error:
        return Outcome(False, f"it failed. {error}")
    info = tried.info
    if not info.gpu_layers:
        causes = [each for each in info.warnings if each not in installed.info.warnings]
        cause = " ".join(causes) or "Check the GPU's driver and free memory."
        return Outcome(False, f"it put nothing on a GPU. {cause}")
    if info.head_check.failure and not installed.info.head_check.failure:
        return Outcome(False, f"with it, the model cannot be scored: {info.head_check.failure}.")
    if installed.behaviour and not (
        tried.behaviour and installed.behaviour.is_shown_by(tried.behaviour)
    ):
        return Outcome(False, "it computes other answers than the CPU. Update the GPU's driver.")
    times = (
        f"an answer takes {tried.seconds:.1f} s on {info.placement}, "
        f"against {installed.seconds:.1f} s on {installed.info.placement}."
    )
    return Outcome(even_if_slower or tried.seconds < installed.seconds, times)
