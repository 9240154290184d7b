import pytest

from eagle_tui.library.retrieval import find_passages
from eagle_tui.library.store import Library
from eagle_tui.messages import from_assistant, from_user
from eagle_tui.system.jobs import Job

QUESTION = [from_user("How long is the boiler's warranty?")]


@pytest.fixture
def note(tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (note := folder / "boiler.txt").write_text("The boiler's warranty is long: seven years.")
    Library().add([folder], Job())
    return note


@pytest.mark.parametrize(
    "asked",
    [
        "How long is the boiler's warranty, if there is one?",
        "Is there a warranty on the boiler?",
        "How long is the boiler's warranty, if it has one?",
    ],
)
def test_a_question_with_its_own_subject_is_found_after_an_unrelated_turn(note, asked):
    chat = from_user("Which Spanish painter made Guernica?"), from_assistant("Pablo Picasso.")
    assert "seven years" in find_passages([*chat, from_user(asked)], Job()).sources[0].text


def test_a_damaged_index_is_a_notice(note, home):
    (home / "library.sqlite3").write_bytes(b"no database" * 100)
    finding = find_passages(QUESTION, Job())
    assert (finding.failed, "damaged" in finding.notices[0]) == (True, True)


@pytest.mark.parametrize(
    ("said", "is_found"),
    [("my teacher said it was the loire", False), ("my boiler is broken", True)],
)
def test_a_personal_remark_brings_no_unrelated_passage(with_helpers, note, said, is_found):
    assert bool(find_passages([from_user(said)], Job()).sources) == is_found
