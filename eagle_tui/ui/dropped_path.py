"""The path of a file that was dropped on the terminal, which may have quoted or escaped it."""

import os
import shlex
from contextlib import suppress
from urllib.request import url2pathname

_URL_STARTS = ("file://localhost/", "file:///", "file://")


def dropped_path(typed: str) -> str:
    """The most literal spelling that exists; else that begins a name; else the most decoded."""
    spellings = [os.path.expanduser(text) for text in _spellings(typed) if "\0" not in text]
    for fits in (os.path.lexists, names_like):
        for spelling in spellings:
            if fits(spelling):
                return spelling
    return spellings[-1] if spellings else ""


def names_like(path: str) -> list[str]:
    """The names in its folder that begin with its last part, in any letter case."""
    folder, start = os.path.split(path)
    try:
        return [n for n in os.listdir(folder or ".") if n.lower().startswith(start.lower())]
    except OSError:
        return []


def _spellings(typed: str) -> list[str]:
    text = typed.strip()
    spellings = [typed, text]
    quoted = text.removeprefix("& ")  # PowerShell's call operator
    if quoted.startswith(("'", '"')):
        inner = quoted[1:].removesuffix(quoted[0])
        spellings += [inner, inner.replace("''", "'")]  # PowerShell doubles a quote
    if not _is_windows_path(spellings[-1]):
        with suppress(ValueError):  # a quote is left open
            if len(words := shlex.split(typed)) == 1:
                # Unlike a shell, shlex keeps the backslash of these two inside double quotes.
                spellings += [words[0], words[0].replace("\\$", "$").replace("\\`", "`")]
    for url in spellings[1:]:
        if start := next((s for s in _URL_STARTS if url.lower().startswith(s)), ""):
            with suppress(OSError):  # Windows refuses some
                spellings.append(
                    url2pathname(("/" if start != "file://" else "//") + url[len(start) :])
                )
    return spellings


def _is_windows_path(text: str) -> bool:
    """There, a backslash escapes nothing."""
    return os.name == "nt" or text[1:3] == ":\\" or text.startswith("\\\\")
