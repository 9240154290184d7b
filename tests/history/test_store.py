import json
import re
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from eagle_tui.errors import EagleError
from eagle_tui.history import export, marks, migrations, rows
from eagle_tui.history.saver import Saver
from eagle_tui.history.store import History, history_path
from eagle_tui.history.tree import Mark, stamp
from eagle_tui.messages import Attachment
from eagle_tui.system import database as sqlite_files
from tests.support.conversations import add_turn, answer, chain, saved


def titles(text):
    return [found.title for found in History().find(text)]


def test_every_branch_comes_back_with_the_one_that_was_shown():
    conversation = chain(("Q1", "A1"), ("Q2", "A2"))
    first = conversation.openings[0]
    first.attachments = (Attachment("a.txt", "text"),)
    first.answers.append(answer("other", 0.7, chosen=stamp(), mark=Mark(False, "this")))
    add_turn(conversation, "edited", answer("A3")).chosen = 0
    opened = History().open(saved(conversation).id)
    assert export.as_json(opened) == export.as_json(conversation)
    assert [turn.shown.candidate.answer for turn in opened.path()] == ["other"]
    assert opened.reveal(History().find("A2")[0].message).question == "Q2"
    assert [turn.shown.candidate.answer for turn in opened.path()] == ["A1", "A2"]


def test_a_very_deep_conversation_opens_exports_and_goes():
    conversation = saved(chain(*[(f"Q{n}", "A") for n in range(2000)]))
    assert len(json.loads(export.as_json(History().open(conversation.id)))["messages"]) == 4000
    History().remove(conversation.id)
    assert History().find() == []


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("CAFE", 1),
        ("zur caf", 1),
        ("东京", 1),
        ("c++", 1),
        ("->", 1),
        ("title", 1),
        ("rich", 0),
        ("NOT x", 0),
    ],
)
def test_search(text, found):
    conversation = saved(chain(("Where?", "A café in Zürich. 我在东京住 c++ ->")))
    History().rename(conversation.id, "A new\ntitle")
    assert titles(text) == ["A new title"] * found


@given(st.text("\"'*():^-+%_\\; aNEAR\0\udc80"))
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_no_search_is_read_as_a_query(text):
    assert titles(text) == []


def test_deleting_leaves_no_trace_of_streamed_text_and_only_the_owner_can_read(home):
    kept, secret = saved(chain(("Keep", "this " * 3000))), chain(("Q zebraword", ""))
    turn = secret.openings[0]
    for length in range(1, 900, 60):
        turn.answers[0] = answer("quokkaword " * length, id=turn.answers[0].id)
        saved(secret)
    assert b"quokkaword" in history_path().read_bytes()
    History().remove(secret.id)
    assert [path.name for path in home.iterdir()] == ["history.sqlite3"]
    content = history_path().read_bytes()
    assert b"uokkaword" not in content
    assert b"ebraword" not in content
    assert titles("this") == [kept.title]
    assert [p.stat().st_mode & 0o077 for p in (home, history_path())] == [0, 0]


def test_no_write_brings_a_removed_conversation_back():
    elsewhere = saved(chain(("Q zebraword", "A")))
    History().remove(elsewhere.id)
    turn = add_turn(elsewhere, "More", answer("quokkaword"), parent=elsewhere.path()[0].shown)
    turn.shown.mark = Mark(True, "quokkaword")
    History().write(rows.turn_writes(elsewhere, turn, turn.answers) | rows.mark_writes(turn.shown))
    assert (History().find(), History().confirm_removed(elsewhere.id)) == ([], True)
    assert not re.search(b"(ebr|uokk)aword", history_path().read_bytes())
    assert len(History().open(saved(elsewhere).id).path()) == 2  # as the sidebar's undo does
    assert not History().confirm_removed(elsewhere.id)


def test_two_eagles_create_and_share_one_history_and_one_conversation():
    with ThreadPoolExecutor(4) as pool:
        made = list(pool.map(saved, [chain((f"Q{n}", "A")) for n in range(12)]))
    assert len(titles("")) == 12
    copies = [History().open(made[0].id) for _ in range(2)]
    History().rename(made[0].id, "Renamed")
    for name, copy in zip("ab", copies, strict=True):
        turn = add_turn(copy, name, answer(name), parent=copy.path()[-1].shown)
        History().write(rows.turn_writes(copy, turn, turn.answers))
    both = History().open(made[0].id)
    assert (both.title, [t.question for t in both.all_turns()]) == ("Renamed", ["Q0", "a", "b"])


def run_sql(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def overwrite_a_page(path):
    with path.open("r+b") as file:
        file.seek(3 * 4096)
        file.write(b"\xff" * 4096)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_text("not a database" * 99), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:6000]), "damaged"),
        (overwrite_a_page, "damaged"),
        (lambda path: run_sql(path, "PRAGMA user_version = 99"), "newer Eagle"),
        (lambda path: run_sql(path, "PRAGMA application_id = 7"), "another program"),
    ],
)
def test_a_file_that_eagle_cannot_vouch_for_is_named_and_untouched(spoil, cause):
    saved(chain(("Q", "A")))
    spoil(path := history_path())
    before = path.read_bytes()
    with pytest.raises(EagleError, match=f"history.sqlite3.*{cause}"):
        saved(chain(("Q2", "A2")))
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("pragma", "cause"), [("max_page_count = 1", "disk is full"), ("query_only = 1", "read-only")]
)
def test_what_cannot_be_written_is_written_once_it_can(monkeypatch, pragma, cause):
    saved(chain(("First", "A")))
    connect, saver = sqlite_files._connect, Saver()

    def limited(path):
        connection = connect(path)
        connection.execute(f"PRAGMA {pragma}")
        return connection

    with monkeypatch.context() as patch:
        patch.setattr(sqlite_files, "_connect", limited)
        saver.save(rows.conversation_writes(chain(("Second", "long " * 9000)))).result()
        assert cause in str(saver.problem)
        assert titles("") == ["First"]
    saver.close()
    assert (saver.problem, saver.unsaved, titles("")) == (None, False, ["Second", "First"])


def install_fixture(version):
    history_path().parent.mkdir()
    source = Path(__file__).parent / "fixtures" / f"version-{version}.sqlite3"
    history_path().write_bytes(source.read_bytes())
    return source.with_name("version-1.json")  # each holds the same conversation


@pytest.mark.parametrize("version", range(1, len(migrations.MIGRATIONS) + 1))
def test_a_database_of_each_version_opens_whole(version):
    expected = json.loads(install_fixture(version).read_text())
    conversation = History().open(History().find("Canberra")[0].id)
    exported = json.loads(export.as_json(conversation))["messages"]
    # Later releases add these fields, and an answer that was stored without them has none.
    for said in (each for each in exported if "confidence" in each):
        added = [said["confidence"].pop(name) for name in ("kind", "facts", "rough_guide")]
        assert added == [None, [], None]
        assert said["confidence"].pop("expected_wrong_facts") is None
        assert (eagle := said["confidence"]["eagle"]) is None or eagle.pop("is_telling")
        assert [said.pop(name) for name in ("fact_marks", "sources")] == [[], []]
        assert [said.pop(name) for name in ("checks", "weights")] == [None, ""]
        assert [said.pop(name) for name in ("grounds", "author")] == [None, "model"]
    assert exported == expected["messages"]
    saved(chain(("New", "A")))
    assert len(titles("")) == 2


def test_a_migration_that_fails_changes_nothing(monkeypatch):
    install_fixture(1)
    before = history_path().read_bytes()
    failing = ("DELETE FROM messages", "NOT SQL")
    monkeypatch.setattr(migrations, "MIGRATIONS", (*migrations.MIGRATIONS, failing))
    with pytest.raises(EagleError):
        titles("")
    assert history_path().read_bytes() == before


@pytest.mark.parametrize(
    "text",
    ["<script>x</script>", "![a](http://b.example)", "[a]: http://b.example", "```\nopen", "<!--"],
)
def test_exported_markdown_runs_fetches_and_swallows_nothing(text):
    page = MarkdownIt().render(export.as_markdown(chain((text, text), ("Q", "**Last**"))))
    assert not any(tag in page for tag in ("<script", "<img", "<a ", "<!--"))
    assert page.count(text.split("\n")[-1].replace("<", "&lt;").replace(">", "&gt;")) == 3
    assert "<strong>Last</strong>" in page


def test_marks_are_compared_with_the_meter_and_become_questions():
    conversation = chain(("Unmarked", "A"))
    for question, probability, mark in [
        ("Q1", 0.7, Mark(True, "Lima")),
        ("Q1", 0.8, Mark(False, "Lima")),
        ("Q2", 0.7, Mark(False)),
        ("Q3", None, Mark(True)),
    ]:
        add_turn(conversation, question, answer("A", probability, mark=mark))
    saved(conversation)
    table = " ".join(marks.comparison(History().marks()).split())
    assert table.endswith("likely 3 1 about 2 no frequency 1 1")
    (line,) = map(json.loads, marks.question_lines(History().marks()))
    assert (line["question"], line["answers"]) == ("Q1", ["Lima"])
