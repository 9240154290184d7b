import shutil
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from eagle_tui.engine.client import Engine
from eagle_tui.engine.worker import disk_cache
from eagle_tui.settings.schema import EngineSettings
from eagle_tui.system.jobs import Job
from tests.support.asking import call, judged, request, score
from tests.support.tiny_models import write_tiny_model

LONG = "the river is wide " * 20


def ask(runtime, folder, question=LONG, history=()):
    asked = request(question, history=history, temperature=0, system="")
    return judged(call(runtime, replace(asked, cache_folder=folder)))


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "a home that does not exist yet" / "cache" / "chat"


@pytest.fixture
def stored(open_runtime, tiny_model, folder):
    """The history of a conversation whose cache is on the disk."""
    runtime = open_runtime(tiny_model)
    history = [(LONG, ask(runtime, folder).best.answer)]
    runtime.disk.save()
    return history


@pytest.mark.parametrize("architecture", ["llama", "gemma2", "lfm2"])
def test_a_reopened_chat_is_not_read_again_and_goes_on_alike(
    open_runtime, tmp_path, folder, architecture
):
    path = write_tiny_model(tmp_path / "m.gguf", architecture)
    with closing(Engine(path, EngineSettings(window=1024))) as engine:
        asked = replace(request(LONG, temperature=0, system=""), cache_folder=folder)
        history = [(LONG, judged(engine.run(asked, Job())).best.answer)]
    reopened = ask(open_runtime(path), folder, "More", history)
    read_again = ask(open_runtime(path), None, "More", history)
    assert reopened.timing.cached_tokens > len(LONG) > read_again.timing.cached_tokens
    assert reopened.best.answer == read_again.best.answer
    gaps = np.subtract(reopened.best.trace.layer_logits, read_again.best.trace.layer_logits)
    assert np.abs(gaps).max() < 0.03


def test_other_work_puts_the_chat_away_and_it_comes_back(open_runtime, tiny_model, folder):
    runtime = open_runtime(tiny_model)
    history = [(LONG, ask(runtime, folder).best.answer)]
    assert not list(folder.iterdir())
    score(runtime)
    assert ask(runtime, folder, "More", history).timing.cached_tokens > len(LONG)
    assert folder.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("kept", [0, 10, 5000, -1, None])
def test_a_damaged_file_is_never_used(open_runtime, tiny_model, folder, stored, kept):
    (path,) = folder.iterdir()
    content = path.read_bytes()
    path.write_bytes(content[:-9] + b"\x55" * 9 if kept is None else content[:kept])
    reply = ask(open_runtime(tiny_model), folder, "More", stored)
    assert reply.timing.cached_tokens == 0
    assert reply.best.confidence.eagle


def test_other_weights_at_the_same_path_do_not_use_it(open_runtime, tiny_model, folder, stored):
    write_tiny_model(tiny_model.with_name("new.gguf"), tied=True).replace(tiny_model)
    assert ask(open_runtime(tiny_model), folder, "More", stored).timing.cached_tokens == 0


def test_nothing_is_written_for_a_deleted_chat(open_runtime, tiny_model, folder):
    runtime = open_runtime(tiny_model)
    ask(runtime, folder)
    shutil.rmtree(folder)
    runtime.disk.save()
    assert not folder.exists()


def test_the_oldest_files_make_room(open_runtime, tiny_model, folder, stored, monkeypatch):
    monkeypatch.setattr(disk_cache, "_BUDGET_BYTES", 2.5 * next(folder.iterdir()).stat().st_size)
    runtime = open_runtime(tiny_model)
    for name in ("second", "third"):
        ask(runtime, folder.with_name(name))
    runtime.disk.save()
    assert {path.parent.name for path in folder.parent.rglob("*.kv")} == {"second", "third"}
