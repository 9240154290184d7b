import pytest

from eagle_tui.history.export import as_json
from eagle_tui.history.store import History, history_path
from tests.support.asking import LONG_STORY
from tests.support.conversations import chain, saved
from tests.support.piloting import running


def last_saved():
    return History().open(History().last_id())


def questions(chat):
    return [turn.question for turn in chat.turns]


async def test_edits_and_rerolls_branch_and_all_comes_back(tiny_model):
    async with running(tiny_model, size=(100, 50), system="Mine") as chat:
        await chat.ask("One")
        await chat.ask("Two")
        await chat.paste("my draft")
        await chat.press("ctrl+up", "f4")
        await chat.ask(" more")
        assert (questions(chat), chat.draft) == (["One more"], "my draft")
        await chat.click("version 2 of 2")
        assert questions(chat) == ["One", "Two"]
        await chat.press("ctrl+r")
        await chat.idle()
        while len(chat.turns) < 2:
            await chat.press("tab")
        before = as_json(chat.session.conversation)
    assert as_json(last_saved()) == before
    async with running(tiny_model, conversation=last_saved()) as chat:
        await chat.press("f3")
        await chat.sees("Layer by layer")
        await chat.press("escape")
        assert chat.draft == "my draft"
        chat.chat.composer.clear()
        await chat.ask("Three")
        assert questions(chat) == ["One", "Two", "Three"]
        assert chat.turns[-1].shown.settings.system == "Mine"
        await chat.press("x", "up", "up")
        assert chat.draft == "One more"
        await chat.press("down", "down")
        assert chat.draft == "x"


async def test_an_answer_is_saved_while_it_streams_and_when_eagle_closes(smollm):
    async with running(smollm(), max_tokens=900) as chat:
        await chat.send(LONG_STORY)
        await chat.until(lambda: History().find() and last_saved().path()[0].shown.candidate.answer)
        written = chat.session.live.answers[0]
    kept = last_saved().path()[0].shown.candidate
    assert kept.answer.startswith(written)
    assert (kept.confidence.reason_code, kept.seed) == ("interrupted", 1)


async def test_search_rename_delete_and_undo_in_the_sidebar(tiny_model):
    long = saved(chain(*[(f"Question {n}.", f"Answer{n}x [/]") for n in range(200)]))
    saved(chain(("[/] Other", "A")))
    async with running(tiny_model) as chat:
        await chat.press("ctrl+l")
        await chat.sees("[/] Other")
        await chat.send("answer50x")
        await chat.until(lambda: chat.session.conversation.id == long.id)
        await chat.sees("Question 50.")
        assert len(chat.chat.query("TurnView")) <= 12
        while "Question 30." not in chat.screen:
            await chat.press("pageup")
            await chat.pilot.pause(0.05)
        await chat.press("escape")
        await chat.sees("Question 199.")

        await chat.press("ctrl+l")
        await chat.sees("[/] Other")
        await chat.press("down", "f2")
        await chat.sees("Enter confirms")
        await chat.send("Long")
        await chat.sees("Long")
        await chat.press("ctrl+d")
        await chat.sees("Deleted “Long”")
        assert (chat.turns, b"Answer50x" in history_path().read_bytes()) == ([], False)
        await chat.press("ctrl+z")
        await chat.sees("Restored")
    assert len(History().open(long.id).path()) == 200


async def test_with_no_chats_every_command_is_harmless(tiny_model):
    async with running(tiny_model) as chat:
        await chat.press(
            *(f"f{n}" for n in (3, 4, 6, 7, 8, 9)), "ctrl+y", "ctrl+up", "up", "ctrl+l"
        )
        await chat.sees("No chat is saved yet")
        await chat.press("down", "enter", "f2", "ctrl+d", "ctrl+z", "escape")
        await chat.sees("E A G L E")
    assert not history_path().exists()


async def test_a_private_chat_stores_nothing(tiny_model, home):
    async with running(tiny_model, chat={"private": True}) as chat:
        await chat.ask("Secret")
        await chat.press("f8", "ctrl+t", "ctrl+n")
        await chat.ask("Another")
        await chat.sees("private · tiny.gguf")
    assert not home.exists()


async def test_a_damaged_history_is_reported_and_the_chat_goes_on(tiny_model, home):
    home.mkdir()
    history_path().write_text("damaged " * 99)
    async with running(tiny_model, size=(200, 40)) as chat:
        await chat.ask("Hi")
        await chat.sees("it is damaged")
        await chat.sees("not saved · tiny.gguf")
        assert chat.shown[0].confidence.eagle
        assert chat.session.changed == [chat.session.conversation]
    assert history_path().read_text() == "damaged " * 99


@pytest.mark.parametrize("private", [False, True])
async def test_a_chats_cache_is_kept_unless_private_and_is_deleted_with_it(
    tiny_model, home, private
):
    async with running(tiny_model, chat={"private": private}) as chat:
        await chat.ask("the river is wide " * 20)
    assert [path.stat().st_mode & 0o077 for path in home.glob("cache/*/*.kv")] == [0] * (
        not private
    )
    if not private:
        History().remove(chat.session.conversation.id)
    assert not list(home.glob("cache/*"))
