from dataclasses import replace

import pytest

from eagle_tui.history.tree import Turn
from eagle_tui.messages import Source
from eagle_tui.ui.widgets.meter import _agreement
from tests.support.conversations import answer

LOOKED_UP = (Source("notes.md", "Peru", "Its capital is Lima."),)


@pytest.mark.parametrize(
    ("other", "sources", "said"),
    [
        ("Lima", (), "2 of 2 agree, as is usual at temperature 0.3"),
        ("Cusco", (), "1 of 2 says this"),
        ("Lima", LOOKED_UP, "one of 2 answers"),
    ],
)
def test_only_agreeing_samples_are_put_down_to_the_temperature(other, sources, said):
    answers = [answer("Lima", 0.9, sources=sources), answer(other, 0.5)]
    for each in answers:
        each.candidate = replace(each.candidate, temperature=0.3)
    assert _agreement(Turn("What is Peru's capital?", answers=answers), answers[0]) == said


def test_an_answer_that_the_model_did_not_write_is_not_counted():
    answers = [answer("12", 0.9), answer("12", 0.5)]
    answers[1].candidate = replace(answers[1].candidate, author="calculator")
    turn = Turn("What is 3 x 4?", answers=answers)
    assert {_agreement(turn, each) for each in answers} == {"one of 2 answers"}
