"""Reading a small JSON file that Eagle can do without."""

import json
import os
from pathlib import Path
from typing import Any

_MAX_BYTES = 1 << 20


def read_object(path: Path) -> dict[str, Any]:
    """Empty, if the file is missing or holds anything else. Every number is a float."""
    if not os.path.isfile(path):  # opening a pipe would hang
        return {}
    try:
        with path.open("rb") as file:
            content = json.loads(file.read(_MAX_BYTES), parse_int=float)  # int has a length limit
    except (OSError, json.JSONDecodeError, UnicodeDecodeError, RecursionError):
        return {}
    return content if isinstance(content, dict) else {}
