"""`eagle library`"""

import json
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import click
from rich import progress as bars
from rich.console import Console

from eagle_tui.cli.helpers import offer_helpers
from eagle_tui.cli.options import json_option
from eagle_tui.cli.terminal import EXIT_INTERRUPTED, ctrl_c_cancels, say, show
from eagle_tui.errors import CancelledError
from eagle_tui.helpers import lack_notice
from eagle_tui.library.indexing import Indexing, Skipped
from eagle_tui.library.store import Library
from eagle_tui.library.vectors import Embedding
from eagle_tui.library.wording import (
    NOTHING_FOUND,
    describe_passages,
    describe_place,
    describe_update,
)
from eagle_tui.system.jobs import Job

_FILES_BETWEEN_LINES = 1000
_SHOWN = ("path", "location", "text", "unchecked", "date")


@click.group()
def library() -> None:
    """Keep documents in which Eagle can look things up."""


@library.command()
@click.argument("paths", metavar="PATH...", type=Path, nargs=-1, required=True)
@click.option("--with-secrets", is_flag=True, help="Index private keys and passwords there too.")
def add(paths: tuple[Path, ...], with_secrets: bool) -> None:
    """Add folders or files, and index them."""
    _indexing(lambda job: Library().add(list(paths), job, with_secrets=with_secrets))
    if offer_helpers("first_add"):
        _indexing(Library().update)


@library.command()
def update() -> None:
    """Index all that has changed now, and try again what could not be read."""
    _indexing(Library().update)


@library.command("list")
@json_option
def list_places(as_json: bool) -> None:
    """List what was added, and the files that were skipped."""
    places = Library().places()
    if as_json:
        show(json.dumps([place._asdict() for place in places]))
        return
    for place in places:
        show(describe_place(place))
    if not places:
        say("The library is empty. Add to it: eagle library add FOLDER")


@library.command()
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@click.option("--limit", metavar="N", type=click.IntRange(1, 100), default=5, show_default=True)
@json_option
def search(words: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Print the passages that fit the text best."""
    matches = Library().search(" ".join(words), limit, Job(lambda notice: say(notice.text)))
    if lack := lack_notice():
        say(lack)
    sources = [match.source for match in matches]
    if as_json:
        show(json.dumps([{name: getattr(each, name) for name in _SHOWN} for each in sources]))
    elif sources:
        show(describe_passages(sources))
    else:
        say(NOTHING_FOUND)


@library.command()
@click.argument("path", type=Path)
def remove(path: Path) -> None:
    """Erase a folder's or a file's text from the index. The files themselves stay."""
    count = Library().remove(path)
    say(f"Removed {count:,} file{'s' * (count != 1)} from the library.")


def _indexing(work: Callable[[Job], Counter[str]]) -> None:
    console = Console(stderr=True)
    label = bars.TextColumn("{task.description}")
    columns = (label, bars.BarColumn(), bars.MofNCompleteColumn(), bars.TimeRemainingColumn())
    display = bars.Progress(*columns, console=console, disable=not console.is_terminal)
    task = display.add_task("Indexing", total=None)
    meaning = display.add_task("Indexing meaning", visible=False)

    def report(event: Indexing | Embedding | Skipped) -> None:
        if isinstance(event, Skipped):
            say(event.sentence)
        elif isinstance(event, Embedding):
            if not event.done:
                say(f"Words can be searched now. Indexing the meaning of {event.total:,} passages.")
            display.update(meaning, completed=event.done, total=event.total, visible=True)
        elif not display.disable:
            display.update(task, completed=event.done, total=event.total)
        elif event.total and event.done % _FILES_BETWEEN_LINES == 0:
            say(f"{event.done:,} of {event.total:,} files")

    try:
        with display, ctrl_c_cancels() as cancelled:
            counts = work(Job(report, cancelled))
    except CancelledError:
        say("Stopped. `eagle library update` goes on from here.")
        raise click.exceptions.Exit(EXIT_INTERRUPTED) from None
    say(describe_update(counts))
