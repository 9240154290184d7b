import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eagle_tui.checks.support import Support
from eagle_tui.messages import Attachment, Source, from_assistant, from_user

LEASE = Attachment(
    "lease.txt",
    """LEASE (invented)

This agreement is between Olwen Price and Tomasz Wrobel. The tenant
shall pay rent of $1450.00 on the first day of each month. The
term begins on 2026-03-03. Pets are not allowed in the building.

| Item | Fee | Due |
| --- | --- | --- |
| Parking | 85 | April |
| Storage | 40 | June |

KEYS ISSUED
5
""",
)


def check(text, source=LEASE, question=""):
    source = Attachment("note.txt", source) if isinstance(source, str) else source
    return Support().examine(text, [from_user(source, question)], ())


def verdicts(text, *args):
    return {
        text[e.start : e.end]: e.correction or e.verdict for e in check(text, *args) if e.verdict
    }


def line(text, *args):
    return Support().line(text, check(text, *args))


@pytest.mark.parametrize(
    ("said", "written"),
    [
        ("1,450", "$1450.00"),
        ("$1,450", "1.450,00"),
        ("1450", "1 450"),
        ("3 March", "2026-03-03"),
        ("March 4th, 2026", "04/03/26"),
        ("Tuesday", "3 March 2026"),
        ("March 5", "3-5 March"),
        ("five", "5"),
        ("250", "two hundred and fifty"),
        ("$4,200,000", "$4.2 million"),
        ("about 1,500", "1,472"),
        ("14 days", "two weeks"),
        ("3:30 pm", "15:30"),
        ("0.5", "½"),
        ("555-010-4477", "(555) 010-4477"),
        ("Muller's", "MÜLLER"),
        ("Syrian", "Syria"),
        ("the UN", "the United Nations"),
    ],
)
def test_another_spelling_is_no_difference(said, written):
    found = verdicts(f"The entry gives {said} here.", f"The entry gives {written} here.")
    assert set(found.values()) == {"confirmed"}


@pytest.mark.parametrize(
    ("said", "written"),
    [
        ("4", "4.5"),
        ("500", "1,500"),
        ("3 million", "3 billion"),
        ("5 km", "5 miles"),
        ("3 pm", "3 am"),
        ("13 March", "2026-03-03"),
        ("Daniel", "Danielle"),
        ("Austria", "Australia"),
        ("about 400", "about 300"),
    ],
)
def test_a_value_that_only_looks_alike_is_marked(said, written):
    found = verdicts(f"The entry gives {said} here.", f"The entry gives {written} here.")
    assert found
    assert "confirmed" not in found.values()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The rent is $1,540.", {"$1,540": "$1450.00"}),
        ("The term begins on 9 March.", {"9 March": "2026-03-03"}),
        ("The fee for parking is 40.", {"40": "85"}),
        ("It was witnessed by Ada Quill.", {"Ada Quill": "not_found"}),
        ("Together they come to 125.", {"125": "not_found"}),
        ("Here it is in 20 words.", {}),
    ],
)
def test_what_the_source_lacks_or_gives_differently(text, expected):
    assert verdicts(text) == expected


@pytest.mark.parametrize(
    ("text", "location", "cited"),
    [
        ("$1,450", 3, "The tenant shall pay rent of $1450.00 on the first day of each month."),
        ("Storage costs 40.", 10, "Storage | 40 | June"),
        ("Five keys were issued.", 12, "KEYS ISSUED 5"),
        ("No pets are allowed.", 5, "Pets are not allowed in the building."),
    ],
)
def test_the_very_line(text, location, cited):
    assert {each.source for each in check(text)} == {Source("lease.txt", f"line {location}", cited)}
    assert line(text) == f"“{cited}” · lease.txt"


def test_a_sentence_gets_a_line_but_no_verdict():
    (found,) = check("Pets are allowed in the building. Swimming is fun.")
    assert (found.start, found.end, found.verdict) == (0, 33, None)


def test_the_question_chooses_among_lines_that_hold_the_answer():
    source = "The gym costs $40.\n\nThe phone costs $40."
    assert line("$40", source, "What is my phone bill?") == "“The phone costs $40.” · note.txt"


def test_a_long_line_is_cut_around_the_fact():
    quoted = line("4471", f"{'before ' * 30}the code is 4471 {'after ' * 30}")
    assert quoted.startswith("“…before")
    assert quoted.endswith("after…” · note.txt")
    assert "4471" in quoted
    assert len(quoted) < 140


def test_the_line_under_a_longer_text_counts_and_names():
    text = "The rent is $1,540. The term begins on 3 March. It was witnessed by Ada Quill."
    assert line(text) == (
        "Names, numbers and dates: 1 of 3 found in lease.txt · ✗ it has $1450.00, not $1,540 · "
        "? not found: Ada Quill"
    )


def test_an_earlier_file_counts_only_for_an_answer_that_rests_on_it():
    chat = [from_user(LEASE, "Read this."), from_assistant("Done."), from_user("Go on.")]
    assert Support().examine("The capital of Peru is Lima.", chat, ()) == []
    found = Support().examine("The tenant shall pay rent of $1,540.", chat, ())
    assert found[-1].correction == "$1450.00"
    chat[::2] = from_user(Attachment("soup", "Serves 4."), "Hi"), from_user("The four seasons?")
    assert Support().examine("Bach composed the Four Seasons.", chat, ()) == []


PIECES = st.sampled_from(
    [*"019.,:/-$%|#½İ \n", "March", "May ", "two", " hundred", "Al", "pm", "é"]
)
TEXTS = st.lists(PIECES, max_size=30).map("".join)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(TEXTS, TEXTS)
def test_any_text_can_be_checked_and_none_differs_from_itself(text, source):
    assert all(0 <= each.start < each.end <= len(text) for each in check(text, source))
    line(text, source)
    assert not any(each.verdict in ("contradicted", "not_found") for each in check(text, text))
