import pytest

from eagle_tui.library.passages import QUOTED, Passage
from eagle_tui.library.ranking import Ranker
from eagle_tui.system.jobs import Job


@pytest.fixture(params=["words alone", "with_helpers"])
def either_way(request):
    if request.param == "with_helpers":
        request.getfixturevalue(request.param)


def ranked(query, *passages):
    ranker = Ranker(query, Job())
    return ranker.ranked(ranker.hits_among(passages, "notes"), 5)


def hits(query, *texts):
    return ranked(query, *(Passage("", "", text) for text in texts))


@pytest.mark.parametrize(
    ("query", "right", "wrong"),
    [
        ("C++ tutor", "This year the C++ tutor is Beatrix.", "The C# tutor. A C tutor."),
        ("c# tutor", "This year the (C#) tutor is Imre.", "The C++ tutor."),
        ("C tutor", "This year the C tutor is Ines.", "The C++ tutor."),
        ("C++", "It is written in C/C++17.", "It is C."),
        ("blood A+", "Her blood group has been A+ since birth.", "Blood A-."),
        ("holiday", "Filed under #holiday.", "Filed."),
        ("42", "See ticket #42.", "See."),
        ("+44 20", "Call 44 20.", "Call."),
        ("2.4.1", "Release v2.4.1 drops the old importer.", "1.4.2 1.2.4.1 2.4.10"),
        ("v2.4.1", "Release 2.4.1.", "2.4"),
        ("192.168.1.20", "The printer is at 192.168.1.20:631.", "192.168.20.1"),
        ("2026-03-04", "It fell due on 2026-03-04.", "2026-04-03"),
        ("1250", "It cost $1,250.", "It cost 250."),
        ("1,250", "It cost 1250.", "1 250"),
        ("Hafenstrasse", "Hafenstraße 12", "Hafen"),
        ("Hafenstraße", "HAFENSTRASSE 12", "Hafen"),
        ("Gebu\u0308hren", "Die Gebühren", "Die"),
        ("Gebühren", "Die Gebu\u0308hren", "Die"),
        ("Gebuehren", "Die Gebühren", "Die"),
        ("Lodz Tromso oeuvre", "Łódź, Tromsø, œuvre", "Oslo"),
        ("istanbul", "İSTANBUL", "Ankara"),
        ("certificate", "A certi\ufb01\u00adcate", "A cert"),
        ("αθηνα", "Στην Αθήνα", "Στην"),
        ("еж", "Ёж спит", "спит"),
        ("كتاب", "هذا كِتَاب", "هذا"),
        ("किताब", "यह किताब है", "कुतुब बात"),
        ("wifi", "\uff37\uff49\uff26\uff49は速い", "速い"),
        ("打印机", "打印机放在三楼会议室。", "印度的机器打折"),
        ("猫", "我的猫叫咪咪", "我的狗"),
        ("パスポート", "私のパスポートは机の中です", "ポストの中"),
        ("서울", "우리는 서울에서 산다", "울산 서쪽"),
        ("กุญแจ", "วางกุญแจไว้บนโต๊ะ", "วางไว้บนโต๊ะ"),
    ],
)
def test_the_right_passage_is_first_and_whole(query, right, wrong, either_way):
    first, *others = hits(query, wrong, right)
    assert (first.passage.text, first.strength) == (right, 1)
    assert all(other.strength < 1 for other in others)


def test_a_question_without_spaces_fits_its_passage(either_way):
    assert hits("打印机在哪里", "打印机放在三楼会议室。")[0].strength > 0.45


def test_what_a_mail_quotes_ranks_below_its_new_text(either_way):
    heading = f"Band › {QUOTED}"
    quoted = Passage("", heading, f"{heading}\nThe trip costs $435.")
    new = Passage(
        "", "Band", "Band\nI am sorry to say that the trip now costs $487, not what I wrote."
    )
    assert "487" in ranked("What does the trip cost?", new, quoted)[0].passage.text


def test_a_month_is_found_by_its_name():
    tables = "10/28/2026 Water 31\n10/30/2026 Gas 8", "11/02/2026 Water 33\n11/05/2026 Gas 9"
    assert hits("water in November", *tables)[0].passage.text == tables[1]
    assert hits("water in February", *tables)[0].strength < 1


CLOSING = "Thank you for asking us for a roof quote, which holds for 30 days. Yours, Ann"


@pytest.mark.parametrize(
    ("other", "is_copy"),
    [
        (CLOSING, True),
        (CLOSING.upper().replace(", ", "\n"), True),
        (CLOSING.removesuffix(" Yours, Ann"), True),
        (CLOSING.replace("30", "60"), False),
        (CLOSING.replace("30", "3.0"), False),
        (CLOSING.replace("Ann", "Bob"), False),
        (CLOSING.replace("holds", "never holds"), False),
    ],
)
def test_a_copy_is_dropped_and_another_version_is_not(other, is_copy):
    texts = {"Apex": CLOSING, "Birch": other}
    passages = [Passage("", firm, f"{firm}\n{text}") for firm, text in texts.items()]
    assert len(ranked("roof quote", *passages)) == 2 - is_copy


def test_a_short_line_is_no_copy_under_another_heading():
    passages = [Passage("", name, f"{name}\nExcess: $500") for name in ("Car", "Home")]
    assert len(ranked("excess", *passages)) == 2
