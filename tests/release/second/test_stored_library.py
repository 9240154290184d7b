"""The library that the release indexed. Passages, their locations and their number may change."""

from pathlib import Path

import pytest

from tests.release.matching import Each, check
from tests.release.second.stored import furnish_library
from tests.release.stored import json_of, succeed

PLACES = {"notes", "drive", "manual.pdf", "notes/old/kept.txt"}
# A word that only this file holds.
KEPT = {
    "Wrenfield": "notes/boiler.md",
    "Marzipan": "notes/cat.txt",
    "Verdigris": "notes/garden/shed.html",
    "Brackenbury": "notes/lease.docx",
    "Pennyfarthing": "notes/old/kept.txt",  # added again, within a folder that was removed
    "Cormorant": "drive/boat.txt",
    "Citrolux": "manual.pdf",
}


@pytest.fixture
def documents(home):
    return furnish_library(home)


def holding(word, documents):
    """The files in which a search finds the word."""
    hits = json_of("library", "search", word, "--limit", 100)
    check(hits, [{"path": str, "location": str, "text": str}] * len(hits))
    found = {Path(hit["path"]) for hit in hits if word in hit["text"]}
    return sorted(path.relative_to(documents).as_posix() for path in found)


def test_the_places_are_listed_and_their_text_is_found(documents):
    listed = json_of("library", "list")
    check(listed, Each({"path": str, "files": int, "passages": int, "skipped": dict}))
    places = {place["path"]: place for place in listed}
    assert places.keys() == {str(documents / name) for name in PLACES}
    assert str(documents / "notes/scan.pdf") in places[str(documents / "notes")]["skipped"]
    for word, name in KEPT.items():
        assert holding(word, documents) == [name]


def test_an_update_follows_the_files_and_leaves_out_what_was_removed(documents):
    (documents / "notes/cat.txt").unlink()
    for name in ("notes/new.txt", "notes/old/new.txt", "notes/diary.txt"):
        (documents / name).write_text("The gym has moved to Quagmire Lane.")
    succeed("library", "update")
    assert holding("Marzipan", documents) == []
    # The removed notes/old/locker.txt has this word too.
    assert holding("Quagmire", documents) == ["notes/new.txt"]
    assert holding("Pennyfarthing", documents) == [KEPT["Pennyfarthing"]]


def test_a_place_can_be_removed_and_a_removed_one_added_again(documents):
    succeed("library", "remove", documents / "drive")
    succeed("library", "add", documents / "notes/diary.txt")
    assert holding("Cormorant", documents) == []
    assert holding("Zeppelin", documents) == ["notes/diary.txt"]
