"""Copying through the terminal (OSC 52), which works over SSH."""

import shutil
import subprocess
import sys
from contextlib import suppress
from typing import Any

from textual.app import App

from eagle_tui.text import printable


def copy(app: App[Any], text: str) -> None:
    """No terminal says whether it obeyed, so the message claims only what was done."""
    text = printable(text)
    app.copy_to_clipboard(text)
    if sys.platform == "darwin" and shutil.which("pbcopy"):  # Apple's Terminal ignores OSC 52
        with suppress(OSError, subprocess.TimeoutExpired):
            subprocess.run(["pbcopy"], input=text.encode(), timeout=1, capture_output=True)
    app.notify("Sent to the terminal's clipboard.", timeout=2)
