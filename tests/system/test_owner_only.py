"""Whatever holds the user's words is readable by its owner alone."""

import os
import sys

import pytest

from tests.support.shell import eagle

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it has no such modes")


@pytest.fixture(autouse=True)
def open_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def open_to_others(*folders):
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return [path.name for path in files if path.stat().st_size and path.stat().st_mode & 0o077]


def test_a_run_and_its_report(tiny_model, tmp_path, home):
    quiz, out = tmp_path / "quiz.csv", tmp_path / "out"
    quiz.write_text("question,answer\nMy PIN?,1\nMy cat?,Tom\n")
    for folder in (out, home):
        folder.mkdir(0o755)

    def run(*arguments):
        done = eagle(*arguments, "-m", tiny_model, "--max-tokens", 2)
        assert done.returncode == 0, done.stderr

    run("eval", quiz, "--out", out)
    assert len(list(out.glob("signals/*"))) == 2
    assert open_to_others(out, home) == []
    (out / "records.jsonl").chmod(0o644)  # as earlier releases left it
    run("eval", quiz, "--out", out)
    assert open_to_others(out) == []


def test_a_calibration(calibrated_once):
    assert list(calibrated_once[0].rglob("records.jsonl"))
    assert open_to_others(calibrated_once[0]) == []
