"""Another Eagle deletes the chat that is open in this one."""

import pytest

from eagle_tui.history.store import History
from eagle_tui.system.paths import cache_folder_of
from tests.support.conversations import chain, saved
from tests.support.piloting import running


def stored(home):
    return b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())


async def with_a_draft(chat, home):
    await chat.paste("quokkaword")
    await chat.until(lambda: list(home.glob("drafts/*.json")))


async def test_the_next_question_begins_a_new_chat(tiny_model, home):
    secret = saved(chain(("zebraword " * 40, "zebraword")))
    async with running(tiny_model, conversation=secret) as chat:
        await chat.ask("More")
        History().remove(secret.id)
        chat.session.ask("Afterwards")  # sooner than it would notice by itself
        await chat.idle()
        await chat.sees("deleted elsewhere")
        assert "zebraword" not in chat.screen
    (found,) = History().find()
    assert [found.title, *(t.question for t in History().open(found.id).path())] == [
        "Afterwards"
    ] * 2
    assert b"ebraword" not in stored(home)
    assert not cache_folder_of(secret.id).exists()


@pytest.mark.parametrize("notices", [False, True])
@pytest.mark.parametrize("goes_on", [False, True])
async def test_the_draft_returns_only_if_it_is_written_on(home, notices, goes_on, tiny_model):
    secret = saved(chain(("zebraword", "A")))
    async with running(tiny_model, conversation=secret) as chat:
        await with_a_draft(chat, home)
        History().remove(secret.id)
        if goes_on:
            await chat.paste(" and more")
        if notices:
            await chat.sees("deleted elsewhere")
            assert chat.draft.startswith("quokkaword")
    assert (b"quokkaword" in stored(home), b"ebraword" in stored(home)) == (goes_on, False)


async def test_an_answer_under_way_leaves_nothing(tiny_model, home):
    async with running(tiny_model, max_tokens=400) as chat:
        chat.session.ask("zebraword " * 40)
        await chat.until(History().find)
        History().remove(chat.session.conversation.id)
        await chat.sees("deleted elsewhere")
    assert (History().find(), list(home.glob("cache/*"))) == ([], [])
    assert b"ebraword" not in stored(home)
