"""Where Eagle keeps things."""

import os
from pathlib import Path

from platformdirs import user_data_path

from eagle_tui.system.digest import digest


def home() -> Path:
    """The folder that holds everything Eagle stores. It may not exist yet."""
    chosen = os.environ.get("EAGLE_HOME")
    return Path(chosen).expanduser().absolute() if chosen else user_data_path("eagle-tui", False)


def cache_folder_of(conversation_id: str) -> Path:
    """The folder for a conversation's attention cache."""
    return home() / "cache" / digest(conversation_id)[:16]
