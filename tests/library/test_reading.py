import os
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eagle_tui.errors import EagleError
from eagle_tui.library import limits
from eagle_tui.library.attachments import LeftOut, excerpt, read_attachment
from eagle_tui.library.formats import parse
from eagle_tui.library.limits import UnreadableError
from eagle_tui.library.passages import LONGEST, Section, passages_of, sections_of
from eagle_tui.library.reading import DocumentReader
from eagle_tui.messages import Attachment
from eagle_tui.system.jobs import Job
from tests.support.documents import write_docx, write_pdf

TEXT = "The boiler was serviced in May."
PAGE = f"<title>x</title><script>bad()</script><h2>Heating</h2><p>{TEXT.replace(' ', chr(10))}"


def passages(path):
    with DocumentReader(Job()) as reader:
        return {each.location: each.text for each in passages_of(reader.read(path).sections)}


def written(path, data):
    path.write_bytes(data)
    return path


@pytest.mark.parametrize(
    ("make", "location"),
    [
        (lambda d: written(d / "a.py", f"\ufeff\r\n\r\n{TEXT}".encode()), "line 3"),
        (
            lambda d: written(d / "a.MD", f"# A\n## Heating\n```\n# no\n```\n{TEXT}".encode()),
            "A › Heating",
        ),
        (lambda d: written(d / "a.html", PAGE.encode("utf-16")), "Heating"),
        (lambda d: write_pdf(d / "a.PDF", "Contents", TEXT), "page 2"),
        (lambda d: write_docx(d / "a.docx", "Heating", TEXT), "Heating"),
    ],
)
def test_each_format_gives_its_text_and_where_it_stands(tmp_path, make, location):
    found = passages(path := make(tmp_path))
    assert TEXT in found[location]
    assert "bad()" not in str(found)
    assert TEXT in read_attachment(path, [], Job()).text


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda d: write_pdf(d / "a.pdf", None), "scan"),
        (lambda d: write_pdf(d / "a.pdf", TEXT, password="x"), "encrypted"),
        (lambda d: written(d / "a.pdf", b"%PDF-1.4 and no more"), "damaged"),
        (lambda d: written(d / "a.docx", b"\xd0\xcf\x11\xe0..."), "encrypted"),
        (lambda d: written(d / "a.docx", b"PK"), "damaged"),
        (lambda d: written(d / "a.png", b"\x89PNG\0"), "neither text nor a document"),
        (lambda d: written(d / "a.html", b"<div>" * 300 + b"deep"), "256 levels of nesting"),
        (lambda d: written(d / "a.md", b"# a\n" * 100_001), "100,000 headings"),
        (lambda d: written(d / "a.txt", b" \n"), "no text"),
        (lambda d: os.mkfifo(d / "a") or d / "a", "not a file"),
    ],
)
def test_an_unreadable_file_is_named_with_its_true_reason(tmp_path, make, reason):
    path = make(tmp_path)
    with pytest.raises(EagleError, match=f"{path.name}: .*{reason}"):
        read_attachment(path, [], Job())


@pytest.mark.parametrize(
    ("limit", "reason"),
    [("FILE_BYTES", "limit of 1 bytes"), ("MEMORY_BYTES", "memory"), ("SECONDS", "seconds")],
)
def test_the_limits_on_size_memory_and_time_hold(tmp_path, monkeypatch, limit, reason):
    monkeypatch.setattr(limits, limit, 0 if limit == "SECONDS" else 1)
    with pytest.raises(UnreadableError, match=reason):
        passages(write_pdf(tmp_path / "a.pdf", TEXT))


def test_so_do_those_on_pages_and_unpacked_size(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PAGES", 1)
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1000)
    with pytest.raises(UnreadableError, match="1 pages"):
        parse(write_pdf(tmp_path / "a.pdf", TEXT, TEXT).read_bytes(), ".pdf")
    with zipfile.ZipFile(tmp_path / "a.docx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", " " * 2000)
    with pytest.raises(UnreadableError, match="unpacked"):
        parse((tmp_path / "a.docx").read_bytes(), ".docx")


def test_a_failure_says_whether_another_try_may_succeed(tmp_path):
    for path, lasting in (
        (tmp_path / "gone.pdf", False),
        (written(tmp_path / "a.pdf", b"x"), True),
    ):
        with pytest.raises(UnreadableError) as raised:
            passages(path)
        assert raised.value.lasting is lasting


def test_the_scanned_pages_of_an_attachment_are_named_and_the_rest_is_read(tmp_path):
    events, path = [], write_pdf(tmp_path / "a.pdf", None, None, None, TEXT, None)
    assert read_attachment(path, [], Job(events.append)).text.strip().endswith(TEXT)
    (event,) = events
    assert isinstance(event, LeftOut)
    assert "a.pdf was read: pages 1 to 3, 5 are scans" in event.notice


def test_a_mailbox_needs_no_suffix_and_a_picture_is_no_text(tmp_path):
    mailbox = b"From - Mon Jan  4 10:00:00 2027\nSubject: Keys\n\nUnder the mat.\n"
    assert passages(written(tmp_path / "Inbox", mailbox)) == {"Keys": "Keys\nUnder the mat."}
    note = b"Before ![map](data:image/png;base64," + b"QUJD" * 900 + b") after"
    assert passages(written(tmp_path / "a.md", note)) == {"line 1": "Before ![map]() after"}


def texts(markdown):
    return [passage.text for passage in passages_of(sections_of(markdown))]


def test_a_passage_opens_with_its_chain_of_headings():
    note = "Car\n===\n## Tyres ##\n2.4 bar\n# Trailer\n"
    note += "## Code 7 in C#\n## Tyres\n````\n```\n# no\n````"
    assert texts(note) == [
        "Car › Tyres\n2.4 bar",
        "Trailer › Code 7 in C#",
        "Trailer › Tyres\n````\n```\n# no\n````",
    ]


@pytest.mark.parametrize("edge", ["|", ""])
def test_each_passage_of_a_table_has_its_header_and_whole_rows(edge):
    rows = [f"{edge}St. Mary {n} | {n}{edge}" for n in range(200)]
    header = f"{edge}Item | Price{edge}\n{edge}---|--:{edge}\n"
    *table, last = texts(f"# Shop\n{header}" + "\n".join(rows) + "\n\n" + "Prose. " * 200)
    holding = [each for each in table if "Mary" in each]
    assert all(each.startswith(f"Shop\n{header}") for each in holding)
    assert [line for each in holding for line in each.splitlines() if "Mary" in line] == rows
    assert "Price" not in last


def test_a_huge_heading_is_kept_and_is_not_repeated():
    note = "# " + "word " * 20_000 + "end\n" + "Text. " * 20_000
    cut = texts(note)
    assert any("word end" in each for each in cut)
    assert sum(map(len, cut)) < 2 * len(note)


def test_an_excerpt_of_a_table_has_its_header():
    rows = "".join(f"| shelf{n} | {n} |\n" for n in range(500))
    whole = Attachment("a.csv", f"| Item | Price |\n|-|-|\n{rows}")
    fitting = excerpt(whole, "shelf400", 1000).text
    assert all(part.startswith("| Item | Price |") for part in fitting.split("[…]\n"))
    assert "| shelf400 | 400 |" in fitting


@given(st.lists(st.sampled_from(["word " * 40, "x" * 500, ". ", "\n", "\n\n", "龜"]), max_size=30))
def test_passages_are_short_and_lose_nothing(pieces):
    text = "".join(pieces)
    cut = [passage.text for passage in passages_of([Section(text)])]
    assert all(0 < len(each) <= LONGEST for each in cut)
    assert "".join("".join(cut).split()) == "".join(text.split())


def test_an_excerpt_holds_the_opening_and_what_fits_the_question():
    filler = "Nothing happened on that day.\n" * 300
    whole = Attachment("log.txt", f"First entry.\n{filler}{TEXT}\n{filler}")
    fitting = excerpt(whole, "When did they service the boiler?", 1000).text
    assert (TEXT in fitting, len(fitting) <= 1000) == (True, True)
    assert fitting.startswith("First entry.")
    assert excerpt(whole, "Summarise", 1000).text.startswith("First entry.")


def test_an_excerpt_s_opening_goes_beyond_a_title():
    whole = Attachment("a.md", "# Report\n# By Ines\n# Body\n" + "Someone wrote this. " * 200)
    assert "By Ines" in excerpt(whole, "Who wrote this?", 1000).text
