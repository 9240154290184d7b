"""Reading a text file that the user names, and writing one whole or not at all."""

import os
from functools import partial
from pathlib import Path

from eagle_tui.errors import EagleError


class NotTextError(EagleError):
    """The bytes are in another encoding than UTF-8, or are no text at all."""


def read_text(source: Path | int, name: str, limit: int) -> str:
    """Up to `limit` characters of a file or an open descriptor, which `name` names in errors."""
    problem = f"The {name} is not UTF-8 text"
    try:
        with open(source, encoding="utf-8-sig", closefd=isinstance(source, Path)) as file:
            text = file.read(limit)
    except UnicodeDecodeError as error:
        raise NotTextError(f"{problem}. Save it as UTF-8.") from error
    if "\0" in text:
        raise NotTextError(f"{problem}: it holds NUL bytes, as UTF-16 does. Save it as UTF-8.")
    return text


def read_text_file(path: Path, kind: str, limit: int, way_out: str = "Check the path.") -> str:
    """The file's UTF-8 text. `kind` names it in errors, and `limit` is in characters."""
    if "\0" in str(path):
        raise EagleError(f"Cannot read the {kind} {path}: no name can hold a NUL. {way_out}")
    try:
        text = read_text(path, f"{kind} {path}", limit + 1)
    except OSError as error:
        raise EagleError(f"Cannot read the {kind} {path}: {error.strerror}. {way_out}") from error
    if len(text) > limit:
        raise EagleError(
            f"The {kind} {path} is over the limit of {limit:,} characters. Use a smaller one."
        )
    return text


def write_new(name: str, text: str) -> str:
    """To a file that the user has named, for their eyes alone, and never over another. Its path."""
    path = os.path.abspath(os.path.expanduser(name))
    try:
        with open(path, "x", encoding="utf-8", opener=partial(os.open, mode=0o600)) as file:
            file.write(text)
    except OSError as error:
        raise EagleError(f"Cannot write {path}: {error.strerror}. Choose another name.") from error
    return path


def write_whole(path: Path, text: str, mode: int = 0o600) -> None:
    """A kill or a full disk leaves the earlier file as it was."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.{os.getpid()}.tmp")
    try:
        draft.touch(mode)
        draft.write_text(text, "utf-8", errors="replace", newline="\n")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
