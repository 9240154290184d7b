"""What is read while a question is typed is not read again after Enter."""

import pytest

from eagle_tui.chat import reading_ahead
from eagle_tui.engine.client import Engine
from eagle_tui.engine.protocol import ReadAhead
from eagle_tui.messages import Attachment
from tests.chat.test_session import asked, chatting, until
from tests.support.asking import ask, begin, request, step_until
from tests.support.piloting import running
from tests.support.tiny_models import write_tiny_model

TEXT = "The meter was read on Monday.\n" * 15  # a letter is a token


@pytest.fixture
def seen(monkeypatch):
    """Each reading ahead that has ended, and the timing of each answer."""
    calls = {"read_ahead": [], "run": []}
    monkeypatch.setattr(reading_ahead, "_SETTLING_SECONDS", 0)

    def record(name, method):
        def recording(*arguments):
            calls[name].append(method(*arguments))
            return calls[name][-1]

        monkeypatch.setattr(Engine, name, recording)

    for name in calls:
        record(name, getattr(Engine, name))
    return calls


def tokens_read(seen):
    return seen["run"][-1].timing.prompt_tokens - seen["run"][-1].timing.cached_tokens


@pytest.mark.parametrize("architecture", ["llama", "lfm2"])
@pytest.mark.parametrize("way", ["attached", "mentioned", "pasted"])
async def test_only_the_question_is_left_to_read(tmp_path, seen, architecture, way):
    (path := tmp_path / "a.txt").write_text(TEXT)
    files = (Attachment("a.txt", TEXT),) * (way != "pasted")
    text = TEXT * (way == "pasted")
    draft = (files, ()) if way != "mentioned" else ((), (path,))
    async with chatting(write_tiny_model(tmp_path / "m.gguf", architecture), 2048) as (session, _):
        await asked(session, "First")
        for typed in ("W", "Wh", "When"):
            session.expect(text + typed, *draft)
            await until(lambda: seen["read_ahead"])
        await asked(session, f"{text}When?", files)
    assert len(seen["read_ahead"]) == 1
    assert tokens_read(seen) < 30


async def test_of_a_file_that_is_too_large_nothing_is_read_in_vain(tiny_model, seen):
    async with chatting(tiny_model) as (session, told):
        session.expect("", files := (Attachment("a.txt", TEXT * 9),))
        await until(lambda: seen["read_ahead"])
        assert not any(getattr(event, "kind", "") == "error" for event in told)
        await asked(session, "When?", files)
    timing = seen["run"][-1].timing
    assert 50 < timing.cached_tokens < timing.prompt_tokens - 100  # the system prompt alone


def test_a_question_overtakes_it_and_keeps_what_was_read(open_runtime, tiny_model):
    runtime = open_runtime(tiny_model, window=2048)
    ended = begin(runtime, ReadAhead(request(f"{TEXT * 2}A"), request(f"{TEXT * 2}1")))
    step_until(runtime, lambda: runtime.context.sequences)
    assert ask(runtime, f"{TEXT * 2}When?").timing.cached_tokens == runtime.context.batch_size
    assert ended == [None]


async def test_typing_in_the_box_sets_it_off(tiny_model, tmp_path, seen):
    (path := tmp_path / "a.txt").write_text(TEXT[:300])
    async with running(tiny_model) as chat:
        await chat.paste(f"@{path} ")
        await chat.until(lambda: seen["read_ahead"])
        await chat.press(*"When", "enter")
        await chat.until(lambda: chat.turns)
        await chat.idle()
    assert len(seen["read_ahead"]) == 1
    assert seen["run"][0].timing.cached_tokens > 300
