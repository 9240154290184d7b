import pytest

from eagle_tui.library.passages import QUOTED, Passage
from eagle_tui.library.search import search_among, search_words


def hits(query, *texts):
    return search_among([Passage("", "", text) for text in texts], search_words(query), 5)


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
def test_the_right_passage_is_first_and_whole(query, right, wrong):
    first, *others = hits(query, wrong, right)
    assert (first.text, first.match) == (right, 1)
    assert all(other.match < 1 for other in others)


def test_a_question_without_spaces_fits_its_passage():
    assert hits("打印机在哪里", "打印机放在三楼会议室。")[0].match > 0.45


def test_what_a_mail_quotes_ranks_below_its_new_text():
    quoted = Passage("", QUOTED, "The trip costs $435.")
    new = Passage("", "", "I am sorry to say that the trip now costs $487, and not what I wrote.")
    assert "487" in search_among([quoted, new], ["trip"], 1)[0].text
