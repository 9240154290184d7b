from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eagle_tui.claims.agreement import word_overlaps
from eagle_tui.claims.declining import declines
from eagle_tui.confidence.profiles.version_1 import readings_of
from eagle_tui.confidence.wording import frequency
from tests.support.profiles import observation


@pytest.mark.parametrize(
    ("answer", "declined"),
    [
        ("I don't know.", True),
        ("I\u2019m sorry, but as an AI, I don\u2019t have access to real-time information.", True),
        ("I am not aware of any such treaty.", True),
        ("I can't help with that.", True),
        ("No idea", True),
        ("I'm not sure, but I think it is Lima.", False),
        ("Lima. I don't know its population.", False),
        ('The song is "I Don\'t Know Why".', False),
        ("The Tomb of the Unknown Soldier.", False),
        ("There is no such element.", False),
        ("", False),
    ],
)
def test_declining(answer, declined):
    assert declines(answer) == declined


@pytest.mark.parametrize(
    ("question", "first", "second", "agree"),
    [
        ("Who wrote Emma?", "Jane Austen wrote Emma.", "It was written by Jane Austen.", True),
        ("Who wrote Emma?", "Emma was by Jane Austen.", "Emma was by Mary Shelley.", False),
        ("Add 12 and 30.", "10 + 30 is 40, and 2 more is 42.", "42", True),
        ("Add 12 and 30.", "10 + 30 is 40, so 42.", "10 + 30 is 40, so 41.", False),
    ],
)
def test_answers_agree_by_what_they_add_to_the_question(question, first, second, agree):
    assert (word_overlaps(question, [first, second])[0, 1] >= 0.5) == agree


def test_doubt_is_read_at_the_new_word_and_not_at_the_echo():
    held = observation("The capital of Peru is Lima.", doubt=5)
    held = replace(held, tokens=(*held.tokens[:-1], held.tokens[-1]._replace(logprob=-0.48)))
    features = readings_of("What is the capital of Peru?", held).tokens
    assert features["first_doubt"] == pytest.approx(np.log(0.5))


@given(st.text(max_size=30), st.text(min_size=1, max_size=30))
def test_any_text_gives_finite_features(question, answer):
    assert np.isfinite(list(readings_of(question, observation(answer)).tokens.values())).all()


@pytest.mark.parametrize(
    ("probability", "text"),
    [
        (0.01, "░░░░░░░░░░ very unlikely · under 1 in 10"),
        (0.15, "██░░░░░░░░ unlikely · about 2 in 10"),
        (0.649, "██████░░░░ toss-up · about 6 in 10"),
        (0.65, "███████░░░ likely · about 7 in 10"),
        (0.999, "█████████░ very likely · over 9 in 10"),
    ],
)
def test_a_frequency_has_no_decimals_and_is_never_certain(probability, text):
    assert frequency(probability) == text
