import json
from unittest import mock

import pytest
from click.testing import CliRunner

from eagle_tui.cli.main import eagle as command
from tests.support.shell import eagle


def test_ask_saves_and_goes_on_with_the_last_chat(smollm):
    flags = ("-m", smollm(), "--temperature", 0, "--max-tokens", 20)
    assert "No conversation is saved" in eagle("ask", "-c", "Hi", *flags).stderr
    eagle("ask", "--save", "My name is Zoltan.", "--system", "Be brief.", *flags)
    assert "Zoltan" in eagle("ask", "-c", "What is my name?", *flags).stdout
    messages = json.loads(eagle("history", "export", "last", "--json").stdout)["messages"]
    assert [each["role"] for each in messages if each["shown"]] == ["user", "assistant"] * 2
    assert messages[-1]["settings"]["system"] == "Be brief."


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
