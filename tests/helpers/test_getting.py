"""Downloading the helpers, and being offered them. The stand-in hub holds no real weights."""

import json

import pytest

from eagle_tui.helpers import lack_notice
from eagle_tui.models.helper_files import EMBEDDER, HELPERS, helpers_folder, missing_helpers
from tests.support.piloting import running
from tests.support.shell import eagle
from tests.support.terminal import on_terminal

ASKING = "Download them from Hugging Face now?"


@pytest.fixture
def note(tmp_path):
    (path := tmp_path / "note.txt").write_text("The boiler is in the cellar.")
    return path


def test_the_lack_is_told_once_in_a_home(monkeypatch, tmp_path):
    assert "`eagle models pull helpers` downloads them (681 MB)" in lack_notice()
    assert lack_notice() == ""
    monkeypatch.setenv("EAGLE_HOME", str(tmp_path / "another"))
    assert lack_notice()


def test_no_lack_is_told_while_they_are_there(with_helpers):
    assert lack_notice() == ""


def test_they_are_listed_checked_and_removed_but_never_chat(with_helpers, hub):
    assert "on disk" in eagle("models", "list").stdout.splitlines()[-1]
    assert not any(row["path"] for row in json.loads(eagle("models", "list", "--json").stdout))
    for command in ("pull", "path"):
        assert eagle("models", command, "Helpers").stdout == f"{helpers_folder()}\n"
    assert "all three run" in eagle("doctor").stdout
    assert "cannot chat" in eagle("ask", "Hi", "-m", "helpers").stderr
    assert "Removed the helpers" in eagle("models", "remove", "helpers").stderr
    assert missing_helpers() == list(HELPERS)
    for command in ("remove", "path"):
        done = eagle("models", command, "helpers")
        assert (done.returncode, "not on disk" in done.stderr) == (1, True)
    assert hub.requests == []


def test_doctor_tells_lacking_from_damaged():
    done = eagle("doctor")
    assert (done.returncode, "eagle models pull helpers" in done.stdout) == (0, True)
    for helper in HELPERS:
        helper.folder.mkdir(parents=True)
    done = eagle("doctor")
    assert (done.returncode, "eagle models remove helpers" in done.stdout) == (1, True)


def test_a_file_that_is_not_the_pinned_one_is_refused(hub):
    hub.files[f"{EMBEDDER.repo}/config.json"] = b"{}"
    done = eagle("models", "pull", "helpers")
    assert (done.returncode, "has changed since Eagle listed it" in done.stderr) == (1, True)
    assert hub.ranges() == []
    assert missing_helpers() == list(HELPERS)


def test_a_script_is_not_asked_and_a_person_is_asked_once(hub, note):
    assert "helper" not in eagle("library", "add", note, stdin=b"y\n").stderr
    with on_terminal("library", "add", note) as terminal:
        terminal.sees(ASKING)
        terminal.type("\n")
        assert terminal.exit_code() == 0
    with on_terminal("library", "add", note) as terminal:
        assert terminal.exit_code() == 0
        assert b"helper" not in terminal.output
    assert hub.requests == []
    assert "words alone" in eagle("library", "search", "boiler").stderr


def test_they_are_offered_with_the_first_model(hub, tiny_model):
    hub.files["owner/repo/tiny.gguf"] = tiny_model.read_bytes()
    with on_terminal("models", "pull", "owner/repo/tiny.gguf") as terminal:
        terminal.sees(ASKING)
        assert not any(EMBEDDER.repo in path for _, path, _ in hub.requests)
        terminal.type("y\n")
        terminal.sees(f"did not give {EMBEDDER.repo}")


async def test_the_chat_offers_them_with_its_first_model(hub, tiny_model):
    async with running(size=(200, 60)) as chat:
        await chat.send(str(tiny_model))
        await chat.sees("/model helpers downloads 681 MB")
        assert hub.requests == []
        await chat.send("/model helpers")
        await chat.sees("download failed · /model helpers tries again")
        assert EMBEDDER.repo in hub.requests[0][1]


async def test_the_chat_offers_them_at_the_first_add(hub, tiny_model, note):
    async with running(tiny_model) as chat:
        await chat.send(f"/library add {note}")
        await chat.sees("Three small helper models")
        assert hub.requests == []
        await chat.press("end", "enter")
        await chat.sees("download failed")
