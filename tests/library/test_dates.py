"""What a passage says of its document: the date and the title."""

import os
from datetime import datetime

import pytest

from eagle_tui.library.dates import document_date
from eagle_tui.library.store import Library
from eagle_tui.system.jobs import Job


@pytest.mark.parametrize(
    ("opening", "day"),
    [
        ("Quote\nDate: 2026-03-04", "2026-03-04"),
        ("**Issued:** March 4th, 2026", "2026-03-04"),
        ("| Statement date | 4 Mar. 2026 |", "2026-03-04"),
        ("DATE OF ISSUE\n04.03.2026", "2026-03-04"),
        ("Acme Ltd\n\nWednesday, 4 March 2026\n\nDear Ann", "2026-03-04"),
        ("Effective 1 May 2026\nPrepared on 03/24/2026", "2026-03-24"),
        ("Effective from 24/03/2026", "2026-03-24"),
        ("Clinic\n\n4 March 2026\n\nYour visit\nDate\n9 June 2026", "2026-03-04"),
        ("Notes\n4 March 2026 is the party.", ""),
        ("Date: 03/04/2026", ""),
        ("Date: 31 February 2026", ""),
        ("Date of birth: 4 March 1980\nDue date: 4 March 2026", ""),
        ("Date of birth\n4 March 1980\n\nPayment due\n\n4 March 2026", ""),
        ("The party is on 4 March 2026.", ""),
        ("| Date | Shop |\n|-|-|\n| 2026-03-04 | Aldi |", ""),
    ],
)
def test_a_document_s_own_date(opening, day):
    assert document_date([opening]) == day


def source_of(path, text, words):
    path.write_text(text)
    os.utime(path, (0, datetime(2025, 7, 9, 12).timestamp()))
    Library().add([path], Job())
    return Library().search(words, 1, Job())[0].source


def test_a_late_passage_has_the_title_and_the_date_of_the_opening(tmp_path):
    text = "Apex Roofing\nDate: 4 March 2026\n\n" + "Some terms. " * 200 + "\n\nTotal: $9,400"
    source = source_of(tmp_path / "quote.txt", text, "total")
    assert (source.text.splitlines()[0], source.date) == ("Apex Roofing", "2026-03-04")
    assert len(source.text) < 650


def test_a_file_without_a_date_has_that_of_its_last_change(tmp_path):
    assert source_of(tmp_path / "note.txt", "Buy jam.", "jam").date == "2025-07-09"


@pytest.mark.parametrize(
    ("word", "day"), [("jam", "2026-03-04"), ("tea", "2026-03-09"), ("figs", "2026-03-06")]
)
def test_each_message_has_its_own_date_and_no_other_s_title(tmp_path, word, day):
    mailbox = (
        "From - Mon Jan  4 10:00:00 2027\nSubject: First\nDate: 4 Mar 2026 09:00 +0000\n\nJam.\n\n"
        "From - Mon Jan  4 10:00:00 2027\nSubject: Second\nDate: 9 Mar 2026 09:00 +0000\n\nTea.\n\n"
        "On Fri, Mar 6, 2026 at 9:30 AM Al <al@example.org> wrote:\n> Figs.\n"
    )
    source = source_of(tmp_path / "Inbox", mailbox, word)
    assert (source.date, "First" in source.text) == (day, word == "jam")
