import threading

import pytest

from eagle_tui.engine.client import Engine
from eagle_tui.history import drafts
from eagle_tui.history.store import History
from eagle_tui.messages import Attachment
from tests.support.conversations import chain, saved
from tests.support.piloting import running

NOTES = Attachment("notes.txt", "Some notes")


def on_disk(home):
    return "".join(path.read_text() for path in home.glob("drafts/*"))


async def written(chat):
    await chat.pilot.pause()
    chat.session.saver.then(lambda _history: None).result()


@pytest.fixture
def loading_for_ever(monkeypatch):
    def wait(engine, job):
        closed.wait()
        return load(engine, job)

    load, close, closed = Engine.load, Engine.close, threading.Event()
    monkeypatch.setattr(Engine, "load", wait)
    monkeypatch.setattr(Engine, "close", lambda engine: (close(engine), closed.set()))


async def test_a_draft_comes_back_in_its_own_chat_until_it_is_sent(tiny_model, home):
    older, newer = saved(chain(("Old", "A"))), saved(chain(("New", "B")))
    async with running(tiny_model, conversation=older) as chat:
        await chat.paste("two\nlines")
        chat.chat.draft.attach(NOTES)
        await chat.press("up", "up")
        assert chat.draft == "New"
    (path,) = home.glob("drafts/*")
    assert [each.stat().st_mode & 0o777 for each in (path, path.parent)] == [0o600, 0o700]
    async with running(tiny_model, conversation=newer) as chat:
        await chat.press("ctrl+n")
        assert chat.draft == ""
    assert History().last_used().id == older.id
    async with running(tiny_model, conversation=History().last_used()) as chat:
        assert (chat.draft, chat.chat.draft.attachments) == ("two\nlines", (NOTES,))
        await chat.ask("")
        assert on_disk(home) == ""


async def test_a_question_that_waits_for_the_model_or_for_a_stop_is_kept(
    tiny_model, loading_for_ever
):
    async with running(tiny_model) as chat:
        chat.chat.draft.attach(NOTES)
        await chat.send("first")
        await chat.press("escape")
        await chat.send("second")
        await chat.paste("third")
        assert chat.draft == "third"
    async with running(tiny_model, conversation=History().last_used()) as chat:
        assert (chat.draft, chat.chat.draft.attachments) == ("first\nsecond\nthird", (NOTES,))


@pytest.mark.parametrize("keys", [(), ("enter",)])
async def test_an_edit_comes_back_with_the_draft_that_it_set_aside(
    tiny_model, loading_for_ever, keys
):
    async with running(tiny_model, conversation=saved(chain(("One", "A")))) as chat:
        await chat.paste("aside")
        await chat.press("f4", "s", *keys)
    async with running(tiny_model, conversation=History().last_used()) as chat:
        assert (chat.draft, chat.chat.draft.edited) == ("Ones", chat.turns[0])
        await chat.press("escape")
        assert chat.draft == "aside"


async def test_a_private_chat_neither_takes_a_draft_nor_leaves_one(tiny_model, home):
    async with running(tiny_model) as chat:
        await chat.command("private")
        await chat.paste("secret")
        await chat.press("ctrl+n")
    assert on_disk(home) == ""
    async with running(tiny_model) as chat:
        await chat.paste("public")
    before = on_disk(home)
    async with running(tiny_model, chat={"private": True}) as chat:
        await chat.paste("secret")
        assert chat.draft == "secret"
    assert "public" in before == on_disk(home)


async def test_deleting_a_chat_deletes_its_draft(tiny_model, home):
    for in_the_sidebar in (False, True):
        async with running(tiny_model, conversation=saved(chain(("One", "A")))) as chat:
            await chat.paste("unsent")
            await written(chat)
            assert "unsent" in on_disk(home)
            if in_the_sidebar:
                await chat.press("ctrl+l")
                await chat.until(lambda: chat.app.screen.options.option_count)
                await chat.press("ctrl+d")
                await chat.sees("Deleted")
        if not in_the_sidebar:
            History().remove(History().last_id())
        assert on_disk(home) == ""


def test_two_eagles_leave_each_others_drafts_alone():
    def keeper():
        return drafts.DraftKeeper(lambda write: write())

    conversation, first, second = chain(("One", "A")), keeper(), keeper()
    mine, yours = (drafts.Draft(conversation.id, drafts.Unsent(text)) for text in ("mine", "yours"))
    first.keep(mine)
    assert second.take(conversation) is None
    second.keep(yours)
    first.close()
    second.close()
    assert {keeper().take(conversation) for _ in range(3)} == {mine, yours, None}


@pytest.mark.parametrize("content", [b"", b"[" * 100_000, b'{"conversation": "", "version": 2}'])
async def test_a_damaged_or_newer_draft_is_left_as_it_is(tiny_model, home, content):
    async with running(tiny_model) as chat:
        await chat.paste("old")
    (path,) = home.glob("drafts/*")
    path.write_bytes(content)
    async with running(tiny_model) as chat:
        assert chat.draft == ""
    assert path.read_bytes() == content


async def test_a_stalled_disk_does_not_stall_typing_and_idling_writes_nothing(
    tiny_model, monkeypatch
):
    free, writes = threading.Event(), []
    monkeypatch.setattr(drafts, "write_whole", lambda *args: (free.wait(60), writes.append(args)))
    async with running(tiny_model) as chat:
        await chat.press(*"typing")
        assert (chat.draft, writes) == ("typing", [])
        free.set()
        await chat.pilot.pause(1)
        await written(chat)
        assert ["typing" in text for _, text in writes] == [False, True]
