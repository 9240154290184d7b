from dataclasses import replace
from typing import get_args

import msgspec
import pytest

from eagle_tui.confidence.result import Explanation
from eagle_tui.messages import Author
from eagle_tui.ui.screens.inspector import InspectorScreen
from tests.support.conversations import answer
from tests.support.profiles import CHECK


def shown(author):
    each = answer("12.68", 0.9)
    confidence = replace(each.candidate.confidence, kind="sums", eagle=None)
    each.candidate = replace(each.candidate, author=author, confidence=confidence)
    why = Explanation([], [], {"tokens": 0.2, "sums": 1.5}, CHECK, outsider="calculator")
    each.explanation = msgspec.json.encode(why).decode()
    return "\n".join(part for section in InspectorScreen(each)._sections() for part in section)


@pytest.mark.parametrize(("author", "verb"), [("model", "checked"), ("calculator", "gave")])
def test_outside_evidence_is_named_with_its_own_record(author, verb):
    text = shown(author)
    assert "What the calculator found" in text
    assert f"record on answers that the calculator {verb}" in text
    assert "Its numbers and sums" not in text


@pytest.mark.parametrize("words", ["sure it was of its words", "least sure of", "temperature"])
def test_nothing_is_said_of_the_tokens_of_an_answer_that_has_none(words):
    assert words in shown("model")
    assert words not in shown("calculator")


@pytest.mark.parametrize("author", sorted(set(get_args(Author)) - {"model"}))
def test_every_other_author_is_named(author):
    assert "The model did not write it" in shown(author)
