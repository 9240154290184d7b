"""The history and the drafts that the release's chat wrote."""

import json

import pytest

from tests.release.matching import check
from tests.release.second.stored import expected, furnish
from tests.release.stored import json_of, succeed
from tests.release.terminal import chatting

LISTED = expected("list.json")
SAVED, STEERED, LOOKED_UP = IDS = [conversation["id"] for conversation in LISTED]


@pytest.fixture(autouse=True)
def history(home):
    furnish(home, "history.sqlite3", "drafts")


def test_the_list_and_a_search():
    check(json_of("history", "list"), LISTED)
    check(json_of("history", "search", "wrenf"), [{"id": LOOKED_UP}])


@pytest.mark.parametrize("chat", IDS, ids=["saved", "steered", "looked_up"])
def test_the_json_export_has_every_stored_value(chat):
    stored = expected(f"{chat}.json")
    for message in stored["messages"]:
        if message["role"] == "assistant" and message["confidence"]["reason"]:
            message["confidence"]["reason"] = str
    check(json_of("history", "export", chat), stored)


def test_a_marked_answer_becomes_a_question():
    question = json.loads(succeed("history", "marks", "--questions").stdout)
    check(question, {"question": "What is the capital of Ukraine?", "answers": ["Kiev"]})


def test_the_chat_shows_the_source_and_the_draft_with_its_file():
    with chatting("--open", LOOKED_UP) as chat:
        chat.sees("Tobias Wrenfield", "boiler.md", "And what is the cat called?", "cat.txt")
        chat.quit()


def test_an_edit_comes_back_and_then_the_question_that_it_set_aside():
    with chatting("--open", STEERED) as chat:
        chat.sees("And of Moldova?")
        chat.press("\x1b")  # Esc leaves the edit
        chat.sees("A question set aside")
        chat.quit()


def test_a_new_chat_has_the_draft_of_one_that_was_killed():
    with chatting() as chat:
        chat.sees("A draft in a new chat")
        chat.quit()
