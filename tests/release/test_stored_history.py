"""The history that the release's chat wrote."""

import json
import re

import pytest

from tests.release.matching import check
from tests.release.stored import EXPECTED, expected, furnish, json_lines, json_of, succeed
from tests.release.terminal import chatting
from tests.support.shell import eagle

LISTED = expected("list.json")
RENAMED, BRANCHED, ATTACHED = IDS = [conversation["id"] for conversation in LISTED]
each_conversation = pytest.mark.parametrize("chat", IDS, ids=["renamed", "branched", "attached"])


@pytest.fixture
def history(home):
    furnish(home, "history.sqlite3")


def without_wording(markdown):
    """Its lines. Of a line about the meter, only the figures and the mark."""
    figures = re.compile(r"\d+ in 10|\d\.\d / 9|Marked \w+")
    for line in filter(None, markdown.splitlines()):
        yield from figures.findall(line) if line.startswith("> ") else [line]


@pytest.mark.parametrize("zone", ["UTC0", "IST-5:30"])
def test_the_list(history, monkeypatch, zone):
    monkeypatch.setenv("TZ", zone)
    check(json_of("history", "list"), LISTED)


def test_the_plain_list(history):
    printed = succeed("history").stdout
    assert all(each["id"] in printed and each["title"] in printed for each in LISTED)


@each_conversation
def test_the_json_export_has_every_stored_value(history, chat):
    check(json_of("history", "export", chat), expected(f"{chat}.json"))


@each_conversation
def test_the_markdown_export_has_every_line_in_order(history, chat):
    lines = without_wording(succeed("history", "export", chat).stdout)
    for line in without_wording((EXPECTED / f"{chat}.md").read_text("utf-8")):
        assert line in lines  # which consumes them


def test_search(history):
    for words, found in expected("searches.json").items():
        check(json_of("history", "search", *words.split()), found, words)


def test_marks(history):
    table = " ".join(succeed("history", "marks").stdout.split())
    for row in (EXPECTED / "marks.txt").read_text("utf-8").splitlines():
        assert " ".join(row.split()) in table
    lines = succeed("history", "marks", "--questions").stdout.splitlines()
    check([json.loads(line) for line in lines], json_lines(EXPECTED / "marked.jsonl"))


def test_renaming_and_removing_leave_the_rest(history):
    succeed("history", "rename", "last", "Another", "title")
    succeed("history", "remove", ATTACHED)
    check(json_of("history", "list"), [LISTED[0] | {"title": "Another title"}, LISTED[1]])
    check(json_of("history", "export", BRANCHED), expected(f"{BRANCHED}.json"))
    assert eagle("history", "export", ATTACHED).returncode == 1


def test_the_chat_shows_it_and_goes_on_with_the_stored_settings_and_keys(home, smollm):
    everything = ("history.sqlite3", "settings.toml", "state.json", "profiles")
    furnish(home, *everything, weights=smollm())
    before = expected(f"{BRANCHED}.json")["messages"]
    shown = [message for message in before if message["shown"]]

    def added():
        messages = json_of("history", "export", BRANCHED)["messages"]
        return [m for m in messages if m["id"] not in {old["id"] for old in before}]

    with chatting("--open", BRANCHED) as chat:
        chat.sees(*(message["text"][:30] for message in shown))
        chat.press("\x02")  # Ctrl+B, the settings' key for the inspector
        # The stored explanation: the words that the model doubted, each with its chance.
        for word, chance in expected("doubtful.json"):
            chat.until(lambda pattern=rf"{word}\W+{chance:.0%}": re.search(pattern, chat.drawn))
        assert "damaged" not in chat.drawn
        chat.quit()
    with chatting("--open", BRANCHED, "--no-private", "--reroll-below", 0) as chat:
        chat.sees(shown[-1]["text"][:30])
        chat.press("What is the capital\rof Italy?")  # the settings make Enter a new line
        chat.sees("of Italy?")
        chat.press("\n")  # and Ctrl+J sends
        chat.until(lambda: any(m.get("confidence", {}).get("eagle") for m in added()))
        chat.quit()

    question, answer = added()
    check(question, {"text": "What is the capital\nof Italy?", "parent": shown[-1]["id"]})
    check(answer, {"parent": question["id"], "seed": 7, "settings": {"max_tokens": 30}})
    messages = json_of("history", "export", BRANCHED)["messages"]
    check([message for message in messages if message not in (question, answer)], before)
    assert (home / "settings.toml").read_text("utf-8").count("#") == 4
