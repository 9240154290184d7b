import math

import pytest

from eagle_tui.confidence.exchange import Exchange
from eagle_tui.confidence.signals.answers import BASE, signals_of
from eagle_tui.messages import Observation, Token, from_user

ASKED = Exchange([from_user("What is the capital of Peru?")])


def base(*words):
    """Each is a word, or a word with the rival that took half of its chance."""
    text, tokens = "", []
    for word, *rivals in (each if isinstance(each, tuple) else (each,) for each in words):
        text += word
        half = tuple((each, math.log(0.5)) for each in rivals)
        tokens.append(Token(len(text), math.log(0.5 if half else 1), 0.7 * bool(half), half))
    return signals_of(ASKED, Observation(text, tokens=tuple(tokens)), "facts")[BASE]


def test_a_rival_name_counts_against_a_claim_and_another_wording_does_not():
    assert base(("Lima", "Cusco"), ".") < base(("Lima", "The"), ".") - 1
    assert base(("Lima", "Peru"), ".") == base(("Lima", "The"), ".")


def test_chatter_after_the_claim_changes_nothing():
    claim = ("Lima", "Cusco"), " is", " it", "."
    chatter = " It", (" really", " truly"), (" bustles", " thrives"), " there", "."
    assert base(*claim, *chatter) == pytest.approx(base(*claim), abs=0.2)
