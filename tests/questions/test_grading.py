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
