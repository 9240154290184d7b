"""`eagle completion`"""

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

from eagle_tui.cli.terminal import show

_SHELLS = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}


@click.command()
@click.argument("shell", type=click.Choice(list(_SHELLS), case_sensitive=False))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes commands, flags, models and presets in a shell."""
    show(_SHELLS[shell](context.find_root().command, {}, "eagle", "_EAGLE_COMPLETE").source())
