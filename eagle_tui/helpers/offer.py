"""What Eagle says of helpers that are not on disk. It says each thing once in an Eagle home."""

import json
from contextlib import suppress
from typing import Literal

from eagle_tui.models.helper_files import missing_helpers
from eagle_tui.system.files import read_object, write_whole
from eagle_tui.system.paths import home
from eagle_tui.text import format_size

Occasion = Literal["first_model", "first_add", "first_search"]

PURPOSE = "search your files by meaning and check answers against them"
PULL_COMMAND = "eagle models pull helpers"
_VERSION = 1


def download_size() -> str:
    return format_size(sum(helper.download_size for helper in missing_helpers()))


def offer() -> str:
    return f"Three small helper models ({download_size()}) let Eagle {PURPOSE}."


def is_due(occasion: Occasion) -> bool:
    """Whether to speak of the helpers now. After a yes, it is no for that occasion."""
    path = home() / "helpers.json"
    said = read_object(path)
    if not missing_helpers() or said.get(occasion) or said.get("version", _VERSION) != _VERSION:
        return False
    with suppress(OSError):  # a read-only home hears it again
        home().mkdir(0o700, parents=True, exist_ok=True)
        write_whole(path, json.dumps(said | {"version": _VERSION, occasion: True}))
    return True


def lack_notice() -> str:
    """For a search. Empty if the helpers are there, or if it has been said."""
    if not is_due("first_search"):
        return ""
    return (
        "Without its helper models, Eagle finds passages by their words alone, and no second "
        f"reader checks its answers; `{PULL_COMMAND}` downloads them ({download_size()})."
    )
