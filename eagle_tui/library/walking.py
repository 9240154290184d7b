"""The files under a folder, without the hidden ones and those that git ignores."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from stat import S_ISDIR, S_ISLNK
from typing import Any, NamedTuple

from pathspec import GitIgnoreSpec

from eagle_tui.errors import EagleError
from eagle_tui.system.files import read_text_file

_LONGEST_IGNORE_FILE = 1_000_000
_JUNCTION = 0xA0000003  # Windows's other kind of link

_Rules = tuple[tuple[str, GitIgnoreSpec], ...]


class Found(NamedTuple):
    """`problem` says why it is not to be read, as the end of a sentence about it."""

    path: str
    status: os.stat_result
    problem: str | None = None


def walk(root: str, leaves_out: Callable[[str, os.stat_result], bool]) -> Iterator[Found]:
    """The root is taken even if it is hidden or ignored, since the user named it.

    No link is followed: what it leads to is in the folder already, or was not added.
    """
    waiting: list[tuple[str, os.stat_result, _Rules]] = []
    with suppress(OSError):
        waiting.append((root, os.stat(root), ()))
    while waiting:
        path, status, rules = waiting.pop()
        if S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == _JUNCTION:
            yield Found(path, status, f"it is a symbolic link, to {os.path.realpath(path)}")
        elif not S_ISDIR(status.st_mode):
            yield Found(path, status)
        else:
            try:
                rules = _rules_above(Path(root)) if path == root else rules
                rules += _rules_in(Path(path), ".gitignore")
                waiting += [
                    (child, its, rules)
                    for child, its in _children(path)
                    if not (
                        leaves_out(child, its) or _is_ignored(child, S_ISDIR(its.st_mode), rules)
                    )
                ]
            except OSError as error:
                yield Found(path, status, error.strerror or "it cannot be read")


def _children(folder: str) -> Iterator[tuple[str, os.stat_result]]:
    start = os.path.join(folder, "")
    for name in sorted(os.listdir(folder), reverse=True):
        if not name.startswith("."):
            with suppress(FileNotFoundError):  # it was deleted just now
                yield start + name, os.lstat(start + name)


def _rules_above(root: Path) -> _Rules:
    """Those of the repository that it lies in, outermost first."""
    folders = [root, *root.parents]
    top = next((n for n, folder in enumerate(folders) if os.path.exists(folder / ".git")), 0)
    rules = _rules_in(folders[top], ".git/info/exclude")
    for folder in folders[top:0:-1]:
        rules += _rules_in(folder, ".gitignore")
    return () if top and _is_ignored(str(root), True, rules) else rules


def _rules_in(folder: Path, name: str) -> _Rules:
    if not os.path.isfile(folder / name):
        return ()
    try:
        lines = read_text_file(folder / name, "file", _LONGEST_IGNORE_FILE).splitlines()
    except EagleError as error:  # what it was to keep out must not get in
        raise OSError(0, f"its {name} cannot be read as text") from error
    valid: list[Any] = []
    for line in lines:
        with suppress(ValueError):  # git passes over such a line too
            valid += GitIgnoreSpec.from_lines([line]).patterns
    return ((os.path.join(folder, ""), GitIgnoreSpec(valid)),)


def _is_ignored(path: str, is_folder: bool, rules: _Rules) -> bool:
    """The innermost file that has a rule for it decides."""
    for folder, spec in reversed(rules):
        name = path.removeprefix(folder).replace(os.sep, "/") + "/" * is_folder
        if (ignored := spec.check_file(name).include) is not None:
            return ignored
    return False
