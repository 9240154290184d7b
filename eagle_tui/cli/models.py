"""`eagle models`"""

import json
from dataclasses import replace

import click
from click.shell_completion import CompletionItem

from eagle_tui.cli.helpers import offer_helpers, pull_helpers
from eagle_tui.cli.options import complete_model
from eagle_tui.cli.terminal import fetch_with_progress, say, show
from eagle_tui.errors import EagleError, UsageError
from eagle_tui.helpers.offer import PULL_COMMAND, download_size
from eagle_tui.models import store
from eagle_tui.models.catalogue import CATALOGUE
from eagle_tui.models.helper_files import (
    helpers_folder,
    helpers_size,
    missing_helpers,
    remove_helpers,
)
from eagle_tui.models.listing import list_models
from eagle_tui.models.reference import HELPERS_NAME, Converted, names_helpers, parse_reference
from eagle_tui.text import format_size


def _complete(
    context: click.Context, parameter: click.Parameter, start: str
) -> list[CompletionItem]:
    items = complete_model(context, parameter, start)
    if HELPERS_NAME.startswith(start):
        return [*(item for item in items if item.type != "file"), CompletionItem(HELPERS_NAME)]
    return items


@click.group(invoke_without_command=True)
@click.pass_context
def models(context: click.Context) -> None:
    """List, download and remove models."""
    if context.invoked_subcommand is None:
        context.invoke(list_command)


@models.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print the chat models as a JSON array.")
def list_command(as_json: bool) -> None:
    """Show the models on disk, other programs' too, the catalogue, and the helpers."""
    rows = list_models()
    if as_json:
        items = [
            {
                "name": row.name,
                "size": row.size,
                "path": str(row.path) if row.path else None,
                "tested": row.tested,
                "quantization": row.quantization,
                "found_in": row.foreign.owner if row.foreign else None,
                "problem": row.foreign.problem if row.foreign else None,
                "equivalent": row.foreign.equivalent if row.foreign else None,
            }
            for row in rows
        ]
        show(json.dumps(items))
        return
    width = max(len(row.name) for row in rows)
    for row in rows:
        show(f"{row.name:{width}}  {format_size(row.size):>7}  {row.status}")
    size, status = format_size(helpers_size()), "on disk"
    if missing_helpers():
        size, status = download_size(), "download"
    show(f"{HELPERS_NAME:{width}}  {size:>7}  {status} · for your files, not for chat")


@models.command()
@click.argument("model", shell_complete=_complete)
@click.option(
    "--convert",
    is_flag=True,
    help="Make it from the original weights, in place of the publisher's file or the one on disk.",
)
def pull(model: str, convert: bool) -> None:
    """Download MODEL, or go on with an interrupted download, and print its path.

    `helpers` names the three small models that search your files and check answers.
    """
    if names_helpers(model):
        if convert:
            raise UsageError("The helpers are always converted. Omit --convert.")
        pull_helpers()
        show(str(helpers_folder()))
        say("If you have a library, `eagle library update` or the chat now indexes its meaning.")
        return
    reference = parse_reference(model)
    if convert:
        if not isinstance(reference, Converted):
            names = ", ".join(entry.name for entry in CATALOGUE if entry.checkpoint)
            raise UsageError(f"Eagle converts only {names}. Omit --convert.")
        reference = replace(reference, anew=True)
    is_first = not store.installed_models()
    show(str(fetch_with_progress(reference, offline=False).path))
    if is_first:
        offer_helpers("first_model")


@models.command()
@click.argument("model", shell_complete=_complete)
def path(model: str) -> None:
    """Print the path of MODEL's file. Never downloads."""
    if names_helpers(model):
        if missing_helpers():
            raise EagleError(f"The helpers are not on disk. Run: {PULL_COMMAND}")
        show(str(helpers_folder()))
        return
    reference = parse_reference(model)
    found = reference.find()
    if found is None:
        raise EagleError(
            f"{reference.name} is not on disk. Run: eagle models pull {reference.name}"
        )
    show(str(found))


@models.command()
@click.argument("model", shell_complete=_complete)
def remove(model: str) -> None:
    """Delete a model that Eagle downloaded, or the helpers."""
    if names_helpers(model):
        say(f"Removed the helpers, freeing {format_size(remove_helpers())}.")
        return
    reference = parse_reference(model)
    say(f"Removed {reference.name}, freeing {format_size(store.remove(reference))}.")
