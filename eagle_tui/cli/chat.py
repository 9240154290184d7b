"""`eagle` with no command."""

import sys

import click

from eagle_tui.cli import options
from eagle_tui.errors import UsageError
from eagle_tui.models.reference import parse_reference


def open_chat(given: options.Given) -> None:
    reference = None if given["model"] is None else parse_reference(given["model"])
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UsageError("The chat needs a terminal. In a pipe or a script, use `eagle ask`.")

    # Textual is slow to import, and no other command needs it.
    from eagle_tui.ui.app import EagleApp
    from eagle_tui.ui.chat_settings import ANSWERS_AT_ONCE, ChatSettings

    settings = ChatSettings(
        options.engine_settings(given, max_candidates=ANSWERS_AT_ONCE),
        options.answer_settings(given),
        options.score_settings(given),
        given["offline"],
    )
    app = EagleApp(settings, reference)
    app.run()
    raise click.exceptions.Exit(app.return_code or 0)
