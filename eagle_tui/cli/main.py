"""The entry point: dispatches, and turns failures into one message and an exit code."""

import errno
import gc
import io
import os
import sys
from collections.abc import Iterator
from importlib import import_module
from typing import Any

import click

from eagle_tui.cli import options
from eagle_tui.cli.terminal import EXIT_FAILURE, EXIT_INTERRUPTED, EXIT_MISUSE, say
from eagle_tui.errors import CancelledError, EagleError, UsageError
from eagle_tui.system.log import start_logging

# Each is in the module of its function's name.
_COMMANDS = {
    "ask": "ask",
    "calibrate": "calibrate",
    "completion": "completion",
    "doctor": "doctor",
    "eval": "evaluate",
    "gpu": "gpu",
    "history": "history",
    "library": "library",
    "models": "models",
    "score": "score",
    "serve": "serve",
}


_QUESTION = "eagle.question"


def _is_question(argument: str) -> bool:
    """A single word is a command, however misspelt."""
    return len(argument.split()) > 1 and not argument.startswith("-")


class _Commands(click.Group):
    """Imports a command only when it is wanted, which the chat's start is quicker for."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args and args[0] in _COMMANDS:
            ctx.default_map = {}  # a command that needs the settings file reads it itself
        if args and _is_question(args[0]):  # click takes the group's flags only before it
            args = [*args[1:], args[0]]
        return super().parse_args(ctx, args)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if len(args) == 1 and _is_question(args[0]):
            ctx.meta[_QUESTION] = args[0]
            return None, click.Command(None), []
        if args[0] not in _COMMANDS:  # so that click can suggest the nearest
            self.commands = {name: click.Command(name) for name in _COMMANDS}
        return super().resolve_command(ctx, args)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if (name := _COMMANDS.get(cmd_name)) is None:
            return None
        command: click.Command = getattr(import_module(f"eagle_tui.cli.{name}"), name)
        return command


@click.group(
    cls=_Commands,
    invoke_without_command=True,
    subcommand_metavar='["A QUESTION" | COMMAND ...]',
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="eagle-tui", message="eagle %(version)s")
@options.chat_options
@options.model_options
@options.answer_options
@options.score_options
@click.pass_context
def eagle(context: click.Context, /, **given: Any) -> None:
    """Chat with a local model, and see how far to trust each answer.

    With no command, opens the chat, and sends any question.
    """
    typed = {
        _as_typed(option, given)
        for option in context.command.params
        if context.get_parameter_source(option.name or "") is click.core.ParameterSource.COMMANDLINE
    }
    if not given["private"]:
        start_logging()
    if context.invoked_subcommand is None:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its threads would spin beside ggml's
        gc.disable()  # importing makes many objects and little garbage; the app turns it on again
        from eagle_tui.cli.chat import open_chat  # only the chat needs Textual

        question = context.meta.get(_QUESTION, "")
        open_chat(given, question, system_given=options.system_is_typed(context))
    elif typed:
        command = f"eagle {context.invoked_subcommand}"
        for flag in sorted(typed):
            if command not in (owners := _commands_with(flag)):
                raise _not_its_flag(flag, command, owners)
        raise UsageError(f"Put {', '.join(sorted(typed))} after the command: {command} ...")


def _as_typed(option: click.Parameter, given: options.Given) -> str:
    negated = option.secondary_opts and not given[option.name or ""]
    return (option.secondary_opts if negated else option.opts)[-1]


def contexts(context: click.Context) -> Iterator[click.Context]:
    """This one, and one for every command under it."""
    yield context
    if isinstance(group := context.command, click.Group):
        for name in group.list_commands(context):
            if command := group.get_command(context, name):
                yield from contexts(click.Context(command, context, name))


def _commands_with(flag: str) -> list[str]:
    return [
        context.command_path
        for context in contexts(click.Context(eagle, info_name="eagle"))
        if any(flag in option.opts + option.secondary_opts for option in context.command.params)
    ]


def _not_its_flag(flag: str, command: str, owners: list[str]) -> UsageError:
    places = ", ".join("`eagle` alone (the chat)" if o == "eagle" else f"`{o}`" for o in owners)
    return UsageError(f"`{command}` has no {flag}. Leave it out, or put it after: {places}.")


def _run() -> Any:
    try:
        return eagle.main(prog_name="eagle", standalone_mode=False)
    except click.NoSuchOption as error:
        if error.ctx and (owners := _commands_with(error.option_name)):
            raise _not_its_flag(error.option_name, error.ctx.command_path, owners) from error
        raise


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        code = _run()
    except click.ClickException as error:
        message = io.StringIO()
        error.show(message)  # it may quote what was typed
        say(message.getvalue(), end="")
        code = error.exit_code
    except (click.Abort, CancelledError):
        say("Stopped.")
        code = EXIT_INTERRUPTED
    except EagleError as error:
        say(f"Error: {error}")
        code = EXIT_MISUSE if isinstance(error, UsageError) else EXIT_FAILURE
    except OSError as error:
        subject = error.filename or "the output"
        check = "its name" if error.errno == errno.ENAMETOOLONG else "permissions and free space"
        say(f"Error: Cannot use {subject}: {error.strerror}. Check {check}.")
        # Python would try the same failed flush again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = EXIT_FAILURE
    sys.exit(code)
