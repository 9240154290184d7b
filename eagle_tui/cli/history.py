"""`eagle history`"""

import json

import click

from eagle_tui.cli.options import json_option
from eagle_tui.cli.terminal import say, show
from eagle_tui.errors import EagleError, UsageError
from eagle_tui.history import export, marks
from eagle_tui.history.export import timestamp
from eagle_tui.history.search import Found
from eagle_tui.history.store import History


def _conversation_id(_context: click.Context, _parameter: click.Parameter, text: str) -> str:
    text = text.strip().lower()
    return History().last_id() if text == "last" else text


_id_argument = click.argument("conversation", metavar="ID", callback=_conversation_id)


@click.group(invoke_without_command=True)
@click.pass_context
def history(context: click.Context) -> None:
    """List, search, export, rename and remove saved conversations. An ID may be `last`."""
    if context.invoked_subcommand is None:
        context.invoke(list_command)


@history.command("list")
@json_option
def list_command(as_json: bool) -> None:
    """Show every conversation, newest first."""
    _report(History().find(), as_json, "No conversation is saved yet.")


@history.command()
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@json_option
def search(words: tuple[str, ...], as_json: bool) -> None:
    """Show the conversations in which one message, or the title, has every word of TEXT."""
    if not (text := " ".join(words).strip()):
        raise UsageError("The search is empty. Give some words, or run `eagle history list`.")
    _report(History().find(text), as_json, "No conversation matches.")


@history.command("export")
@_id_argument
@json_option
def export_command(conversation: str, as_json: bool) -> None:
    """Print a conversation as Markdown; or, with every branch, as JSON."""
    show((export.as_json if as_json else export.as_markdown)(History().open(conversation)))


@history.command()
@_id_argument
@click.argument("title", nargs=-1, required=True)
def rename(conversation: str, title: tuple[str, ...]) -> None:
    """Give a conversation another title."""
    History().rename(conversation, " ".join(title))


@history.command()
@_id_argument
def remove(conversation: str) -> None:
    """Delete a conversation for good."""
    History().remove(conversation)
    say(f"Removed {conversation}.")


@history.command("marks")
@click.option("--questions", is_flag=True, help="Print a question file for `eagle calibrate`.")
def marks_command(questions: bool) -> None:
    """Compare the meter with the answers that you marked right or wrong."""
    marked = History().marks()
    if not questions:
        show(marks.comparison(marked))
    elif lines := marks.question_lines(marked):
        show("\n".join(lines))
    else:
        raise EagleError("No mark has a right answer yet. Give one when you mark, in the chat.")


def _report(conversations: list[Found], as_json: bool, when_empty: str) -> None:
    if as_json:
        items = [
            {"id": c.id, "title": c.title, "updated": timestamp(c.updated), "excerpt": c.excerpt}
            for c in conversations
        ]
        show(json.dumps(items))
        return
    for each in conversations:
        show(f"{each.id}  {timestamp(each.updated)[:16].replace('T', ' ')}  {each.title}")
        if each.excerpt:
            show(f"    {each.excerpt}")
    if not conversations:
        say(when_empty)
