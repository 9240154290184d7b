"""`eagle doctor`. Whatever touches llama.cpp runs in a child, so a broken build is reported."""

import platform
import shutil
from contextlib import closing
from importlib import metadata

import click
import psutil

from eagle_tui.answering.assistant import Assistant
from eagle_tui.cli import options
from eagle_tui.cli.terminal import EXIT_FAILURE, show
from eagle_tui.engine.builds import chosen_libraries
from eagle_tui.engine.probe import probe_build
from eagle_tui.engine.protocol import Request
from eagle_tui.errors import EagleError
from eagle_tui.gpu.detection import find_gpu
from eagle_tui.helpers.client import helpers
from eagle_tui.helpers.offer import PULL_COMMAND, PURPOSE
from eagle_tui.messages import from_user
from eagle_tui.models.helper_files import helpers_size
from eagle_tui.models.reference import parse_reference
from eagle_tui.models.store import default_model, on_disk
from eagle_tui.settings.file import SettingsFile
from eagle_tui.settings.schema import MAX_CANDIDATES
from eagle_tui.system.jobs import Job
from eagle_tui.system.log import log_path
from eagle_tui.system.paths import home
from eagle_tui.text import format_size
from gguf_bridge.host import free_memory, is_intel_mac


@click.command()
@options.model_option
@click.pass_context
def doctor(context: click.Context, model: str | None) -> None:
    """Check the installation, and the chat's settings and model, without using the network."""
    _report_machine()
    if not _report_build():
        _line("Offline", "not ready: llama.cpp must be repaired first")
        raise click.exceptions.Exit(EXIT_FAILURE)
    do_helpers_work = _report_helpers()
    try:
        _report_settings()
        flags = [] if model is None else ["--model", model]
        healthy = _report_model(context.find_root().command.make_context("eagle", flags).params)
    except EagleError as error:
        _line("Problem", str(error))
        _line("Offline", "not ready: that problem must be mended first")
        healthy = False
    if not (healthy and do_helpers_work):
        raise click.exceptions.Exit(EXIT_FAILURE)


def _line(label: str, text: str) -> None:
    show(f"{label:<18}{text}")


def _version(distribution: str) -> str:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return "not installed"


def _report_machine() -> None:
    _line("Eagle", _version("eagle-tui"))
    _line("Python", f"{platform.python_version()} on {platform.system()} {platform.machine()}")
    for distribution in ("llama-cpp-python", "textual", "numpy", "huggingface-hub"):
        _line(distribution, _version(distribution))
    usable, total = format_size(free_memory()), format_size(psutil.virtual_memory().total)
    _line("Memory", f"{total}; a model may use {usable}, with any swap")
    existing = next(folder for folder in (home(), *home().parents) if folder.exists())
    _line("Storage", f"{home()} ({format_size(shutil.disk_usage(existing).free)} free)")
    _line("Log", f"{log_path()}{'' if log_path().exists() else ' (nothing is logged yet)'}")


def _report_build() -> bool:
    try:
        build = probe_build()
    except EagleError as error:
        _line("Problem", str(error))
        return False
    if libraries := chosen_libraries():
        try:
            build = probe_build(libraries)
            _line("Build", str(libraries))
        except EagleError as error:
            _line("Build", f"the GPU build fails, and `eagle gpu --remove` drops it. {error}")
    _line("Backend", ", ".join([*build.gpus, f"CPU ({build.threads} threads)"]))
    if is_intel_mac():
        _line("GPU", "not used by default: an Intel Mac's can turn answers to nonsense.")
    elif not build.gpus:
        found = find_gpu()
        advice = f"There is {found.description}: run `eagle gpu`" if found else "None was found"
        _line("GPU", f"none that this build can use. {advice}.")
    return True


def _report_helpers() -> bool:
    """Being without them is not a fault."""
    if (models := helpers()) is None:
        _line("Helpers", f"not on disk. They {PURPOSE}: run `{PULL_COMMAND}`")
        return True
    try:
        with closing(models):
            models.embed(["Hi"], Job())
            models.rerank("Hi", ["Hi"], Job())
            models.read("Hi", "Hi", Job())
    except EagleError as error:
        _line("Helpers", f"failed. {error}")
        return False
    _line("Helpers", f"all three run ({format_size(helpers_size())})")
    return True


def _report_settings() -> None:
    from eagle_tui.ui import actions, themes  # they bring in Textual

    file = SettingsFile()
    file.theme(themes.NAMES)
    actions.chosen_keys(file)
    _line("Settings", str(file.path) if file.path.is_file() else "Eagle's defaults")


def _report_model(given: options.Given) -> bool:
    """`given` is what the chat would be started with."""
    name, settings = given["model"], options.engine_settings(given, MAX_CANDIDATES)
    request = Request(
        (from_user("Hi"),), options.answer_settings(given), options.score_settings(given)
    )
    model = default_model() if name is None else on_disk(parse_reference(name))
    if model is None:
        _line("Model", f"{name} is not on disk" if name else "none on disk")
        _line("Head check", "not run")
        _line("Offline", f"not ready: run `eagle models pull {name or 'MODEL'}` while online")
        return name is None  # a fresh installation is not a fault

    _line("Model", model.name)
    with closing(Assistant(model, settings)) as assistant:
        info = assistant.engine.load(Job())
        assistant.recognise(Job())
        (refusal,) = assistant.engine.refusals((request,), Job())
    shape = f"{info.architecture}, {info.layer_count} layers, {format_size(model.size)}"
    _line("", f"{shape}, loaded in {assistant.engine.load_seconds:.1f} s")
    _line("Runs on", f"{info.placement}; a window of {info.window:,} tokens")
    for warning in info.warnings:
        _line("", warning)
    check = info.head_check
    if check.failure is None:
        _line("Head check", f"passed: within {check.gap:.2g} of llama.cpp's own logits")
        meter = assistant.meter(request.settings.system, request.scoring)
        found = meter.profile and f"{meter.profile.id}; `eagle calibrate --show` has its record"
        _line("Profile", found or f"none. {meter.no_profile_reason.reason}")
    else:
        _line("Head check", f"failed: {check.failure}. It can chat, but without a meter.")
    if refusal:
        raise EagleError(f"With these settings, not even a greeting is answered. {refusal}")
    _line("Offline", "ready: this model needs no network")
    return check.failure is None
