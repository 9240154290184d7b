"""`eagle ask`"""

import os
import sys
import threading
from pathlib import Path
from typing import Any

import click

from eagle_tui.answering.attaching import read_attachments
from eagle_tui.answering.query import Judged, Policy, Query
from eagle_tui.chat.saved_question import SavedQuestion
from eagle_tui.cli import options
from eagle_tui.cli.one_shot import run_query
from eagle_tui.cli.terminal import EXIT_NOT_CONFIDENT, say, show
from eagle_tui.confidence.result import Candidate
from eagle_tui.confidence.wording import describe
from eagle_tui.engine.protocol import Delta, Request
from eagle_tui.errors import EagleError, UsageError
from eagle_tui.messages import from_user
from eagle_tui.settings.file import SettingsFile
from eagle_tui.settings.kinds import Kind
from eagle_tui.settings.schema import MAX_CANDIDATES, MAX_MESSAGE_CHARACTERS, Probability
from eagle_tui.system.files import NotTextError, read_text, read_text_file

_PATIENCE_SECONDS = 1


@click.command()
@click.argument("words", metavar="[QUESTION]", nargs=-1)
@click.option(
    "-f", "--file", "files", metavar="FILE", type=Path, multiple=True, help="Attach a document."
)
@click.option("--save", is_flag=True, help="Keep it in the history, as a new chat.")
@click.option(
    "-c", "--continue", "resume", is_flag=True, help="Go on with the last chat, and save."
)
@click.option(
    "--schema", metavar="FILE|JSON", help="Hold the answer to a JSON schema, given or in a file."
)
@options.evidence_options
@options.model_options
@options.output_options
@click.option(
    "--best-of",
    metavar="N",
    type=click.IntRange(1, MAX_CANDIDATES),
    help="Sample N answers together, and print the most confident.",
)
@click.option(
    "--min-confidence",
    metavar="P",
    type=options.Checked(Kind(Probability)),
    help="Exit with 3 unless the answer has a calibrated probability of at least P, from 0 to 1.",
)
@options.meter_options
@options.answer_options
@options.score_options
def ask(words: tuple[str, ...], **given: Any) -> None:
    """Answer one question. Piped input is appended to it."""
    count = given["best_of"] or 1
    if count > 1 and given["no_score"]:
        raise UsageError("--best-of chooses by the score. Leave out --no-score.")
    context, saves = click.get_current_context(), given["save"] or given["resume"]
    if saves and context.lookup_default("private") is True:
        raise UsageError(
            f"--save and -c write to the history, but {SettingsFile().path} has private = true, "
            "which saves nothing. Leave them out, or change that setting."
        )
    settings, scoring = options.answer_settings(given), options.score_settings(given)
    attachments, notices = read_attachments(given["files"])
    typed = [part for part in (" ".join(words), _piped_input()) if part.strip()]
    question = from_user(*attachments, *typed) if typed else from_user()
    request = Request((question,), settings, scoring, count, schema=_schema(given["schema"]))
    query = Query(
        request, Policy(given["look_up"], given["check"], cuts_text=True), notices=notices
    )
    keeps_system = not options.system_is_typed(context)
    saved = SavedQuestion(continues=given["resume"], keeps_system=keeps_system) if saves else None
    printer = _Printer(count, given)
    try:
        result = run_query(query, given, printer.finish, printer.on_event, saved)
    except EagleError:
        printer.end_line()
        raise

    threshold, probability = given["min_confidence"], result.best.confidence.probability
    if threshold is not None and (probability is None or probability < threshold):
        why = "has no calibrated probability" if probability is None else "falls short"
        say(f"--min-confidence {threshold:g} is not met: this answer {why}.")
        raise click.exceptions.Exit(EXIT_NOT_CONFIDENT)


class _Printer:
    """The answer on stdout, and the meter on stderr, as soon as it is known."""

    def __init__(self, count: int, given: options.Given) -> None:
        self._count, self._silent, self._marks = count, given["as_json"], given["mark_facts"]
        self._shows_rating = given["always_show_rating"]
        self._line_is_open = False

    def on_event(self, event: object) -> None:
        if isinstance(event, Delta) and self._count == 1 and not self._silent:
            self._write(event.answer)
        elif isinstance(event, Judged) and not self._shows_rating:  # which comes later
            self.finish(event.best)

    def finish(self, best: Candidate) -> None:
        if self._silent:
            return
        self._silent = True
        if self._count > 1:
            self._write(best.answer)
        self.end_line()
        if best.was_cut_off:
            say("Cut off at the length limit. Raise --max-tokens or --window for more.")
        suffix = f" · best of {self._count}" if self._count > 1 else ""
        say(describe(best.confidence, suffix, marks=self._marks, always_opinion=self._shows_rating))

    def end_line(self) -> None:
        if self._line_is_open:
            show("")
            self._line_is_open = False

    def _write(self, text: str) -> None:
        show(text, end="")
        self._line_is_open |= bool(text)


def _schema(given: str | None) -> str | None:
    if given is None or given.lstrip().startswith("{"):
        return given
    return read_text_file(Path(given), "schema", MAX_MESSAGE_CHARACTERS)


def _piped_input() -> str:
    if sys.stdin is None or sys.stdin.isatty():
        return ""
    notice = (
        "Waiting for the piped input to end. If there is none, press Ctrl-C, "
        f"and run this again with `< {os.devnull}`."
    )
    timer = threading.Timer(_PATIENCE_SECONDS, say, [notice])
    try:
        timer.start()
        text = read_text(sys.stdin.fileno(), "piped input", MAX_MESSAGE_CHARACTERS + 1)
    except NotTextError as error:
        raise UsageError(str(error)) from error
    finally:
        timer.cancel()
    # Stripping must not bring an oversized input back under the limit.
    return text if len(text) > MAX_MESSAGE_CHARACTERS else text.rstrip()
