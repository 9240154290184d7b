"""`eagle` with no command."""

import sys

import click

from eagle_tui.chat.settings import ChatSettings
from eagle_tui.cli import options
from eagle_tui.cli.terminal import show
from eagle_tui.errors import EagleError, UsageError
from eagle_tui.history.export import as_markdown
from eagle_tui.history.store import History
from eagle_tui.history.tree import Conversation
from eagle_tui.models.reference import parse_reference
from eagle_tui.settings.file import SettingsFile
from eagle_tui.settings.schema import MAX_CANDIDATES
from eagle_tui.system.paths import home
from eagle_tui.ui import ending, themes
from eagle_tui.ui.actions import chosen_keys
from eagle_tui.ui.app import EagleApp


def open_chat(given: options.Given, question: str, *, system_given: bool) -> None:
    reference = None if given["model"] is None else parse_reference(given["model"])
    conversation = _conversation(given)

    file = SettingsFile()
    settings = ChatSettings(
        options.engine_settings(given, max_candidates=MAX_CANDIDATES),
        options.answer_settings(given),
        options.score_settings(given),
        offline=given["offline"],
        private=given["private"],
        reroll_below=given["reroll_below"],
        reroll_budget=given["reroll_budget"],
        theme=file.theme(themes.NAMES),
        keys=chosen_keys(file),
        system_given=system_given,
        mark_facts=given["mark_facts"],
        always_show_rating=given["always_show_rating"],
        look_up=given["look_up"],
        check=given["check"],
    )
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UsageError("The chat needs a terminal. In a pipe or a script, use `eagle ask`.")
    app = EagleApp(settings, reference, conversation, question)
    code = ending.run(app)
    session, drafts, problem = app.chat.session, app.chat.dialogue.drafts, None
    if drafts.problem and drafts.draft:
        show((drafts.draft.edit + drafts.draft.question).text)
        problem = f"Cannot keep the draft in {home()}: {drafts.problem.strerror}."
    if session.saver.unsaved:
        show("\n\n".join(map(as_markdown, session.changed)))
        problem = str(session.saver.problem)
    if problem:
        raise EagleError(f"{problem} What could not be saved is printed above.")
    raise click.exceptions.Exit(code)


def _conversation(given: options.Given) -> Conversation:
    wanted = (given["conversation"] or ("last" if given["resume"] else "")).strip().lower()
    history = History()
    if not wanted:
        return Conversation()
    if wanted != "last":
        return history.open(wanted)
    return history.open(history.last_id()) if given["private"] else history.last_used()
