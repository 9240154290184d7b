"""`eagle models`"""

import json
from dataclasses import replace

import click

from eagle_tui.cli.options import complete_model
from eagle_tui.cli.terminal import fetch_with_progress, say, show
from eagle_tui.errors import EagleError, UsageError
from eagle_tui.models import store
from eagle_tui.models.listing import list_models
from eagle_tui.models.reference import Converted, parse_reference
from eagle_tui.text import format_size


@click.group(invoke_without_command=True)
@click.pass_context
def models(context: click.Context) -> None:
    """List, download and remove models."""
    if context.invoked_subcommand is None:
        context.invoke(list_command)


@models.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON array.")
def list_command(as_json: bool) -> None:
    """Show the models on disk, other programs' too, and the catalogue."""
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


@models.command()
@click.argument("model", shell_complete=complete_model)
@click.option(
    "--convert",
    is_flag=True,
    help="Make it from the original weights, in place of the publisher's file or the one on disk.",
)
def pull(model: str, convert: bool) -> None:
    """Download MODEL, or go on with an interrupted download, and print its path."""
    reference = parse_reference(model)
    if convert:
        if not isinstance(reference, Converted):
            raise UsageError("Eagle converts only the catalogue's SmolLM models. Omit --convert.")
        reference = replace(reference, anew=True)
    show(str(fetch_with_progress(reference, offline=False).path))


@models.command()
@click.argument("model", shell_complete=complete_model)
def path(model: str) -> None:
    """Print the path of MODEL's file. Never downloads."""
    reference = parse_reference(model)
    found = reference.find()
    if found is None:
        raise EagleError(
            f"{reference.name} is not on disk. Run: eagle models pull {reference.name}"
        )
    show(str(found))


@models.command()
@click.argument("model", shell_complete=complete_model)
def remove(model: str) -> None:
    """Delete a model that Eagle downloaded."""
    reference = parse_reference(model)
    say(f"Removed {reference.name}, freeing {format_size(store.remove(reference))}.")
