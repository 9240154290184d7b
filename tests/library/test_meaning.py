"""Searching by meaning, and the vectors that it needs."""

import sqlite3
from contextlib import closing

import pytest

from eagle_tui.errors import CancelledError, EagleError
from eagle_tui.helpers.client import Helpers
from eagle_tui.library import store, vectors
from eagle_tui.library.attachments import excerpt
from eagle_tui.library.store import Library, follow_files
from eagle_tui.library.vectors import Embedding
from eagle_tui.messages import Attachment
from eagle_tui.system.jobs import Job
from tests.release.second.stored import furnish_library
from tests.support.documents import write_zim
from tests.support.shell import eagle

NOTES = {
    "vet.txt": "Canine vaccination certificate. Rabies booster given on 4 May 2026.",
    "lease.txt": "The tenant shall remit $1,250 to the landlord monthly.",
    "trips/rome.txt": "We stayed near the Pantheon.",
}
SHOTS = "When did our dog get her shots?"


@pytest.fixture
def notes(tmp_path):
    for name, text in NOTES.items():
        (path := tmp_path / "notes" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return tmp_path / "notes"


@pytest.fixture
def without_vectors(notes, request):
    """Indexed before the helpers came."""
    Library().add([notes], Job())
    request.getfixturevalue("with_helpers")
    return notes


def best(question):
    return Library().search(question, 1, Job())[0]


def stored_vectors(home):
    with closing(sqlite3.connect(home / "library.sqlite3")) as connection:
        return dict(connection.execute("SELECT * FROM vectors"))


def test_a_question_finds_its_answer_in_other_words(notes, with_helpers):
    Library().add([notes], Job())
    match = best(SHOTS)
    assert (match.source.text, match.strength) == (NOTES["vet.txt"], 0)
    assert best("How much is my rent?").source.text == NOTES["lease.txt"]
    seen = f"vet: {match.source.text}"
    question, passage = with_helpers.embed([SHOTS, seen], Job())
    assert match.similarity == pytest.approx(question @ passage, abs=0.005)
    assert [match.relevance] == with_helpers.rerank(SHOTS, [seen], Job())


def test_without_the_helpers_words_still_search(notes):
    Library().add([notes], Job())
    assert Library().search(SHOTS, 1, Job()) == []
    assert best("rabies")[1:4] == (1, None, None)


@pytest.mark.parametrize("task", ["embed", "rerank"])
def test_words_go_on_when_a_helper_fails(notes, with_helpers, monkeypatch, task):
    def fail(*_):
        raise EagleError("It died.")

    Library().add([notes], Job())
    monkeypatch.setattr(Helpers, task, fail)
    (match,) = Library().search("rabies", 3, Job((notices := []).append))
    assert (match.source.text, match.relevance) == (NOTES["vet.txt"], None)
    assert [each.text for each in notices] == ["The library was searched by words alone. It died."]


def test_a_folder_tells_look_alike_files_apart_also_after_a_move(tmp_path, with_helpers):
    root = tmp_path / "papers"
    for folder, sum_ in (("automobile", 500), ("apartment", 250)):
        (root / folder).mkdir(parents=True)
        (root / folder / "policy.txt").write_text(f"The deductible is ${sum_}.")
    Library().add([root], Job())
    assert "500" in best("deductible for the car").source.text
    for old, new in (("automobile", "house"), ("apartment", "vehicle")):
        (root / old).rename(root / new)
    assert "250" in best("deductible for the car").source.text


def test_a_search_makes_a_few_missing_vectors(without_vectors, monkeypatch):
    monkeypatch.setattr(store, "_EMBED_SECONDS", 60)
    assert best(SHOTS).source.text == NOTES["vet.txt"]


def test_a_search_does_not_wait_for_many_vectors_and_says_so(without_vectors, monkeypatch):
    monkeypatch.setattr(store, "_MOST_CAUGHT_UP", 2)
    (match,) = Library().search("rabies", 3, Job((notices := []).append))
    assert match.similarity > 0.3
    assert "Only words find 3 of the passages" in notices[0].text


def test_the_background_makes_vectors_when_the_model_is_idle(without_vectors, home, monkeypatch):
    made = []
    monkeypatch.setattr(store.time, "sleep", lambda _: made.append(len(stored_vectors(home))))
    follow_files(Job(cancelled=lambda: len(made) == 2), is_busy=lambda: not made)
    assert made == [0, 3]


def test_stopped_vectors_go_on_within_a_file(tmp_path, with_helpers, home, monkeypatch):
    monkeypatch.setattr(vectors, "_EMBEDDED_AT_ONCE", 2)
    (path := tmp_path / "a.md").write_text("".join(f"# Shelf {n}\nJam.\n" for n in range(5)))
    events = []
    with pytest.raises(CancelledError):
        Library().add([path], Job(events.append, lambda: Embedding(2, 5) in events))
    assert len(stored_vectors(home)) == 2
    Library().update(Job((events := []).append))
    assert events[-3:] == [Embedding(0, 3), Embedding(2, 3), Embedding(3, 3)]
    assert len(set(stored_vectors(home).values())) == 5


@pytest.mark.parametrize("way", ["removed", "deleted", "changed"])
def test_a_vector_is_erased_with_its_text(notes, with_helpers, home, way):
    Library().add([notes], Job())
    before = set(stored_vectors(home).values())
    if way == "removed":
        Library().remove(notes / "vet.txt")
    elif way == "deleted":
        (notes / "vet.txt").unlink()
    else:
        (notes / "vet.txt").write_text("A quokka.")
    Library().update(Job())
    held = (home / "library.sqlite3").read_bytes()
    assert sum(vector in held for vector in before) == len(before) - 1


def test_a_file_that_leaves_while_it_is_embedded_leaves_no_vector(
    without_vectors, home, monkeypatch
):
    def embed(*arguments, real=Helpers.embed):
        Library().remove(without_vectors / "vet.txt")
        return real(*arguments)

    monkeypatch.setattr(Helpers, "embed", embed)
    Library().update(Job())
    assert len(stored_vectors(home)) == 2


def test_a_released_library_gets_vectors_even_while_its_drive_is_away(home, with_helpers):
    documents = furnish_library(home)
    documents.rename(documents.with_name("away"))
    Library().update(Job())
    match = best("What do we call our kitten?")
    assert ("Marzipan" in match.source.text, match.source.unchecked) == (True, True)


def test_an_archive_is_ranked_with_the_files(notes, with_helpers):
    write_zim(notes / "wiki.zim", Pantheon="The Pantheon was built by Hadrian.")
    Library().add([notes], Job())
    assert "Hadrian" in best("Who built the Pantheon?").source.text
    assert best("Which hotel did we stay in, by the Pantheon?").source.path.endswith("rome.txt")


def test_an_excerpt_goes_by_meaning_and_has_the_opening(with_helpers):
    parts = ["Report by Ines Okafor", *(f"Shelf {name} holds jam." for name in "BCDEFGHIJKLM")]
    parts.insert(7, NOTES["vet.txt"])
    whole = Attachment("a.md", "".join(f"# Part\n{part}\n" for part in parts))
    cut = excerpt(whole, SHOTS, 200).text
    assert cut.startswith(f"Part\n{parts[0]}")
    assert (NOTES["vet.txt"] in cut, len(cut) <= 200) == (True, True)


def test_a_large_attachment_is_not_embedded_whole(with_helpers, monkeypatch):
    def embed(self, texts, job, real=Helpers.embed):
        embedded.extend(texts)
        return real(self, texts, job)

    embedded = []
    monkeypatch.setattr(Helpers, "embed", embed)
    whole = Attachment("a.md", "".join(f"# Shelf {n}\nJam.\n" for n in range(2000)))
    assert "Shelf 1234" in excerpt(whole, "What is on shelf 1234?", 300).text
    assert len(embedded) < 50


def test_the_shell_finishes_the_vectors(without_vectors, home):
    assert "Indexing the meaning of 3 passages" in eagle("library", "update").stderr
    assert len(stored_vectors(home)) == 3
    assert "Canine" in eagle("library", "search", SHOTS, "--limit", 1).stdout
