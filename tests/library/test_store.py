import json
import os
import sqlite3
import stat

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from eagle_tui.errors import CancelledError, EagleError
from eagle_tui.library.indexing import Indexing, Skipped
from eagle_tui.library.store import Library
from eagle_tui.system.jobs import Job
from tests.support.documents import write_zim
from tests.support.shell import eagle


@pytest.fixture
def notes(tmp_path):
    files = {
        "house.md": "# Heating\nThe boiler was serviced by Okonkwo.",
        "trips/rome.txt": "We stayed near the Pantheon.",
        "trips/.gitignore": "*.log\n!kept.log",
        "trips/kept.log": "A zeppelin.",
        "trips/run.log": "ignoredword",
        "build/out.txt": "ignoredword",
        ".secrets/key.txt": "ignoredword",
        ".gitignore": "build/\n!\n",
    }
    for name, text in files.items():
        (path := tmp_path / "notes" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return tmp_path / "notes"


def found(text):
    return [os.path.basename(each.source.path) for each in Library().search(text, 5, Job())]


def test_hidden_and_ignored_files_stay_out_and_the_index_is_private(notes, home):
    assert Library().add([notes], Job()) == {"read": 3}
    assert (found("who services boilers?"), found("zeppelin")) == (["house.md"], ["kept.log"])
    assert found("ignoredword") == []
    assert stat.S_IMODE((home / "library.sqlite3").stat().st_mode) == 0o600


def test_a_folder_inside_a_repository_obeys_the_rules_above_it(notes):
    (notes / ".git").mkdir()
    (notes / ".gitignore").write_text("rome.*")
    assert Library().add([notes / "trips"], Job()) == {"read": 1}


def test_an_update_follows_the_files_without_reading_the_rest(notes, home):
    Library().add([notes], Job())
    (notes / "trips/rome.txt").rename(notes / "rome.txt")
    (notes / "trips/kept.log").unlink()
    (notes / "new.txt").write_text("A quokka.")
    assert Library().update(Job()) == {"read": 1, "moved": 1, "unchanged": 1, "gone": 1}
    assert Library().search("Pantheon", 1, Job())[0].source.path == str(notes / "rome.txt")
    assert b"zeppelin" not in (home / "library.sqlite3").read_bytes()
    (notes / "new.txt").write_text("A wombat, now.")
    assert Library().update(Job()) == {"read": 1, "unchanged": 2}
    assert (found("quokka"), found("wombat")) == ([], ["new.txt"])


def test_a_stopped_indexing_goes_on_where_it_was(notes):
    events = []
    with pytest.raises(CancelledError):
        Library().add([notes], Job(events.append, lambda: Indexing(2, 3) in events))
    assert Library().update(Job()) == {"unchanged": 2, "read": 1}


def test_what_cannot_be_read_is_skipped_by_name_and_the_rest_is_indexed(notes):
    (notes / "trips/loop").symlink_to(notes)
    (notes / "self").symlink_to(notes / "self")
    (notes / "photo.png").write_bytes(b"\x89\0")
    (notes / os.fsdecode(b"caf\xe9.txt")).write_text("An axolotl.")
    events = []
    assert Library().add([notes], Job(events.append)) == {"read": 4, "skipped": 3}
    reasons = {each.path.name: each.reason for each in events if isinstance(each, Skipped)}
    assert "symbolic link" in reasons["loop"]
    assert "symbolic link" in reasons["self"]
    assert len(Library().places()[0].skipped) == len(reasons) == 3
    assert Library().update(Job()) == {"unchanged": 4, "skipped": 3}
    assert found("axolotl") == ["caf\ufffd.txt"]


@pytest.mark.parametrize("part", ["", "trips"])
def test_removing_erases_the_text_and_leaves_the_files(notes, home, part):
    Library().add([notes], Job())
    assert b"pantheon" in (home / "library.sqlite3").read_bytes().lower()
    Library().remove(notes / part)
    if part:
        assert Library().update(Job()) == {"unchanged": 1}
    assert b"pantheon" not in (home / "library.sqlite3").read_bytes().lower()
    assert (notes / "trips/rome.txt").read_text() == "We stayed near the Pantheon."


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
@given(st.text('a "*-^:()NEAR\0\ud800龜', max_size=20))
def test_a_search_is_never_syntax_and_leaves_no_trace(notes, home, text):
    if Library().is_empty:
        Library().add([notes], Job())
    before = (home / "library.sqlite3").read_bytes()
    assert "house.md" in found(f"{text} boiler")
    assert (home / "library.sqlite3").read_bytes() == before


def test_a_rare_word_that_is_missing_weakens_the_match(notes):
    Library().add([notes], Job())
    whole, part = (Library().search(q, 1, Job())[0] for q in ("the boiler", "Titanic boiler"))
    assert (whole.strength, part.strength < 0.5) == (1, True)


def test_a_zim_file_is_searched_in_place(tmp_path, home):
    archive = write_zim(tmp_path / "wiki.zim", Quokka="It lives on Rottnest Island.", Yak="Hairy.")
    (tmp_path / "broken.zim").write_bytes(archive.read_bytes()[:200])
    assert Library().add([tmp_path], Job()) == {"read": 1, "skipped": 1}
    ((source, *_),) = Library().search("Where does the quokka live, approximately?", 1, Job())
    assert (source.location, "Rottnest" in source.text) == ("Quokka", True)
    assert b"Rottnest" not in (home / "library.sqlite3").read_bytes()
    archive.write_bytes(b"damaged")
    notices = []
    assert Library().search("quokka", 1, Job(notices.append)) == []
    assert "wiki.zim: it is damaged" in notices[0].text


def test_a_newer_library_is_left_alone(notes, home):
    Library().add([notes], Job())
    sqlite3.connect(home / "library.sqlite3").execute("PRAGMA user_version = 9").connection.close()
    with pytest.raises(EagleError, match="newer Eagle"):
        Library().update(Job())


def test_the_commands(notes):
    (notes / "red.txt").write_text("\x1b[31m boiler")
    assert "4 read" in eagle("library", "add", notes).stderr
    assert f"{notes}: 4 files, 4 passages" in eagle("library", "list").stdout
    assert "\x1b" not in eagle("library", "search", "boiler").stdout
    (source,) = json.loads(eagle("library", "search", "--json", "Okonkwo").stdout)
    assert (source["path"], source["location"]) == (str(notes / "house.md"), "Heating")
    for wrong in (eagle("library", command, notes / "absent") for command in ("add", "remove")):
        assert (wrong.returncode, "absent" in wrong.stderr) == (1, True)
