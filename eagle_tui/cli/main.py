"""The entry point: dispatches, and turns failures into one message and an exit code."""

import io
import os
import sys
from importlib import import_module
from typing import Any

import click

from eagle_tui.cli import options
from eagle_tui.cli.terminal import EXIT_FAILURE, EXIT_INTERRUPTED, EXIT_MISUSE, say
from eagle_tui.errors import CancelledError, EagleError, UsageError

# Each is in the module of its function's name.
_COMMANDS = {
    "ask": "ask",
    "calibrate": "calibrate",
    "completion": "completion",
    "doctor": "doctor",
    "eval": "evaluate",
    "history": "history",
    "models": "models",
    "score": "score",
    "serve": "serve",
}


class _Commands(click.Group):
    """Imports a command only when it is wanted, which the chat's start is quicker for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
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
    subcommand_metavar="[COMMAND ...]",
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

    With no command, opens the chat.
    """
    command = context.invoked_subcommand
    typed = {
        option.name: option.opts[-1]
        for option in context.command.params
        if context.get_parameter_source(option.name or "") is click.core.ParameterSource.COMMANDLINE
    }
    if command is None:
        from eagle_tui.cli.chat import open_chat

        open_chat(given, system_given="system" in typed or "preset" in typed)
    elif typed:
        raise UsageError(f"Put {next(iter(typed.values()))} after the command: eagle {command} ...")


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        code = eagle.main(prog_name="eagle", standalone_mode=False)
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
        say(f"Error: Cannot use {subject}: {error.strerror}. Check its permissions and free space.")
        # Python would try the same failed flush again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = EXIT_FAILURE
    sys.exit(code)
