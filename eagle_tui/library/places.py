"""The folders and files that the user added, and those that they removed from within one."""

import os
import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from eagle_tui.system.digest import digest
from eagle_tui.system.paths import home

_MOST_MARKS = 50


class _Place(NamedTuple):
    included: bool
    with_secrets: bool = False
    inode: str = ""
    marks: str = ""


class Places:
    """As they were when it was made. `roots` are those that were added."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        rows = connection.execute("SELECT * FROM places ORDER BY path")
        self._stored = {os.fsdecode(path): _Place(*rest) for path, *rest in rows}
        self.roots = [path for path, place in self._stored.items() if place.included]
        self._own = os.path.realpath(home())  # Eagle's models, chats and drafts are no documents
        self._places = {self._own: _Place(False)} | self._stored
        self._removed_inodes = {each.inode for each in self._stored.values() if not each.included}

    def root_of(self, path: str) -> str | None:
        """The innermost one that holds it. None if it lies in none, or was removed."""
        while path not in self._places and path != (path := os.path.dirname(path)):
            pass
        return path if path in self._places and self._places[path].included else None

    def with_secrets(self, root: str) -> bool:
        return bool(self._places[root].with_secrets)

    def leaves_out(self, path: str, status: os.stat_result) -> bool:
        """Of a walk: a root has its own, and what was removed stays out under any name."""
        if path not in self._places and (inode := str(status.st_ino)) in self._removed_inodes:
            marks = set(_marks(path).split())  # a new file may be given a deleted one's inode
            for each in self._stored.values():
                if each.inode == inode and marks.intersection(each.marks.split()):
                    self._places[path] = each
        return path in self._places

    def news(self) -> list[tuple[str, _Place]]:
        """The places whose names, inodes or marks are not stored as they are now."""
        news = []
        for path, place in self._places.items():
            with suppress(OSError):
                if path != self._own and not _is_empty_folder(path):
                    marks = "" if place.included else _marks(path)
                    now = place._replace(inode=str(os.stat(path).st_ino), marks=marks)
                    news += [(path, now)] * (now != self._stored.get(path))
        return news

    def save_news(self, connection: sqlite3.Connection) -> None:
        """What the user has added or removed meanwhile stays so."""
        saving = """INSERT INTO places VALUES (?, ?, ?, ?, ?) ON CONFLICT (path) DO UPDATE
            SET inode = excluded.inode, marks = excluded.marks WHERE included = excluded.included"""
        deleted = self._stored.keys() - Places(connection)._stored.keys()
        news = [(os.fsencode(path), *place) for path, place in self.news() if path not in deleted]
        connection.executemany(saving, news)

    def is_away(self, path: str, device: str) -> bool:
        """Whether a file is out of reach, as on an unplugged drive, and not just deleted."""
        root, nearest = self.root_of(path), path
        while root:
            try:
                status = os.stat(nearest)
            except (FileNotFoundError, NotADirectoryError):
                outer = os.path.dirname(nearest)
                is_added_folder = nearest != path and len(nearest) <= len(root)
                if is_added_folder and (outer == nearest or not (root := self.root_of(outer))):
                    return True
                nearest = outer
            except OSError:
                return not os.path.islink(nearest)
            else:  # a drive may leave an empty folder in its place
                inode = self._places[root].inode if nearest == root else ""
                is_same = inode in ("", str(status.st_ino)) and device in ("", str(status.st_dev))
                return not is_same and _is_empty_folder(nearest)
        return False


def under(path: Path | str) -> tuple[str, tuple[bytes, ...]]:
    """A condition on `path`, and its values, for this place and all that it holds."""
    folder = os.fsencode(os.path.join(path, ""))
    beyond = folder[:-1] + bytes([folder[-1] + 1])
    return "(path = ? OR path >= ? AND path < ?)", (os.fsencode(path), folder, beyond)


def _marks(path: str) -> str:
    """What a renaming keeps: a file's size and time, or the names in a folder."""
    with suppress(OSError):
        if not os.path.isdir(path):
            return f"{(status := os.stat(path)).st_size}/{status.st_mtime_ns}"
        names = sorted(name for name in os.listdir(path) if not name.startswith("."))
        return " ".join(digest(name)[:8] for name in names[:_MOST_MARKS])
    return ""


def _is_empty_folder(path: str) -> bool:
    with suppress(OSError), os.scandir(path) as entries:
        return not any(entries)
    return False
