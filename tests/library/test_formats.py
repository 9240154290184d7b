"""Each format reads as a person sees it. All documents here are invented."""

from email.message import EmailMessage
from io import BytesIO

import docx
import openpyxl
import pptx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from pypdf import PdfWriter
from pypdf.generic import (
    ArrayObject,
    DictionaryObject,
    NameObject,
    RectangleObject,
    TextStringObject,
)

from eagle_tui.library.formats import parse, pdf
from eagle_tui.library.formats.archives import packed
from eagle_tui.library.limits import UnreadableError
from eagle_tui.library.passages import QUOTED, passages_of
from tests.support.documents import write_pdf

NEXT_LINE = ") Tj 0 -14 Td ("


def saved(document):
    document.save(buffer := BytesIO())
    return buffer.getvalue()


def texts(data, suffix):
    sections = parse(data.encode() if isinstance(data, str) else data, suffix).sections
    return [" ".join(passage.text.split()) for passage in passages_of(sections)]


def run(text, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


BOX = """<w:r><w:fldChar w:fldCharType="begin"><w:ffData><w:checkBox>{}</w:checkBox></w:ffData>
    </w:fldChar></w:r><w:r><w:fldChar w:fldCharType="end"/></w:r>"""
RAISED = '<w:vertAlign w:val="superscript"/>'


@pytest.mark.parametrize(
    ("runs", "seen"),
    [
        (f"{run('It is ')}<w:ins>{run('not ')}</w:ins>{run('due')}", "It is not due"),
        (f"<w:del><w:r><w:delText>5</w:delText></w:r></w:del>{run('8')}", "8"),
        (f"<w:sdt><w:sdtContent>{run('4 May')}</w:sdtContent></w:sdt>", "4 May"),
        (run("10") + run("1", RAISED) + run("2", RAISED), "10^12"),
        (run("3") + run("rd", RAISED), "3rd"),
        (run("50", "<w:strike/>") + run("80"), "[struck out: 50] 80"),
        (run("Seen", '<w:vanish w:val="0"/>') + run(" unseen", "<w:vanish/>"), "Seen"),
        (run("Seen") + run(" unseen", '<w:rStyle w:val="Secret"/>'), "Seen"),
        (run("5") + "<w:r><w:noBreakHyphen/></w:r>" + run("10"), "5-10"),
        (run("5") + '<w:r><w:sym w:font="Symbol" w:char="F06D"/></w:r>' + run("g"), "5µg"),
        (BOX.format('<w:default w:val="0"/><w:checked/>') + run("Smoker"), "[x] Smoker"),
        (BOX.format('<w:default w:val="0"/>') + run("Smoker"), "[ ] Smoker"),
        (run("# of rooms"), "# of rooms"),
    ],
)
def test_a_word_paragraph(runs, seen):
    document = docx.Document()
    document.styles.add_style("Secret", 2).font.hidden = True
    document.element.body.insert(0, parse_xml(f"<w:p {nsdecls('w')}>{runs}</w:p>"))
    assert texts(saved(document), ".docx") == [seen]


def test_the_margins_and_inner_tables_of_a_word_document():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Quotation 81"
    document.sections[0].footer.paragraphs[0].text = "Valid until June"
    document.add_heading("Contacts")
    row = document.add_table(1, 2).rows[0]
    row.cells[0].text = "Trades"
    inner = row.cells[1].add_table(1, 2)
    inner.cell(0, 0).text, inner.cell(0, 1).text = "Glazier", "52"
    assert texts(saved(document), ".docx") == [
        "Quotation 81",
        "Contacts | Trades | (Glazier; 52) |",
        "Page footer Valid until June",
    ]


def test_a_sheet_shows_its_dates_and_amounts_and_says_what_it_lacks():
    book = openpyxl.Workbook()
    for row in (
        ["Bills"],
        [],
        ["Due", "Amount", "Share"],
        [46_100, 1234.5, 0.25],
        ["old"],
        ["=1+1"],
    ):
        book.active.append(row)
    for cell, shown in zip(book.active[4], ("d mmm yyyy", '"$"#,##0.00', "0%"), strict=True):
        cell.number_format = shown
    book.active.row_dimensions[5].hidden = True
    (text,) = texts(saved(book), ".xlsx")
    assert text.endswith("Bills | Due | Amount | Share | |-|-|-| | 19 Mar 2026 | $1,234.50 | 25% |")
    left_out = parse(saved(book), ".xlsx").left_out
    assert "hidden sheets, rows or columns or its formulas without a saved result" in left_out


@pytest.mark.parametrize(
    ("code", "seen"),
    [
        ("mmm-yy", "Mar-26"),
        (r"[$-409]dddd\, mmmm d\, yyyy;@", "Thursday, March 19, 2026"),
        ('DD.MM.YYYY "at" hh:mm', "19.03.2026 at 18:05"),
        ("h:mm AM/PM", "6:05 PM"),
        ("mm:ss", "05:00"),
        ('0 "days"', "46101 days"),
    ],
)
def test_a_date_reads_as_its_cell_shows_it(code, seen):
    book = openpyxl.Workbook()
    book.active.cell(1, 1, 46_100.75 + 5 / 1440).number_format = code
    assert texts(saved(book), ".xlsx") == [seen]


def test_a_slide_without_a_title_is_not_under_the_last_one():
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[5]).shapes.title.text = "Plans"
    box = deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_textbox(0, 0, 9, 9)
    box.text = "10"
    raised = box.text_frame.paragraphs[0].add_run()
    raised.text = "3"
    raised.font._element.set("baseline", "30000")
    assert texts(saved(deck), ".pptx") == ["Slide 1 › Plans", "Slide 2 10^3"]


def test_an_open_document():
    names = {"office": "office", "text": "text", "style": "style"}
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in names)
    styles = f"""<office:document-styles {spaces}><office:styles>
        <style:style style:name="up"><style:text-properties style:text-position="super 58%"/>
        </style:style><style:style style:name="no"><style:text-properties text:display="none"/>
        </style:style></office:styles><office:master-styles><style:master-page><style:header>
        <text:p>Clinic</text:p></style:header></style:master-page></office:master-styles>
        </office:document-styles>"""
    content = f"""<office:document-content {spaces}><office:body><office:text><text:p>10<text:span
        text:style-name="up">3</text:span><text:span text:style-name="no">7</text:span>
        mg<office:annotation><text:p>Sure?</text:p></office:annotation></text:p>
        </office:text></office:body></office:document-content>"""
    parts = {"mimetype": "application/vnd.oasis.opendocument.text", "styles.xml": styles}
    assert texts(packed(parts | {"content.xml": content}), ".odt") == ["Clinic 10^3 mg"]


def test_rich_text():
    rtf = r"{\rtf1{\header Inn\par}Caf\'e9 10{\super 3}{\v no}{\deleted 5} and\v no\v0  C:\\v\par}"
    assert texts(rtf, ".rtf") == [r"Inn Café 10^3 and C:\v"]


def test_a_book_is_read_in_its_own_order_unless_it_is_locked():
    parts = {
        "META-INF/container.xml": '<container><rootfile full-path="b/i.opf"/></container>',
        "b/i.opf": '<package><item id="1" href="a%20b.html"/><item id="2" href="../c.html"/>'
        '<itemref idref="2"/><itemref idref="1"/></package>',
        "b/a b.html": "<html><head><title/></head><body><div>5</div><div>40</div></body></html>",
        "c.html": "<h1>Soup</h1>",
    }
    assert texts(packed(parts), ".epub") == ["Soup 5 40"]
    parts["META-INF/encryption.xml"] = '<e><CipherReference URI="c.html"/></e>'
    with pytest.raises(UnreadableError, match="copy-protected"):
        parse(packed(parts), ".epub")


@pytest.mark.parametrize(
    ("page", "seen"),
    [
        ("<div>Sum 7<div>30 pens</div></div>", "Sum 7 30 pens"),
        ("<header>1</header><main>2</main><button>3</button><button>4</button>", "1 2 3 4"),
        ("1987<sup>2</sup> <s>5</s>8 H<sub>2</sub>O", "1987^2 [struck out: 5] 8 H2O"),
        ('<p>5<span style="vertical-align: super">2</span>', "5^2"),
        ('a<p hidden>b<p style="DISPLAY: none">c</p><!-- d --><?e?>', "a"),
        ("<select><option>1<option selected>2</select><input value=3>", "2 3"),
        ("<ol start=4><li>a<li hidden>b<li>c</ol>", "4. a 5. c"),
        ("<table><tr><td><h1>Inn</h1><table><tr><td>a<td>1</table></table>", "Inn | a | 1 |"),
        (
            "<table><tr><th>A<th>B<th>C<tr><td rowspan=2>x<td colspan=2>1<br>2<tr><td>3<td>4",
            "| A | B | C | |-|-|-| | x | 1; 2 | | | x | 3 | 4 |",
        ),
        ('<meta charset="iso-8859-1">\x8012 caf\xe9'.encode("latin-1"), "€12 café"),
    ],
)
def test_a_web_page(page, seen):
    assert texts(page, ".html") == [seen]


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_a_table_reads_the_same_however_it_was_saved(separator, encoding):
    table = 'sep=;\r\nName;Price;\r\n;;\r\nRent of the café;"€12,50";\r\n'.replace(";", separator)
    assert texts(table.encode(encoding), ".csv") == [
        "| Name | Price | |-|-| | Rent of the café | €12,50 |"
    ]


def test_a_header_of_two_rows_goes_with_every_passage():
    cut = texts("Where,,Cost\nTown,Street,Rent\n" + "Alby,High Street,700\n" * 99, ".csv")
    assert len(cut) > 1
    assert all(each.startswith("| Where | | Cost | | Town | Street | Rent |") for each in cut)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", " \n"])
def test_a_mail_with_any_line_end(end):
    lines = [
        "Subject: Rent",
        "Content-Transfer-Encoding: quoted-printable",
        "",
        "Caf=C3=A9 9=",
        "50",
    ]
    data = end.join(lines).replace("\n \n", "\n\n")
    assert texts(data, ".eml") == ["Rent Café 950"]


def mail(body, subtype="plain"):
    message = EmailMessage()
    message["From"], message["Subject"] = "Zoë <zoe@example.org>", "Trip"
    message["Date"] = "Mon, 04 Jan 2027 10:00:00 +0100"
    message.set_content(body, subtype, cte="base64")
    return message


HEADING = "Trip (from Zoë <zoe@example.org>, 4 January 2027)"


@pytest.mark.parametrize(
    "message",
    [
        mail("It is 90.\n\nOn Friday, Al wrote:\n> It is\n>> 70."),
        mail("It is 90.\n-----Original Message-----\nFrom: Al\nSent: Friday\nTo: Zoë\n\nIt is 70."),
        mail("<p>It is 90.<blockquote><p>It is 70.</blockquote>", "html"),
        mail("<p>It is 90.<p><b>From:</b> Al<br><b>Sent:</b> Friday<br>To: Z<p>It is 70.", "html"),
        mail("It is 90.\n\nFrom: Al\nTo: Zoë,\n Bo\nCc:\nSent: Friday\n\nIt is 70."),
        mail("It is 90.\n\n*From:* Al\n*Sent:* Friday\n*To:* Zoë\n\nIt is 70."),
        mail("It is 90.\n\nObjet : Prix\nDe : Al\nDate : vendredi\n\nIt is 70."),
        mail("It is 90.\n\n----- original message -----\nIt is 70."),
        mail("It is 90.\n\nAm 1.1.2027 9:30 schrieb Al <\nal@example.org>:\n\nIt is 70."),
    ],
)
def test_a_quoted_reply_is_told_from_the_new_text(message):
    new, quoted = texts(message.as_bytes(), ".eml")
    assert new == f"{HEADING} It is 90."
    assert quoted.startswith(f"{HEADING} › {QUOTED}")
    assert quoted.endswith("It is 70.")


@pytest.mark.parametrize(
    "fields", ["From: Leeds\nDate: 3 May\nTo: York", "Seat: 4\nDate: 3 May\nCar: B"]
)
def test_a_ticket_is_not_taken_for_a_quoted_reply(fields):
    (text,) = texts(mail(f"Your ticket:\n\n{fields}\n\nIt is 70.").as_bytes(), ".eml")
    assert QUOTED not in text


def test_a_mailbox_keeps_its_messages_apart_and_names_their_attachments():
    first, second = mail("```\n# Not a heading"), mail("> Monday?\nNo.")
    second.add_attachment(b"%PDF", "application", "pdf", filename="bill.pdf")
    box = b"".join(b"From a Mon Jan  4 10:00:00 2027\n%b\n" % m.as_bytes() for m in (first, second))
    assert texts(box, ".mbox") == [
        f"{HEADING} ``` # Not a heading",
        f"{HEADING} [{QUOTED}: Monday?] No.",
    ]
    assert "bill.pdf" in parse(box, ".mbox").left_out


@pytest.mark.parametrize(
    ("drawn", "seen"),
    [
        (f"Set the radia-{NEXT_LINE}tor to 3.", "Set the radiator to 3."),
        (f"A well-fed cat is well-{NEXT_LINE}fed.", "A well-fed cat is well-fed."),
        (
            ") Tj [(The)-120(key)-120(hangs)-120(by)-120(the)-120(door)]TJ (",
            "The key hangs by the door",
        ),
        ("It was built in 1987) Tj /F 7 Tf 4 Ts (2) Tj /F 12 Tf 0 Ts ( by us.", "in 1987^2 by us."),
    ],
)
def test_a_pdf_page(tmp_path, drawn, seen):
    (text,) = texts(write_pdf(tmp_path / "a.pdf", drawn).read_bytes(), ".pdf")
    assert text.endswith(seen)


def test_a_filled_form(tmp_path):
    writer = PdfWriter(clone_from=write_pdf(tmp_path / "a.pdf", "Tenant:"))
    field = {"/Subtype": NameObject("/Widget"), "/FT": NameObject("/Tx")}
    field |= {"/T": TextStringObject("name"), "/V": TextStringObject("Ida Brandt")}
    added = writer.add_annotation(0, field | {"/Rect": RectangleObject([120, 695, 300, 715])})
    form = DictionaryObject({NameObject("/Fields"): ArrayObject([added.indirect_reference])})
    writer.root_object[NameObject("/AcroForm")] = form
    writer.write(tmp_path / "b.pdf")
    assert "Ida Brandt" in texts((tmp_path / "b.pdf").read_bytes(), ".pdf")[0]


def test_text_that_was_typed_onto_a_page(tmp_path):
    writer = PdfWriter(clone_from=write_pdf(tmp_path / "a.pdf", "Tenant:", "Ida Brandt"))
    drawing = writer.pages[1]["/Contents"]
    drawing[NameObject("/BBox")] = box = RectangleObject([0, 0, 600, 800])
    drawing[NameObject("/Resources")] = writer.pages[1]["/Resources"]
    look = DictionaryObject({NameObject("/N"): drawing.indirect_reference})
    writer.add_annotation(0, {"/Subtype": NameObject("/FreeText"), "/Rect": box, "/AP": look})
    writer.write(tmp_path / "b.pdf")
    assert "Ida Brandt" in texts((tmp_path / "b.pdf").read_bytes(), ".pdf")[0]


@pytest.mark.parametrize("layout", ["The rent is", "The rent is 12|50", "The rentis 1250"])
def test_a_layout_that_loses_or_alters_words_gives_way(tmp_path, monkeypatch, layout):
    monkeypatch.setattr(pdf, "_unstyled", lambda _markdown: layout)
    data = write_pdf(tmp_path / "a.pdf", "The rent is 1250").read_bytes()
    assert texts(data, ".pdf") == ["The rent is 1250"]
