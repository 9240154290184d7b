import pytest
from hypothesis import given
from hypothesis import strategies as st

from eagle_tui.claims.agreement import agreeing_groups, word_overlaps

SUM = "What is 12 - 17?"


@pytest.mark.parametrize(
    ("question", "first", "second"),
    [
        ("What is the capital?", "Sydney.", "Canberra, not Sydney."),
        ("What is the capital?", "Sydney.", "It is not Sydney, but Canberra."),
        ("What is the capital?", "Sydney is the capital.", "Sydney isn't the capital."),
        ("Can I eat it?", "It is safe.", "It is not safe."),
        ("When?", "May 1990", "June 1990"),
        ("When?", "In 44 BC.", "In 44 AD."),
        ("When?", "At 3:45 pm.", "At 3:45 am."),
        ("Who?", "Will Smith", "John Smith"),
        ("Who?", "Charles I", "Charles II"),
        ("Which one?", "Vitamin A.", "Vitamin D."),
        ("Where?", "Virginia", "West Virginia"),
        ("Where?", "In Austria.", "In Australia."),
        ("What does Japan use?", "The Japanese yen.", "The Japanese dollar."),
        ("Which language?", "C++", "C#"),
        ("How cold?", "-5", "5"),
        ("How cold?", "It is \u22125 °C.", "It is -5 °F."),
        ("How many?", "3 million", "3 billion"),
        ("How many?", "3 million", "3"),
        ("How far?", "5 miles", "5 kilometres"),
        ("How far?", "5 miles (8 km)", "5 km"),
        ("How large?", "2π", "3π"),
        pytest.param("How large?", "1" * 5000, "2" * 5000, id="long"),
        ("How much?", "$40", "€40"),
        (SUM, "12 - 17 = -5", "12 - 17 = 5"),
        ("Next: 5, 10, 20?", "35. Each is multiplied by 2.", "The answer is 40. Multiply by 2."),
        (SUM, "1. Take 12.\n2. That leaves 5.", "1. Take 12.\n2. That leaves -5."),
        (SUM, "It is 1/5.", "It is 2/5."),
        ("What is 2:15 plus 90 minutes?", "It is 3:45.", "It is 4:45."),
        ("What is 90 days after 14 October?", "12 January 2028", "12 February 2028"),
    ],
)
def test_answers_that_plainly_differ_lend_each_other_nothing(question, first, second):
    assert agreeing_groups(question, [first, second]) == [[0], [1]]
    assert word_overlaps(question, [first, second])[0, 1] == 0


@pytest.mark.parametrize(
    ("question", "first", "second"),
    [
        ("What is the capital?", "Canberra.", "Canberra, not Sydney."),
        ("Can I eat it?", "It isn't safe.", "It is not safe."),
        ("Which month?", "May", "It was in May."),
        ("Is it so?", "No", "No, it is not."),
        ("Which country?", "The US", "It is the US."),
        ("What lies north of Nigeria?", "Niger", "Niger lies north of Nigeria."),
        ("Who never grows up?", "Peter Pan", "Peter Pan never grows up."),
        ("Who?", "Smith", "It was Will Smith."),
        ("How many?", "3 million", "About 3,000,000."),
        ("How many legs?", "It has eight legs.", "8"),
        ("How far?", "5 km", "It is 5.0 kilometers."),
        ("How far?", "5", "5 miles"),
        (SUM, "12 - 17 = \u22125", "It is negative 5."),
    ],
)
def test_the_same_claim_in_other_words_agrees(question, first, second):
    assert agreeing_groups(question, [first, second]) == [[0, 1]]


@given(st.lists(st.text("019:.,-/^e $=INnot May\n", max_size=20), min_size=3, max_size=3))
def test_every_answer_is_in_one_group(texts):
    question, *answers = texts
    assert sorted(i for group in agreeing_groups(question, answers) for i in group) == [0, 1]
