import json
import signal
import subprocess
from unittest import mock

import pytest
from click.testing import CliRunner

from eagle_tui.cli.main import eagle as command
from eagle_tui.history.store import History
from tests.support.conversations import chain, saved
from tests.support.shell import COMMAND, eagle


def test_ask_saves_and_goes_on_with_the_last_chat(smollm):
    flags = ("-m", smollm(), "--temperature", 0, "--max-tokens", 20)
    assert "No conversation is saved" in eagle("ask", "-c", "Hi", *flags).stderr
    eagle("ask", "--save", "My name is Zoltan.", "--system", "Be brief.", *flags)
    assert "Zoltan" in eagle("ask", "-c", "What is my name?", *flags).stdout
    messages = json.loads(eagle("history", "export", "last", "--json").stdout)["messages"]
    assert [each["role"] for each in messages if each["shown"]] == ["user", "assistant"] * 2
    assert messages[-1]["settings"]["system"] == "Be brief."


@pytest.mark.parametrize(
    ("flag", "ending"), [("--save", "SIGTERM"), ("-c", "SIGHUP"), ("-c", "SIGKILL"), ("--save", "")]
)
def test_what_has_streamed_is_saved_however_ask_ends(smollm, flag, ending):
    saved(chain(("Hi", "Hello.")))
    question = "Write a long story about a lighthouse."
    arguments = ["ask", flag, question, "-m", str(smollm()), "--temperature", "0"]
    pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, *arguments], stdin=subprocess.DEVNULL, **pipes) as asking:
        printed = asking.stdout.read(20).decode()
        while ending == "SIGKILL" and printed not in last_turn().shown.candidate.answer:
            assert asking.stdout.read(10)  # a kill can take the text since the last save
        if ending:
            asking.send_signal(signal.Signals[ending])
        else:
            asking.stdout.close()
        assert b"Traceback" not in asking.stderr.read()
    turn = last_turn()
    assert (turn.question, turn.parent is not None) == (question, flag == "-c")
    assert turn.shown.candidate.answer.startswith(printed)
    assert turn.shown.candidate.confidence.reason_code == "interrupted"
    assert asking.returncode == {"SIGTERM": 143, "SIGHUP": 129, "SIGKILL": -9, "": 1}[ending]


def last_turn():
    return History().open(History().last_id()).path()[-1]


@pytest.mark.parametrize("flag", ["--save", "-c"])
def test_saving_is_refused_while_the_settings_say_private(home, flag):
    home.mkdir()
    (home / "settings.toml").write_text("private = true\n")
    done = eagle("ask", flag, "Hi")
    assert (done.returncode, "settings.toml has private = true" in done.stderr) == (2, True)
    assert History().find() == []


@pytest.mark.parametrize(
    "arguments",
    [["a question", "--private", "--seed", "3"], ["--private", "--seed", "3", "a question"]],
)
def test_words_in_quotes_open_the_chat_with_that_question(arguments):
    with mock.patch("eagle_tui.cli.chat.open_chat") as opened, mock.patch("gc.disable"):
        CliRunner().invoke(command, arguments)
    given, question = opened.call_args.args
    assert (question, given["seed"]) == ("a question", 3)


def test_a_single_word_is_still_a_command():
    done = eagle("histroy")
    assert (done.returncode, "history" in done.stderr) == (2, True)
