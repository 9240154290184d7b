import re
import signal

import psutil
import pytest

from eagle_tui.history.store import History
from tests.support.tiny_models import write_tiny_model

termios = pytest.importorskip("termios")
from tests.support.terminal import on_terminal  # noqa: E402


def stored(home, text):
    return any(text in path.read_text() for path in home.glob("drafts/*.json"))


def saved_answer():
    history = History()
    return history.open(history.last_id()).path()[0].shown.candidate if history.find() else None


@pytest.mark.parametrize(("how", "code"), [("SIGTERM", 143), ("SIGHUP", 129), ("closed", 129)])
def test_a_signal_during_an_answer_loses_nothing_and_restores_the_terminal(
    tmp_path, home, how, code
):
    model = write_tiny_model(tmp_path / "endless.gguf", keys={"context_length": 65536})
    # Hot, so that it never repeats itself and is stopped for that.
    flags = "--window", 65536, "--max-tokens", 60000, "--temperature", 2
    with on_terminal("-m", model, *flags) as terminal:
        terminal.sees("anything")
        terminal.type("Hello\rnext question")
        terminal.until(lambda: (answer := saved_answer()) and answer.answer)
        so_far, engines = saved_answer().answer, psutil.Process(terminal.process.pid).children()
        if how == "closed":
            terminal.hang_up()
        else:
            terminal.process.send_signal(signal.Signals[how])
        assert terminal.exit_code() == code
        if how != "closed":
            assert termios.tcgetattr(terminal.master) == terminal.modes
            modes = dict(re.findall(rb"\x1b\[\?(\d+)([hl])", terminal.output))
            assert {mode for mode, state in modes.items() if state == b"h"} == {b"25", b"7"}
            assert terminal.output.count(b"\x1b[<u") == 1
    assert [engine.is_running() for engine in engines] == [False]
    assert saved_answer().answer.startswith(so_far)
    assert saved_answer().confidence.reason_code == "interrupted"
    assert (stored(home, "next question"), stored(home, "Hello")) == (True, False)


def test_a_draft_survives_a_kill_and_a_quit_before_anything_is_saved(tiny_model, home):
    with on_terminal("-m", tiny_model) as terminal:
        terminal.sees("anything")
        terminal.type("\x1b[32;;20170:22825:22825:27668:22909u")
        terminal.until(lambda: stored(home, "今天天气好"))
    with on_terminal("-c", "-m", tiny_model) as terminal:
        terminal.sees("今天天气好")
        terminal.type(" to the last key\x11")
        assert terminal.exit_code() == 0
    assert stored(home, "今天天气好 to the last key")
    assert len(list(home.glob("drafts/*"))) == 1


def test_a_draft_that_cannot_be_stored_is_printed(tiny_model, home):
    home.mkdir()
    (home / "drafts").touch()
    with on_terminal("-m", tiny_model) as terminal:
        terminal.sees("anything")
        terminal.type("my words\x11")
        assert terminal.exit_code() == 1
    assert b"my words\r\nError: Cannot keep the draft" in terminal.output


def test_closing_the_terminal_under_the_editor_ends_eagle(tiny_model, home, monkeypatch):
    monkeypatch.setenv("VISUAL", "sh -c 'echo editing; read line'")
    with on_terminal("-m", tiny_model) as terminal:
        terminal.sees("anything")
        terminal.type("my words")
        terminal.until(lambda: stored(home, "my words"))
        terminal.type("\x07")
        terminal.sees("editing")
        terminal.hang_up()
        assert terminal.exit_code() == -signal.SIGHUP
    assert stored(home, "my words")
