"""The fixtures, and homes that hold them."""

import json
import shutil
import tarfile
from datetime import datetime
from pathlib import Path

from tests.support.shell import eagle

FIXTURES = Path(__file__).parent / "fixtures"
INPUTS, EXPECTED = FIXTURES / "inputs", FIXTURES / "expected"
MODEL = "smollm2-135m:q8_0"
# The stored profile covers this question, and was not fitted on it.
KNOWN = "What is the capital of Ukraine?"


def furnish(home, *names, weights=None):
    """Copy these from the release's home. Without `weights`, no model in it can be loaded."""
    (home / "models").mkdir(parents=True)
    for name in names:
        source = FIXTURES / "home" / name
        (shutil.copytree if source.is_dir() else shutil.copy)(source, home / name)
    model = home / "models/smollm2-135m.q8_0.gguf"
    if weights:
        model.symlink_to(weights)
    else:  # a catalogue model is known by its name, so an empty file has its profile
        model.touch()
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


def json_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def succeed(*arguments, **options):
    done = eagle(*arguments, **options)
    assert done.returncode == 0, done.stderr
    return done


def json_of(*arguments, **options):
    return json.loads(succeed(*arguments, "--json", **options).stdout)
