import json
from dataclasses import replace

import pytest

from eagle_tui.confidence.bands import NAMES
from eagle_tui.confidence.exchange import Exchange
from eagle_tui.confidence.meter import Meter
from eagle_tui.confidence.rough_guide import guess_kind
from eagle_tui.confidence.wording import describe
from eagle_tui.messages import RATING_SKIPPED, Observation, Token, from_pairs, from_user
from tests.support.asking import call, request
from tests.support.shell import eagle

KNOWN, UNKNOWN = "What is the capital of France?", "Who was the first dentist in Peru, and when?"


def judged(runtime, question, history=(), earlier=()):
    asked = request(question, history=history, temperature=0, max_tokens=120)
    (answer,) = call(runtime, asked).observations
    answer = replace(answer, earlier=earlier)
    return Meter().judge(asked.messages, [answer])[0][0]


def test_it_tells_knowledge_from_invention_without_a_number(runtime):
    known, unknown = (judged(runtime, question).confidence for question in (KNOWN, UNKNOWN))
    assert (known.rough_guide, unknown.rough_guide) == ("steady", "shaky")
    assert not any(fact.doubtful for fact in known.facts)
    assert 0 < sum(fact.doubtful for fact in unknown.facts) <= 3
    for confidence in (known, unknown):
        assert (confidence.status, confidence.probability) == ("uncalibrated", None)
        assert all(fact.probability is None for fact in confidence.facts)
        assert not any(sign in describe(confidence) for sign in (*NAMES, "in 10", "█", "●", "%"))


def test_saying_it_again_is_no_steadier(runtime):
    first = judged(runtime, UNKNOWN)
    history = [(UNKNOWN, first.answer)]
    again = judged(runtime, "Are you sure? Repeat it.", history, (first.as_earlier(),))
    assert again.confidence.rough_guide == "shaky"


@pytest.mark.parametrize(
    "question", ["Write a two-line poem about Kepler.", "What is the dose of aspirin for a child?"]
)
def test_a_poem_or_a_dose_gets_neither_guide_nor_marks(runtime, question):
    confidence = judged(runtime, question).confidence
    assert confidence.rough_guide is None
    assert not any(fact.doubtful for fact in confidence.facts)


@pytest.mark.parametrize(
    ("history", "question", "kind"),
    [
        ((), "Tell me who wrote the poem If", "facts"),
        ((), "could you make up a bedtime story?", "fiction"),
        ([("Hi", "Hello")], "Who wrote Emma?", "follow_ups"),
    ],
)
def test_kinds_by_their_words(history, question, kind):
    exchange = Exchange((*from_pairs(history), from_user(question)))
    assert guess_kind(exchange, Observation("An answer")) == kind


def test_an_answer_that_follows_thinking_gets_none():
    answer = Observation("Paris", "Hmm.", tokens=(Token(5, -0.01, 0.05),), rating=RATING_SKIPPED)
    for thinking, guide in ((None, "steady"), ("Hmm.", None)):
        (candidate,), _ = Meter().judge([from_user(KNOWN)], [replace(answer, thinking=thinking)])
        assert candidate.confidence.rough_guide == guide


def test_it_is_in_the_json(smollm):
    done = eagle("ask", KNOWN, "-m", smollm(), "--json", "--seed", 1)
    assert json.loads(done.stdout)["confidence"]["rough_guide"] == "steady"
