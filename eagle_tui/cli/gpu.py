"""`eagle gpu`"""

from typing import Any

import click

from eagle_tui.cli import options
from eagle_tui.cli.one_shot import chosen_model
from eagle_tui.cli.terminal import EXIT_FAILURE, download_progress, say, show
from eagle_tui.errors import EagleError, UsageError
from eagle_tui.gpu.detection import BUILDS, find_gpu
from eagle_tui.gpu.switching import Trying, remove_builds, try_builds
from eagle_tui.system.jobs import Job


@click.command()
@click.option(
    "--build",
    type=click.Choice(BUILDS, case_sensitive=False),
    help="Try this one, and not the one that suits the GPU found.",
)
@click.option("--even-if-slower", is_flag=True, help="Keep it if it works, whatever its speed.")
@click.option("--remove", is_flag=True, help="Go back to the installed build, and offer no other.")
@options.model_options
def gpu(**given: Any) -> None:
    """Download a build of llama.cpp for the GPU, try it on a model, and keep it if it is faster."""
    if given["remove"]:
        if given["build"] or given["even_if_slower"]:
            raise UsageError("Give --remove by itself.")
        remove_builds()
        say("Eagle uses the build that was installed with it.")
        return
    found = find_gpu()
    if not (builds := (given["build"],) if given["build"] else found and found.builds):
        raise EagleError("Eagle found no GPU. If there is one, try: eagle gpu --build vulkan")
    if given["offline"]:
        raise EagleError("--offline forbids the download of a build. Leave it out.")
    model, settings = chosen_model(given), options.engine_settings(given, 1)
    with download_progress("a GPU build") as download:

        def report(event: object) -> None:
            if isinstance(event, Trying):
                say(f"Timing {model.name} on the {event.build} build")
            else:
                download.emit(event)

        outcome = try_builds(
            builds, model.path, settings, Job(report), even_if_slower=given["even_if_slower"]
        )
    show(outcome.reason)
    if not outcome.is_kept:
        raise click.exceptions.Exit(EXIT_FAILURE)
