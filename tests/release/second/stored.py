"""The second release's fixtures, and homes that hold them."""

import json
import os
import shutil
import sqlite3
import tarfile
from contextlib import closing
from datetime import datetime
from pathlib import Path

from tests.release import stored as first

FIXTURES = Path(__file__).parent / "fixtures"
INPUTS, EXPECTED = FIXTURES / "inputs", FIXTURES / "expected"
# The folder in which the fixtures were made. No test touches it.
ORIGIN = "/tmp/eagle-release"
# One of the documents answers this.
NOTED = "When was the boiler last serviced?"


def furnish(home, *names, weights=None):
    """Copy these from the release's home. Without `weights`, no model in it can be loaded."""
    first.furnish(home, weights=weights)
    for name in names:
        source = FIXTURES / "home" / name
        (shutil.copytree if source.is_dir() else shutil.copy)(source, home / name)
    return home


def unpack(name, folder):
    with tarfile.open(FIXTURES / f"{name}.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # new in Python 3.11.4
        archive.extractall(folder)
    return folder


def expected(name):
    def with_instant(fields):
        stamp = fields.get("updated")
        return fields | {"updated": datetime.fromisoformat(stamp)} if stamp else fields

    return json.loads((EXPECTED / name).read_bytes(), object_hook=with_instant)


def furnish_library(home):
    """The library and its documents, as if the release had indexed them beside this home."""
    root = unpack("documents", home.parent.resolve())
    home.mkdir(exist_ok=True)
    shutil.copy(FIXTURES / "home/library.sqlite3", home)

    def moved(path):
        return os.fsencode(root / os.fsdecode(path).removeprefix(f"{ORIGIN}/"))

    def stamp(path):  # by which the release knew that a file had not changed
        status, name = os.stat(path), os.path.basename(os.fsdecode(path))
        return f"{status.st_size} {status.st_mtime_ns} {status.st_ino} {status.st_mode} {name}"

    with closing(sqlite3.connect(home / "library.sqlite3")) as connection, connection:
        connection.create_function("moved", 1, moved)
        connection.create_function("stamp", 1, stamp)
        connection.execute("UPDATE places SET path = moved(path)")
        connection.execute("UPDATE files SET path = moved(path), stamp = stamp(moved(path))")
    return root / "documents"


def furnish_profile(home, name):
    """Either `quick` or `full`. Both are for one model, and so have the same file name."""
    shutil.copytree(unpack("profiles", home.parent / "profiles") / name, home / "profiles")
