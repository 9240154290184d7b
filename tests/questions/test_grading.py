import pytest

from eagle_tui.questions.grading import chosen_letter, is_correct
from eagle_tui.questions.question import Question


@pytest.mark.parametrize(
    ("question", "aliases", "answer", "correct"),
    [
        ("Which band?", ["The Beatles"], "It was **Beatles**.", True),
        ("Which state?", ["Utah", "UT"], "But it is Texas.", False),
        ("Who?", ["Pelé"], "PELE's goal won it.", True),
        ("Who?", ["Jean-Luc Picard"], "jean luc picard", True),
        ("Who?", ["Tom & Jerry"], "Tom and Jerry.", True),
        ("Which vitamin?", ["Vitamin A"], "Vitamin C.", False),
        ("Which vitamin?", ["A"], "It is a kind of vitamin C.", False),
        ("Which vitamin?", ["A"], "Vitamin A.", True),
        ("Which language?", ["C"], "C++", False),
        ("How many?", ["seven", "VII"], "There are 7.", True),
        ("How many?", ["seven", "VII"], "About 7.5", False),
        ("Who sang with Queen?", ["Queen", "David Bowie"], "Queen sang with Sting.", False),
        ("Who sang with Queen?", ["Queen", "David Bowie"], "Queen sang with David Bowie.", True),
        ("Larger: Mars or Venus?", ["Venus"], "Venus is larger than Mars.", True),
        ("Larger: Mars or Venus?", ["Venus"], "Mars is larger than Venus.", False),
        ("Which type: A, B or O?", ["O"], "The commonest type is O.", True),
        ("Which planet?", ["Mercury (planet)"], "Mercury.", True),
        ("What are they called?", ["Clue"], "They are clues.", True),
        ("What are clues called?", ["Clue"], "Clues are called hints.", False),
        ("Which neighbours?", ["France, Germany and Belgium"], "Belgium, France & Germany", True),
        ("Which neighbours?", ["France, Germany and Belgium"], "Belgium and France", False),
        ("Which operator?", ["%"], "Use % for that.", True),
        ("Which operator?", ["%"], "Use mod.", False),
        ("Who?", ["Anyone"], "", False),
        ("She has 16 and eats 3.", ["13"], "16 - 3 = 13", True),
        ("She has 16 and eats 3.", ["13"], "16-3=13, and 13 + 1 = 14.", False),
        ("She has 16 and eats 3.", ["13"], "13 are left of the 16.", True),
        ("Half of 6, given 3?", ["3"], "3 + 6 = 9", False),
        ("The cost?", ["1250"], "It costs $1,250.00.", True),
        ("The cost?", ["250"], "It costs $1,250.", False),
        ("The cost?", ["5"], "It costs 2.5", False),
        ("The change?", ["-4"], "It is -$4.", True),
        ("The change?", ["4"], "It is -4.", False),
        ("How many legs?", ["8"], "Eight.", True),
        ("In which year was Waterloo?", ["1815"], "In 1815, on 18 June.", True),
        ("In which year was Waterloo?", ["1815"], "18 June 1814.", False),
    ],
)
def test_free_answers(question, aliases, answer, correct):
    assert is_correct(Question("id", question, tuple(aliases)), answer) is correct


@pytest.mark.parametrize(
    ("answer", "letter"),
    [
        ("B", "B"),
        ("(C) green", "C"),
        ("**D.** a blue one", "D"),
        ("The correct answer is B.", "B"),
        ("A leaf is green.", "C"),
        ("The answer is A leaf's green.", "C"),
        ("A. red is wrong, so... Answer: C", "C"),
        ("It is dark red.", "B"),
        ("It is red or green.", None),
        ("A. red\nB. dark red\nC. green\nD. a blue one", None),
        ("I don't know.", None),
        ("E", None),
    ],
)
def test_the_chosen_letter(answer, letter):
    question = Question("id", "Colour?", ("C",), ("red", "dark red", "green", "a blue one"))
    assert chosen_letter(question, answer) == letter
    assert is_correct(question, answer) is (letter == "C")


@pytest.mark.parametrize(
    ("written", "right", "wrong"),
    [
        ("36 cm^2", "36", "2"),
        ("36 cm²", "36", "2"),
        ("36 cm2", "36", "2"),
        (r"$36\,\text{cm}^{2}$", "36", "2"),
        ("9.8 m/s^2", "9.8", "2"),
        ("5 s⁻¹", "5", "-1"),
        ("44 g of CO_2", "44", "2"),
        (r"\boxed{12{,}000}", "12000", "0"),
        (r"\boxed{7}, after step 3", "7", "3"),
        (r"12\,000", "12000", "12"),
        (r"12,\!000", "12,000", "0"),
        ("12\u202f000", "12{,}000", "0"),
        (r"\$1{,}250.50", "1250.5", "250.5"),
        *((f"{sign}4", "-4", "4") for sign in "-\u2212\u2013\u2010\u2011\ufe63\uff0d"),
        ("-4", "\u22124", "4"),
        ("negative 4", "-4", "4"),
        ("3\u20134", "4", "-4"),
        (".5", "0.5", "5"),
        ("-.5", "-0.5", "0.5"),
        ("0.50", ".5", "50"),
        ("1/2", "0.5", "2"),
        ("1 / 2", r"\frac{1}{2}", "1"),
        ("0.5", "1/2", "1/5"),
        ("½", "1/2", "2"),
        (r"\(\dfrac{3}{4}\)", "0.75", "4"),
        (r"-\frac12", "-1/2", "1/2"),
        (r"\frac{-1}{2}", r"-\frac{1}{2}", "0.5"),
        ("2 1/2", "2.5", "1/2"),
        ("2½", "5/2", "21/2"),
        (r"2\frac{1}{2}", "2.5", "10.5"),
        ("2^10", "1024", "10"),
        ("10³", "1000", "10"),
        ("1.5e3", "1500", "3"),
        (r"1.5 \times 10^{-3}", "0.0015", "-3"),
        ("3 × 10⁸ m/s", "3e8", "8"),
        ("90 degrees", r"90^\circ", "9"),
        ("18.9 dollars", r"\$18.90", "18"),
        ("twenty-five", "25", "5"),
        (r"2\sqrt{3}", r"2 \sqrt3", "3"),
        (r"\frac{\pi}{2}", "π/2", "2"),
        (r"2\pi", "2π", "2"),
        ("36 cm²", "36 cm^2", "36 cm^3"),
        ("\u22124 °C", "-4 °C", "4 °C"),
        (".5 litres", "0.5 litres", "5 litres"),
        ("1/2 cup", "½ cup", "2 cup"),
        ("1/0, 9^99999999999 or 1e99999999999 then 6", "6", "0"),
    ],
)
def test_numbers_however_they_are_written(written, right, wrong):
    def graded(accepted):
        return is_correct(Question("id", "How much?", (accepted,)), f"It is {written}.")

    assert (graded(right), graded(wrong)) == (True, False)


@pytest.mark.parametrize(
    ("question", "aliases", "answer", "correct"),
    [
        ("What is 84/12?", ["7"], "84/12 is hard.", False),
        ("What is 84/12?", ["7"], "7 is 84 / 12.", True),
        ("What is 2^10?", ["1024"], "2¹⁰", False),
        ("Larger: 1/2 or 1/3?", ["1/2"], "1/2 is larger than 1/3.", True),
        ("How many?", ["2", "a pair"], "1/2", False),
        ("How many?", ["4", "IV"], "\u22124", False),
        ("What share?", ["50%"], "50% of all 20.", True),
        ("Which season?", ["1999", "MCMXCIX"], "1999/2000", True),
        ("Which plane?", ["B-52"], "The B\u201152.", True),
        ("How many?", ["1"], "9" * 5000, False),
    ],
    ids=lambda value: str(value)[:20],
)
def test_numbers_beside_the_question_and_among_aliases(question, aliases, answer, correct):
    assert is_correct(Question("id", question, tuple(aliases)), answer) is correct


@pytest.mark.parametrize(
    ("answer", "letter"),
    [("It is \u22124.", "B"), ("It is 4.", "A"), (r"So \boxed{\text{C}}", "C")],
)
def test_choices_that_are_numbers(answer, letter):
    assert chosen_letter(Question("id", "Q", ("A",), ("4", "-4", "1/4")), answer) == letter


@pytest.mark.parametrize(
    ("answer", "correct"),
    [
        ("5 miles is 8.05 km. A mile is 1.609 km.", True),
        ("A mile is 1.609 km.\nSo it is 8.045 km.", True),
        ("5 × 1.609 = 8.045", True),
        ("5 × 8.05 = 40.25", False),
        ("5 miles is 8.5 km.", False),
        ("About eight kilometres.", True),
    ],
)
def test_a_number_may_have_a_tolerance_and_come_first(answer, correct):
    question = Question("q", "What is 5 miles in km?", ("8.047 ± 0.05",))
    assert is_correct(question, answer) is correct
