"""Reading text files, and writing them whole or not at all."""

import json
import os
from contextlib import suppress
from functools import partial
from io import DEFAULT_BUFFER_SIZE, BytesIO, TextIOWrapper
from pathlib import Path
from typing import Any

from eagle_tui.errors import EagleError

_MOST_JSON_BYTES = 1 << 20
_MOST_BYTES_IN_A_CHARACTER = 8  # a Windows line end in UTF-32
# chardet takes a log with a terminal's colours, bells or backspaces for a binary file.
_WITHOUT_TERMINAL_CODES = bytes.maketrans(b"\a\b\x1b", b"   ")


class NotTextError(EagleError):
    """The bytes are not text in any encoding."""


def decode(data: bytes, name: str, limit: int = -1) -> str:
    """Up to `limit` characters, with Unix line ends. `name` names the bytes in errors."""
    import chardet  # slow to import, and most commands read no text

    encoding = chardet.detect(
        data.translate(_WITHOUT_TERMINAL_CODES),
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(data) + 1,
        prefer_superset=True,
    )["encoding"]
    with suppress(UnicodeError):
        if encoding and "\0" not in (text := TextIOWrapper(BytesIO(data), encoding).read(limit)):
            return text
    raise NotTextError(f"The {name} is not text. Save it as plain text, in UTF-8.")


def read_text(source: Path | int, name: str, limit: int) -> str:
    """Up to `limit` characters of a file or an open descriptor, which `name` names in errors."""
    with open(source, "rb", closefd=isinstance(source, Path)) as file:
        return decode(
            file.read((limit + DEFAULT_BUFFER_SIZE) * _MOST_BYTES_IN_A_CHARACTER), name, limit
        )


def read_text_file(path: Path, kind: str, limit: int, way_out: str = "Check the path.") -> str:
    """The file's text. `kind` names it in errors, and `limit` is in characters."""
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


def read_object(path: Path) -> dict[str, Any]:
    """Of a small JSON file; empty, if it is missing or holds anything else.

    Every number is a float, since an int has a limit on its length.
    """
    if not os.path.isfile(path):  # opening a pipe would hang
        return {}
    try:
        with path.open("rb") as file:
            content = json.loads(file.read(_MOST_JSON_BYTES), parse_int=float)
    except (OSError, json.JSONDecodeError, UnicodeDecodeError, RecursionError):
        return {}
    return content if isinstance(content, dict) else {}


def write_new(name: str, text: str) -> str:
    """To a file that the user has named, for their eyes alone, and never over another. Its path."""
    path = os.path.abspath(os.path.expanduser(name))
    try:
        with open(path, "x", encoding="utf-8", opener=partial(os.open, mode=0o600)) as file:
            file.write(text)
    except OSError as error:
        raise EagleError(f"Cannot write {path}: {error.strerror}. Choose another name.") from error
    return path


def write_whole(path: Path, text: str) -> None:
    """For its owner's eyes alone. A kill or a full disk leaves the earlier file as it was."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.{os.getpid()}.tmp")
    try:
        draft.touch(0o600)
        draft.write_text(text, "utf-8", errors="replace", newline="\n")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
