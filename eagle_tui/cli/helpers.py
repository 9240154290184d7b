"""The helper models in the shell: offering them, and downloading them."""

import sys

import click

from eagle_tui.cli.terminal import download_progress, say
from eagle_tui.helpers.offer import PULL_COMMAND, Occasion, is_due, offer
from eagle_tui.models.pull import ensure_helpers
from eagle_tui.settings.file import SettingsFile


def pull_helpers() -> None:
    with download_progress("the helpers") as job:
        ensure_helpers(job)


def offer_helpers(occasion: Occasion) -> bool:
    """Whether they were downloaded. A script is neither asked nor told, so the offer keeps."""
    has_terminal = sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()
    if not has_terminal or SettingsFile().values.get("offline") or not is_due(occasion):
        return False
    say(offer())
    if is_wanted := click.confirm("Download them from Hugging Face now?", err=True):
        pull_helpers()
    else:
        say(f"`{PULL_COMMAND}` gets them at any time.")
    return is_wanted
