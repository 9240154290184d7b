"""The files under a folder, without the hidden ones and those that git ignores."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from pathspec import GitIgnoreSpec

from eagle_tui.errors import EagleError
from eagle_tui.text_files import read_text_file

_LONGEST_IGNORE_FILE = 1_000_000

_Rules = tuple[tuple[Path, GitIgnoreSpec], ...]


class Skipped(NamedTuple):
    path: Path
    reason: str


class Found(NamedTuple):
    path: Path
    status: os.stat_result


def walk(root: Path, left_out: Collection[Path]) -> Iterator[Found | Skipped]:
    """The root itself is taken even if it is hidden or ignored, since the user named it."""
    visited: dict[tuple[int, int], Path] = {}
    waiting: list[tuple[Path, _Rules]] = [(root, ())]
    while waiting:
        path, rules = waiting.pop()
        try:
            status = path.stat()
            if not path.is_dir():
                yield Found(path, status)
                continue
            if (first := visited.setdefault((status.st_dev, status.st_ino), path)) != path:
                loop = "it is a loop of symbolic links: " * path.is_relative_to(first)
                yield Skipped(path, f"{loop}it leads to {first}")
                continue
            rules = _rules_above(root) if path == root else rules
            rules += _rules_in(path, ".gitignore")
            children = sorted(path.iterdir(), reverse=True)
        except OSError as error:
            yield Skipped(path, error.strerror or "it cannot be read")
            continue
        waiting += [
            (child, rules)
            for child in children
            if not (child.name.startswith(".") or child in left_out or _is_ignored(child, rules))
        ]


def _rules_above(root: Path) -> _Rules:
    """Those of the repository that it lies in, outermost first."""
    folders = [root, *root.parents]
    top = next((n for n, folder in enumerate(folders) if os.path.exists(folder / ".git")), 0)
    rules = _rules_in(folders[top], ".git/info/exclude")
    for folder in folders[top:0:-1]:
        rules += _rules_in(folder, ".gitignore")
    return () if top and _is_ignored(root, rules) else rules


def _rules_in(folder: Path, name: str) -> _Rules:
    if not os.path.isfile(folder / name):
        return ()
    try:
        lines = read_text_file(folder / name, "file", _LONGEST_IGNORE_FILE).splitlines()
    except EagleError as error:  # what it was to keep out must not get in
        raise OSError(0, f"its {name} cannot be read as UTF-8 text") from error
    valid: list[Any] = []
    for line in lines:
        with suppress(ValueError):  # git passes over such a line too
            valid += GitIgnoreSpec.from_lines([line]).patterns
    return ((folder, GitIgnoreSpec(valid)),)


def _is_ignored(path: Path, rules: _Rules) -> bool:
    """The innermost file that has a rule for it decides."""
    for folder, spec in reversed(rules):
        name = path.relative_to(folder).as_posix() + "/" * os.path.isdir(path)
        if (ignored := spec.check_file(name).include) is not None:
            return ignored
    return False
