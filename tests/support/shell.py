"""Running the real `eagle` command."""

import os
import subprocess
import sys
from contextlib import suppress
from tempfile import TemporaryFile

from tests.support.forking import Fork, can_fork

COMMAND = [sys.executable, "-m", "eagle_tui"]


def eagle(*arguments, stdin=b""):
    arguments = list(map(str, arguments))
    if can_fork(os.environ):
        done = _forked(arguments, stdin)
    else:
        done = subprocess.run([*COMMAND, *arguments], input=stdin, capture_output=True)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.stderr, done.stderr
    return done


def _forked(arguments, stdin):
    with TemporaryFile() as stdout, TemporaryFile() as stderr:
        process = Fork("eagle_tui", arguments, os.environ, stdout, stderr)
        try:
            with suppress(BrokenPipeError), process.stdin:
                process.stdin.write(stdin)
            code = process.wait()
        finally:
            process.kill()
        stdout.seek(0)
        stderr.seek(0)
        return subprocess.CompletedProcess(arguments, code, stdout.read(), stderr.read())
