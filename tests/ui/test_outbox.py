"""Questions that are sent while a file is still being read."""

import threading

import pytest

from eagle_tui.library.attachments import read_attachment
from tests.support.piloting import running


@pytest.fixture
def finish_reading(monkeypatch, tmp_path):
    """No file is read until this is called."""
    gate = threading.Event()

    def slowly(*arguments):
        gate.wait()
        return read_attachment(*arguments)

    monkeypatch.setattr("eagle_tui.ui.widgets.dialogue.read_attachment", slowly)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "big.txt").write_text("The river is wide.")
    yield gate.set
    gate.set()


@pytest.mark.parametrize("typed", [["First @big.txt"], ["/attach big.txt", "First"]])
async def test_they_show_at_once_and_keep_their_order(tiny_model, finish_reading, typed):
    async with running(tiny_model, max_tokens=2) as chat:
        for text in (*typed, "Second"):
            await chat.send(text)
        await chat.sees(f"{typed[-1]} Reading big.txt… Second Waiting…")
        assert chat.chat.unsent.question.text == f"{typed[-1]}\nSecond"
        finish_reading()
        await chat.until(lambda: not chat.chat.busy)
        asked = [(turn.question, len(turn.attachments), len(turn.answers)) for turn in chat.turns]
        assert asked == [(typed[-1], 1, 1), ("Second", 0, 1)]


@pytest.mark.parametrize("mishap", ["stopped", "unreadable", "refused"])
async def test_if_the_first_is_not_asked_both_go_back(tiny_model, finish_reading, tmp_path, mishap):
    first = "First @big.txt" + " the river" * 900 * (mishap == "refused")
    async with running(tiny_model) as chat:
        await chat.send(first)
        await chat.send("Second")
        if mishap == "stopped":
            await chat.press("escape")
        elif mishap == "unreadable":
            (tmp_path / "big.txt").unlink()
        finish_reading()
        await chat.until(lambda: not chat.chat.busy)
        assert (chat.draft, chat.turns) == (f"{first}\nSecond", [])
