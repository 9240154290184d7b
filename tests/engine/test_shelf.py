import shutil
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from eagle_tui.child import Job
from eagle_tui.engine import shelf
from eagle_tui.engine.client import Engine
from eagle_tui.settings.schema import EngineSettings
from tests.support.asking import request, score
from tests.support.tiny_models import write_tiny_model

LONG = "the river is wide " * 20


def ask(session, folder, question=LONG, history=()):
    asked = request(question, history=history, temperature=0, system="")
    return session.answer(replace(asked, shelf=folder), Job())


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "cache" / "chat"


@pytest.fixture
def shelved(open_session, tiny_model, folder):
    """The history of a conversation whose cache is on the shelf."""
    session = open_session(tiny_model)
    history = [(LONG, ask(session, folder).best.answer)]
    session.shelf.put_away()
    return history


@pytest.mark.parametrize("architecture", ["llama", "gemma2", "lfm2"])
def test_a_reopened_chat_is_not_read_again_and_goes_on_alike(
    open_session, tmp_path, folder, architecture
):
    path = write_tiny_model(tmp_path / "m.gguf", architecture)
    with closing(Engine(path, EngineSettings(window=1024))) as engine:
        asked = replace(request(LONG, temperature=0, system=""), shelf=folder)
        history = [(LONG, engine.run(asked, Job()).best.answer)]
    reopened = ask(open_session(path), folder, "More", history)
    read_again = ask(open_session(path), None, "More", history)
    assert reopened.timing.cached_tokens > len(LONG) > read_again.timing.cached_tokens
    assert reopened.best.answer == read_again.best.answer
    gaps = np.subtract(reopened.best.trace.layer_logits, read_again.best.trace.layer_logits)
    assert np.abs(gaps).max() < 0.03


def test_other_work_puts_the_chat_away_and_it_comes_back(open_session, tiny_model, folder):
    session = open_session(tiny_model)
    history = [(LONG, ask(session, folder).best.answer)]
    assert not list(folder.iterdir())
    score(session)
    assert ask(session, folder, "More", history).timing.cached_tokens > len(LONG)
    assert folder.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("kept", [0, 10, 5000, -1, None])
def test_a_damaged_file_is_never_used(open_session, tiny_model, folder, shelved, kept):
    (path,) = folder.iterdir()
    content = path.read_bytes()
    path.write_bytes(content[:-9] + b"\x55" * 9 if kept is None else content[:kept])
    reply = ask(open_session(tiny_model), folder, "More", shelved)
    assert reply.timing.cached_tokens == 0
    assert reply.best.confidence.eagle


def test_other_weights_at_the_same_path_do_not_use_it(open_session, tiny_model, folder, shelved):
    write_tiny_model(tiny_model.with_name("new.gguf"), tied=True).replace(tiny_model)
    assert ask(open_session(tiny_model), folder, "More", shelved).timing.cached_tokens == 0


def test_nothing_is_written_for_a_deleted_chat(open_session, tiny_model, folder):
    session = open_session(tiny_model)
    ask(session, folder)
    shutil.rmtree(folder)
    session.shelf.put_away()
    assert not folder.exists()


def test_the_oldest_files_make_room(open_session, tiny_model, folder, shelved, monkeypatch):
    monkeypatch.setattr(shelf, "_BUDGET_BYTES", 2.5 * next(folder.iterdir()).stat().st_size)
    session = open_session(tiny_model)
    for name in ("second", "third"):
        ask(session, folder.with_name(name))
    session.shelf.put_away()
    assert {path.parent.name for path in folder.parent.rglob("*.kv")} == {"second", "third"}
