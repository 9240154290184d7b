import json

import pytest

from eagle_tui.errors import EagleError
from eagle_tui.settings.file import SettingsFile
from eagle_tui.ui.actions import ACTIONS, COMPOSER_ACTIONS, chosen_keys
from eagle_tui.ui.typed_commands import COMMANDS, command_in, mentioned_files
from tests.support.piloting import running


def test_every_action_has_a_command_of_its_own():
    assert set(COMMANDS.values()) == ACTIONS.keys() - set(COMPOSER_ACTIONS)
    assert len(COMMANDS) == sum(len(action.commands.split()) for action in ACTIONS.values())


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("/bye", ("quit", "")),
        ("/? ", ("help", "")),
        ("/Load smollm2-135m", ("models", "smollm2-135m")),
        (" /help", None),
        ("/etc/hosts", None),
        ("/usr is full. Why?", None),
        ("// a comment", None),
    ],
)
def test_what_is_a_command_and_what_a_message(text, command):
    assert command_in(text) == command


@pytest.mark.parametrize(
    ("text", "advice"), [("/hlep", "Try /help"), ("/clear it", "takes nothing")]
)
def test_a_slip_is_not_sent_to_the_model(text, advice):
    with pytest.raises(EagleError, match=advice):
        command_in(text)


def test_only_a_file_that_exists_is_attached(tmp_path):
    (path := tmp_path / "my notes.txt").touch()
    assert mentioned_files(f"See @{tmp_path}/my\\ notes.txt, @property and me@{path}") == [path]


@pytest.mark.parametrize("head", ["", "version = 1\n"])
@pytest.mark.parametrize("name", ["score_sentence", "Score-Sentence"])
def test_the_earlier_name_of_the_facts_key_is_migrated(home, head, name):
    home.mkdir()
    file = home / "settings.toml"
    file.write_text(f'{head}seed = 3\n[keys]\n{name} = "f10"  # mine\nrecord = "f6"')
    for _ in range(2):
        assert chosen_keys(SettingsFile()) == {"facts": "f10", "record": "f6", "look_up": ""}
    assert 'facts = "f10"  # mine' in file.read_text()
    assert "version = 2" in file.read_text().partition("[keys]")[0]
    assert SettingsFile().values == {"seed": 3}


async def test_completing_attaching_setting_and_exporting(tiny_model, tmp_path):
    (tmp_path / "my notes.txt").write_text("A note.")
    async with running(tiny_model) as chat:
        await chat.paste(f"Read @{tmp_path}/MY")
        await chat.sees("Tab: my notes.txt")
        await chat.press("tab", "enter")
        await chat.sees("self-rating")
        await chat.idle()
        assert chat.turns[0].attachments[0].text == "A note."
        await chat.ask("/set parameter num_ctx 512")
        await chat.sees("/ 512")
        await chat.paste("/exp")
        await chat.press("tab")
        await chat.send(str(tmp_path / "chat.json"))
        await chat.sees("Exported to")
        await chat.ask("/set")
        await chat.sees("Window 512")
        chat.app.screen.query_one("#reset").press()
        await chat.sees("Window 4096")
        chat.app.screen.query_one("#use").press()
        await chat.until(lambda: chat.session.model.settings.engine.window == 4096)
        await chat.ask("/clear")
        assert (chat.turns, chat.draft) == ([], "")
    assert len(json.loads((tmp_path / "chat.json").read_text())["messages"]) == 2
