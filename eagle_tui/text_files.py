"""Reading a text file that the user names, and writing one whole or not at all."""

import os
from pathlib import Path

from eagle_tui.errors import EagleError


def read_text_file(path: Path, kind: str, limit: int, way_out: str = "Check the path.") -> str:
    """The file's UTF-8 text. `kind` names it in errors, and `limit` is in characters."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(limit + 1)
    except OSError as error:
        raise EagleError(f"Cannot read the {kind} {path}: {error.strerror}. {way_out}") from error
    except UnicodeDecodeError as error:
        raise EagleError(f"The {kind} {path} is not UTF-8 text. Save it as UTF-8.") from error
    if len(text) > limit:
        raise EagleError(
            f"The {kind} {path} is over the limit of {limit:,} characters. Use a smaller one."
        )
    return text


def write_whole(path: Path, text: str, mode: int = 0o666) -> None:
    """A kill or a full disk leaves the earlier file as it was."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.{os.getpid()}.tmp")
    try:
        draft.touch(mode)
        draft.write_text(text, "utf-8", errors="replace", newline="\n")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
