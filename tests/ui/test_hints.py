"""What the footer, the status line and toasts say, and where."""

import pytest

from eagle_tui.settings.file import SettingsFile
from eagle_tui.ui.actions import chosen_keys
from tests.support.conversations import chain
from tests.support.piloting import running


async def test_the_footer_says_what_escape_would_do(tiny_model):
    async with running(tiny_model, conversation=chain(("One", "A"), ("Two", "B"))) as chat:
        await chat.press("ctrl+up")
        await chat.sees("Esc Last turn")
        await chat.press("f4")
        await chat.sees("Esc Leave edit")


@pytest.mark.parametrize("size", [(80, 24), (60, 12)])
async def test_toasts_leave_the_box_in_sight(tiny_model, size):
    async with running(tiny_model, size=size) as chat:
        for number in range(5):
            await chat.press("f5")
            await chat.send(f"missing-{number}.txt")
        await chat.sees("missing-4.txt: No such file")
        rack = chat.app.screen.query_one("ToastRack")
        assert not rack.region.overlaps(chat.chat.composer.region)


async def test_raw_text_is_one_key_away_and_says_so(tiny_model):
    async with running(tiny_model, conversation=chain(("One", "A **bold** word"))) as chat:
        await chat.sees("A bold word")
        await chat.press("ctrl+b")
        await chat.sees("A **bold** word")
        await chat.sees("raw text · tiny.gguf")
        await chat.press("ctrl+b")
        await chat.sees("A bold word")
        assert "raw text" not in chat.screen


@pytest.mark.parametrize("action", ["newline", "help", "attach"])
async def test_settings_that_gave_its_key_away_still_hold(tiny_model, home, action):
    home.mkdir()
    (home / "settings.toml").write_text(f'[keys]\n{action} = "ctrl+b"')
    async with running(tiny_model, chat={"keys": chosen_keys(SettingsFile())}) as chat:
        await chat.press("ctrl+b")
        assert not chat.chat.transcript.raw
        assert chat.draft == "\n" or chat.app.screen is not chat.app.chat
        await chat.press("escape")
        await chat.command("raw text")
        await chat.sees("raw text · ")
