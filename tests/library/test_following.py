"""The index follows the files."""

import os
import shutil
import sqlite3
import subprocess
import threading
from contextlib import closing
from random import Random

import pytest
from filelock import FileLock

from eagle_tui.helpers import lack_notice
from eagle_tui.library import store
from eagle_tui.library.indexing import Indexing
from eagle_tui.library.limits import UnreadableNowError
from eagle_tui.library.passages import Document, Section
from eagle_tui.library.reading import DocumentReader
from eagle_tui.library.retrieval import find_passages
from eagle_tui.library.store import Library, follow_files
from eagle_tui.library.wording import describe_place, describe_sources
from eagle_tui.messages import from_user
from eagle_tui.system.jobs import Job
from tests.release.second.stored import furnish_library
from tests.support.shell import COMMAND, eagle


@pytest.fixture
def notes(tmp_path):
    (tmp_path / "notes/trips").mkdir(parents=True)
    (tmp_path / "notes/gate.txt").write_text("The gate code is 4471.")
    (tmp_path / "notes/trips/rome.txt").write_text("We stayed near the Pantheon.")
    Library().add([tmp_path / "notes"], Job())
    return tmp_path / "notes"


def texts(words):
    return [match.source.text for match in Library().search(words, 5, Job())]


def gate_code():
    lack_notice()  # which is given once, and is not what these tests look for
    return find_passages([from_user("What is the gate code?")], Job())


def stored(home):
    return (home / "library.sqlite3").read_bytes().lower()


@pytest.mark.parametrize("is_walked", [True, False])
def test_an_edit_is_seen_even_if_it_keeps_the_size_and_the_time(notes, home, is_walked):
    store._trusted_until[home] = 0 if is_walked else float("inf")
    before = (note := notes / "gate.txt").stat()
    while note.stat().st_ctime_ns == before.st_ctime_ns:
        note.write_text("The gate code is 9902.")
        os.utime(note, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert texts("gate") == ["The gate code is 9902."]
    assert b"4471" not in stored(home)


def test_new_and_deleted_files_need_no_update(notes, home):
    (notes / "gate.txt").unlink()
    shutil.rmtree(notes / "trips")
    assert texts("gate Pantheon") == []
    assert b"pantheon" not in stored(home)
    (notes / "new.txt").write_text("A quokka.")
    assert texts("quokka") == ["A quokka."]


def test_a_deleted_file_that_was_added_by_itself_is_gone(tmp_path):
    (note := tmp_path / "gate.txt").write_text("The gate code is 4471.")
    Library().add([note], Job())
    note.unlink()
    assert texts("gate") == []


def test_an_added_folder_that_is_deleted_from_another_is_gone(notes):
    Library().add([notes / "trips"], Job())
    shutil.rmtree(notes / "trips")
    assert texts("Pantheon") == []


def test_the_background_picks_up_a_file(notes, home):
    (notes / "new.txt").write_text("A quokka.")
    follow_files(Job(cancelled=lambda: b"quokka" in stored(home)), is_busy=lambda: False)
    assert Library().places()[0].files == 3


def test_overwritten_words_leave_the_file(tmp_path, home):
    random, old = Random(0), set()

    def write(number):
        words = [f"{random.getrandbits(64):016x}7" for _ in range(random.randrange(1, 300))]
        (tmp_path / f"{number}.txt").write_text(" ".join(words))

    for number in range(40):
        write(number)
    Library().add([tmp_path], Job())
    for _ in range(5):
        for number in random.sample(range(40), 5):
            old |= set((tmp_path / f"{number}.txt").read_bytes().split())
            write(number)
        Library().update(Job())
        held = stored(home)
        assert [word for word in old if word[4:] in held] == []


@pytest.mark.parametrize("leaves_a_folder", [False, True])
def test_an_unplugged_drive_keeps_its_index_and_is_marked(notes, leaves_a_folder):
    away = notes.rename(notes.with_name("away"))
    if leaves_a_folder:
        notes.mkdir()
    assert Library().update(Job()) == {"out of reach, and kept": 2}
    finding = gate_code()
    assert "(not checked)" in describe_sources(finding.sources)
    assert "gate.txt is out of reach" in finding.notices[0]
    assert "out of reach" in describe_place(Library().places()[0])
    shutil.rmtree(notes, ignore_errors=True)
    away.rename(notes)
    assert Library().update(Job()) == {"unchanged": 2}
    assert (gate_code().sources[0].unchecked, gate_code().notices) == (False, ())


def test_a_passing_failure_is_tried_again(notes, monkeypatch):
    def fail(*_):
        raise UnreadableNowError("Its reader stopped")

    (notes / "new.txt").write_text("A quokka.")
    with monkeypatch.context() as patch:
        patch.setattr(DocumentReader, "read", fail)
        assert Library().update(Job())["skipped"] == 1
    assert Library().update(Job()) == {"read": 1, "unchanged": 2}


def test_what_a_reader_left_out_is_told_and_listed(notes, monkeypatch):
    part, events = Document([Section("A lease.")], "page 2 is a scan"), []
    monkeypatch.setattr(DocumentReader, "read", lambda *_: part)
    (notes / "lease.pdf").touch()
    Library().update(Job(events.append))
    said = f"Skipped part of {notes / 'lease.pdf'}: page 2 is a scan."
    assert [each.sentence for each in events if not isinstance(each, Indexing)] == [said]
    assert said in describe_place(Library().places()[0])


def test_a_search_goes_on_while_a_file_is_being_read(notes, monkeypatch):
    reading, done = threading.Event(), threading.Event()

    def read(*_):
        reading.set()
        done.wait()
        return Document([Section("A quokka.")])

    monkeypatch.setattr(DocumentReader, "read", read)
    (notes / "slow.pdf").touch()
    (thread := threading.Thread(target=Library().update, args=[Job()])).start()
    reading.wait()
    finding = gate_code()
    Library().remove(notes / "slow.pdf")
    done.set()
    thread.join()
    assert "4471" in finding.sources[0].text
    assert "has yet to read slow.pdf" in finding.notices[0]
    assert texts("quokka") == []


def test_a_changed_hit_is_read_again_while_another_eagle_indexes(notes, home):
    (notes / "gate.txt").write_text("The gate code is now 9902.")
    with FileLock(home / "library.lock"):
        finding = gate_code()
    assert ("9902" in finding.sources[0].text, finding.notices) == (True, ())


@pytest.mark.parametrize("lock", ["IMMEDIATE", "EXCLUSIVE"])
def test_a_locked_index_is_a_notice_and_gives_no_old_text(notes, home, lock, monkeypatch):
    monkeypatch.setattr("eagle_tui.system.database._HURRIED_SECONDS", 0)
    (notes / "gate.txt").write_text("The gate code is now 9902.")
    with closing(sqlite3.connect(home / "library.sqlite3")) as other:
        other.execute(f"BEGIN {lock}")
        finding = gate_code()
    assert (finding.sources, "locked" in finding.notices[0]) == ((), True)


def test_a_search_that_runs_out_of_time_says_so(notes, monkeypatch):
    monkeypatch.setattr(store, "_CATCH_UP_SECONDS", -1)
    finding = gate_code()
    assert ("4471" in finding.sources[0].text, "no time" in finding.notices[0]) == (True, True)


@pytest.mark.parametrize("removed", ["trips", "trips/rome.txt"])
def test_what_was_removed_stays_out_under_a_new_name(notes, removed):
    Library().remove(notes / removed)
    moved = (notes / "trips").rename(notes / "travel")
    assert texts("Pantheon") == []
    moved = moved.rename(notes / "again")
    assert texts("Pantheon") == []
    Library().add([moved / "rome.txt"], Job())
    assert len(texts("Pantheon")) == 1


def test_a_new_folder_is_not_taken_for_a_removed_one_that_had_its_inode(notes):
    Library().remove(notes / "trips")
    (notes / "trips/rome.txt").unlink()
    ((notes / "trips").rename(notes / "pets") / "new.txt").write_text("A quokka.")
    assert texts("quokka") == ["A quokka."]


def test_no_link_is_followed(notes, tmp_path):
    (outside := tmp_path / ".private").mkdir()
    (outside / "diary.txt").write_text("The gate hides a quokka.")
    (notes / "folder").symlink_to(outside)
    (notes / "gate.txt").unlink()
    (notes / "gate.txt").symlink_to(outside / "diary.txt")
    assert texts("gate quokka") == []
    assert len(Library().places()[0].skipped) == 2
    Library().remove(notes / "folder")
    assert Library().update(Job()) == {"skipped": 1, "unchanged": 1}


@pytest.mark.parametrize("has_room_in_the_file", [True, False])
def test_removing_on_a_full_disk(notes, home, has_room_in_the_file):
    resource, random = pytest.importorskip("resource"), Random(0)
    (notes / "trips/long.txt").write_text(" ".join(str(random.random()) for _ in range(9000)))
    Library().update(Job())
    limit = 100_000 if has_room_in_the_file else 0
    done = subprocess.run(
        [*COMMAND, "library", "remove", notes / "trips"],
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert (done.returncode == 0) == (b"pantheon" not in stored(home)) == has_room_in_the_file
    assert (b"Traceback" in done.stderr, len(texts("gate"))) == (False, 1)


def test_adding_one_unreadable_file_is_an_error(notes, tmp_path):
    (photo := tmp_path / "photo.png").write_bytes(b"\x89PNG\0\0\0")
    done = eagle("library", "add", photo)
    assert (done.returncode, f"Nothing was read from {photo}" in done.stderr) == (1, True)


def test_the_index_grows_no_faster_than_a_long_heading(tmp_path, home):
    text = "# " + " ".join(f"word{n}" for n in range(20_000)) + "\n" + "Some text. " * 20_000
    (tmp_path / "long.md").write_text(text)
    Library().add([tmp_path / "long.md"], Job())
    assert len(stored(home)) < 6 * len(text)


def test_a_released_library_is_purged_even_while_its_drive_is_away(home):
    documents = furnish_library(home)
    away = documents.rename(documents.with_name("away"))
    (match,) = Library().search("Marzipan", 5, Job())
    assert match.source.unchecked
    assert b"snickerdoodl" not in stored(home)
    away.rename(documents)
    counts = Library().update(Job())
    assert (counts["read"], counts["unchanged"]) == (7, 0)


def test_a_released_library_is_purged_of_what_a_link_reached(home):
    documents = furnish_library(home)
    (documents / "notes/garden").symlink_to((documents / "notes/garden").rename(documents / "out"))
    Library().places()
    assert b"verdigri" not in stored(home)
