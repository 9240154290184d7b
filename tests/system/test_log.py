import re
import subprocess
import sys

import pytest

from eagle_tui.system.log import log_path

PRELUDE = """
import logging
from eagle_tui.system import log
log.start_logging()
log.start_logging()
logger = logging.getLogger("eagle_tui.test")
"""


def run(*programs):
    """Each in a process of its own, all at once. None may print anything."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    running = [subprocess.Popen([sys.executable, "-c", PRELUDE + p], **pipes) for p in programs]
    assert [(p.communicate()[0], p.returncode) for p in running] == [(b"", 0)] * len(programs)


def test_the_log_is_the_owners_alone_and_takes_only_eagles_warnings():
    run(
        "assert not logging.root.handlers and not log.log_path().exists()\n"
        "logging.basicConfig(level=logging.ERROR)\n"
        "logger.info('routine'); logger.warning('odd \\x1b[2J \\ud800')\n"
        "logging.getLogger('other').warning('foreign')"
    )
    assert re.fullmatch(r".* WARNING eagle_tui.test: odd ␛\[2J �\n", log_path().read_text("utf-8"))
    assert log_path().stat().st_mode & 0o077 == 0 or sys.platform == "win32"


def test_an_exception_is_logged_without_its_message():
    run("try: int('PRIVATE'.lower())\nexcept Exception: logger.exception('failed')")
    assert "ValueError" in log_path().read_text()
    assert "private" not in log_path().read_text()


def test_processes_do_not_garble_each_other():
    run(*(f"for n in range(300): logger.error('{name} %d', n)" for name in "abc"))
    said = [line.partition(": ")[2] for line in log_path().read_text().splitlines()]
    assert sorted(said) == sorted(f"{name} {n}" for name in "abc" for n in range(300))


def test_its_size_is_bounded(home):
    run(*["for n in range(400): logger.error('x' * 99999)"] * 2)
    run("logger.error('last')")
    assert sum(path.stat().st_size for path in home.iterdir()) < 2.2e6
    assert any(path.read_text().endswith("last\n") for path in home.iterdir())


@pytest.mark.parametrize("obstacle", ["home", "log"])
def test_a_log_that_cannot_be_written_is_silent(home, obstacle):
    home.touch() if obstacle == "home" else log_path().mkdir(parents=True)
    run("logger.error('lost')")


def test_llama_cpps_errors_reach_it(tiny_model):
    tiny_model.write_bytes(tiny_model.read_bytes()[:3000])
    run(
        "import contextlib, pathlib; from gguf_bridge import errors, gguf_file\n"
        "with contextlib.suppress(errors.BridgeError):\n"
        f"    gguf_file.GGUFFile(pathlib.Path({str(tiny_model)!r}))"
    )
    assert "ERROR gguf_bridge: gguf_" in log_path().read_text()
