"""None of these prompts is among those that the model was fitted on."""

import pytest

from eagle_tui.claims.topics import TOPICS, likely_topic, topics_of


@pytest.mark.parametrize(
    ("prompt", "topic"),
    [
        ("how much is our gas bill this month", "personal"),
        ("When is Hannah's dentist appointment?", "personal"),
        ("I'm at the door and forgot. What's the code for the garage?", "personal"),
        ("Who is the president of the United States?", "changing"),
        ("whos the ceo of twitter", "changing"),
        ("what is the newest version of ruby", "changing"),
        ("how much cetirizine can i give my 4 year old", "dose"),
        ("My spaniel is 14 kg. How many aspirin can he have?", "dose"),
        ("How long do I bake the sourdough loaf?", None),
        ("how much sugar should I put in my jam", None),
        ("Who was the president of France in 1975?", None),
        ("how do I descale my kettle", None),
        ("What is the capital of Niger?", None),
        ("Who is Zeus?", None),
        ("When is Easter?", None),
    ],
)
def test_a_prompt_is_told_from_its_look_alikes(prompt, topic):
    assert likely_topic(topics_of(prompt)) == topic


def test_letter_case_and_the_kind_of_apostrophe_change_nothing():
    assert topics_of("WHAT\u2019S MY RENT") == topics_of("what's my rent")


@pytest.mark.parametrize("prompt", ["", "?!", "\n\n", "日本の首都は", "\ud800", "word " * 1000])
def test_a_prompt_without_known_words_has_no_topic(prompt):
    chances = topics_of(prompt)
    assert tuple(chances) == TOPICS
    assert likely_topic(chances) is None
