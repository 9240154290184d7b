import json

import pytest

from eagle_tui.errors import EagleError
from eagle_tui.history.tree import Mark
from eagle_tui.questions.question_files import read_questions
from eagle_tui.settings.file import SettingsFile
from eagle_tui.ui.actions import chosen_keys
from tests.support.conversations import chain, saved
from tests.support.shell import eagle


@pytest.fixture
def write(home):
    home.mkdir()
    return lambda text: (home / "settings.toml").write_bytes(text.encode())


def test_history_from_the_shell(home, tmp_path):
    assert eagle("history", "list", "--json").stdout == "[]\n"
    assert eagle("history", "export", "last").returncode == eagle("-c").returncode == 1
    assert not home.exists()
    conversation = chain(("Capital of Peru?", "Lima \x1b[2J"))
    conversation.path()[0].shown.mark = Mark(True, "Lima")
    saved(conversation)
    assert eagle("history", "rename", "last", "Peru").returncode == 0
    (found,) = json.loads(eagle("history", "search", "lima", "--json").stdout)
    assert (found["id"], found["title"]) == (conversation.id, "Peru")
    assert "Lima ␛[2J" in eagle("history", "export", found["id"]).stdout
    exported = json.loads(eagle("history", "export", found["id"], "--json").stdout)["messages"][1]
    assert (exported["model"], exported["seed"]) == ("some-model", 1)
    (tmp_path / "q.jsonl").write_text(eagle("history", "marks", "--questions").stdout)
    assert read_questions([tmp_path / "q.jsonl"])[0].answers == ("Lima",)
    assert eagle("history", "remove", found["id"]).returncode == 0
    again = eagle("history", "remove", found["id"])
    assert (again.returncode, "no conversation" in again.stderr) == (1, True)


def test_a_flag_beats_a_preset_which_beats_the_file(write, tiny_model):
    write(f"model = '{tiny_model}'\nseed = 1\nmax_tokens = 2\n[presets.two]\nseed = 2\n")
    runs = [[], ["--preset", "Two"], ["--seed", "3", "--preset", "two"]]
    seeds = [json.loads(eagle("ask", "Hi", "--json", *flags).stdout)["seed"] for flags in runs]
    assert seeds == [1, 2, 3]
    assert "It has: two" in eagle("ask", "Hi", "--preset", "three").stderr


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("seed = 1\nseed == 2", 2, "not valid TOML"),
        ('seed = 1\nsystem = "open', 2, "not valid TOML"),
        ("# temprature = 1\n\ntemprature = 1", 3, "perhaps temperature"),
        ("seed = 1\ntop_k = 1.5", 2, "top_k must be a whole number"),
        ("top_p = nan", 1, "a number from 0 to 1"),
        ("system = 3", 1, "in quotes"),
        ('score_prompt = "a\\u0000b"', 1, "no NUL"),
        ('model = "~a\\u0000"', 1, "no NUL"),
        pytest.param(f"model = '{'a' * 5000}'", 1, "up to 4,096", id="long name"),
        pytest.param("seed = 0x" + "f" * 5000, 1, "whole number", id="hex"),
        ("seed = 1\n[presets.a]\nseed = 2\n[presets.b]\nseed = -1", 5, "from 0 to"),
        ("[presets.a]\nwindow = 512", 2, "cannot set window"),
        ("\nversion = 3", 2, "update Eagle"),
        ("\nkeys = 2", 2, "must be a table"),
        ('[keys]\nrerol = "f12"', 2, "perhaps reroll"),
        ('[keys]\nreroll = "r"', 2, "not a key"),
        pytest.param("top_k = 1\nseed = " + "9" * 5000, 2, "too many digits", id="digits"),
        pytest.param("\n[keys]\nsend = [-" + "9_" * 5000 + "9]", 3, "too many digits", id="list"),
        pytest.param("version = 0x" + "f" * 5000, 1, "update Eagle", id="hex version"),
        pytest.param("[keys]\nsend = 0x" + "f" * 5000, 2, "in quotes", id="hex key"),
        pytest.param("\nseed" + ".a" * 400_000 + " = 1", 2, "nested too deeply", id="dots"),
        pytest.param("[" + "'a' . " * 100_000 + "a]", 1, "nested too deeply", id="dotted table"),
        pytest.param('seed = {"\\""' + ".a" * 9000 + " = 1}", 1, "nested too deeply", id="inline"),
        ('[keys]\n\nreroll = "f3"', 3, "already the key for inspect"),
    ],
)
def test_a_fault_is_named_by_its_line(write, text, line, cause):
    write(text)
    with pytest.raises(EagleError, match=cause) as error:
        chosen_keys(SettingsFile())
    assert f"line {line}" in str(error.value)


@pytest.mark.parametrize("opening", ["[", "{a="])
def test_endless_nesting_is_refused(write, opening):
    write("seed = " + opening * 100_000)
    with pytest.raises(EagleError, match="nested too deeply"):
        SettingsFile()


def test_a_faulty_file_does_not_stop_the_commands_that_never_read_it(write):
    write("seed = -1")
    assert eagle("history", "list").returncode == 0
    assert "line 1" in eagle("ask", "Hi").stderr


def test_settings_as_people_write_them_are_read_and_keep_their_comments(write, home):
    write(
        '\ufeff# mine\r\nMax-Tokens = "9"\r\n'
        '[Keys]\r\nReroll = ["F3", "Ctrl-K"]\r\ninspect = "ctrl+r"\r\n'
    )
    assert chosen_keys(SettingsFile()) == {"reroll": "f3,ctrl+k", "inspect": "ctrl+r"}
    SettingsFile().save({"max_tokens": 7, "theme": "nord"})
    SettingsFile().save({"system": 'two\n"lines"'}, "My [x]")
    expected = {"max_tokens": 7, "theme": "nord", "system": 'two\n"lines"'}
    assert SettingsFile().with_preset("my [x]") == expected
    assert "# mine" in (home / "settings.toml").read_text()
    assert (home / "settings.toml").stat().st_mode & 0o077 == 0


def test_completion(write, monkeypatch):
    write("[presets.coder]")
    assert "_EAGLE_COMPLETE" in eagle("completion", "zsh").stdout
    monkeypatch.setenv("_EAGLE_COMPLETE", "bash_complete")
    for words, expected in [("ask --preset c", "coder"), ("-m smollm2-1.", "smollm2-1.7b:q4_k_m")]:
        monkeypatch.setenv("COMP_WORDS", f"eagle {words}")
        monkeypatch.setenv("COMP_CWORD", str(len(words.split())))
        assert eagle().stdout == f"plain,{expected}\n"
