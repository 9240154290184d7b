from dataclasses import replace

import pytest

from eagle_tui.answering.recall import Recall
from eagle_tui.confidence.explanation import explain
from eagle_tui.confidence.meter import Meter
from eagle_tui.confidence.signals.tokens import thinking_signals
from eagle_tui.messages import from_pairs, from_user
from tests.support.profiles import after_thinking, of_kind, profile_by_kind

AT_ONCE = profile_by_kind()
BOTH = replace(AT_ONCE, after_thinking={"facts": AT_ONCE.kinds["facts"]})
ASKED = [from_user("Capital of Peru?")]
SURE = of_kind("facts", "Lima", 0.001)


def judged(profile, *answers, messages=ASKED):
    candidates, winner = Meter(profile).judge(messages, answers)
    return candidates[winner]


def test_a_conclusion_keeps_the_doubt_that_it_first_had_in_the_thinking():
    guessed = judged(BOTH, after_thinking(SURE, "Perhaps Lima so Lima", 2.0))
    at_once = judged(BOTH, of_kind("facts", "Lima", 2.0))
    assert guessed.confidence.probability == pytest.approx(at_once.confidence.probability)
    assert judged(BOTH, SURE).confidence.probability > 0.9
    assert [word for word, _ in explain(ASKED, guessed, BOTH).doubtful] == ["Lima"]


@pytest.mark.parametrize(
    ("profile", "answer", "words"),
    [
        (AT_ONCE, after_thinking(SURE), "only without thinking"),
        (BOTH, after_thinking(of_kind("sums", "4")), "only without thinking"),
        (replace(BOTH, kinds={}), SURE, "only after thinking"),
    ],
)
def test_a_kind_has_a_frequency_only_in_the_way_in_which_it_was_checked(profile, answer, words):
    confidence = judged(profile, answer).confidence
    assert (confidence.probability, confidence.reason_code) == (None, "thinking_changed")
    assert words in confidence.reason


def test_thinking_from_a_run_of_version_1_gets_no_frequency():
    thought = after_thinking(SURE)
    unplaced = tuple(token._replace(end=0) for token in thought.thinking_tokens)
    assert judged(BOTH, replace(thought, thinking_tokens=unplaced)).confidence.probability is None


def test_rerolls_that_think_are_not_rated_by_a_fit_on_those_that_did_not():
    hot = replace(SURE, temperature=1.0)
    assert judged(BOTH, hot, hot).confidence.probability
    assert judged(BOTH, hot, after_thinking(hot)).confidence.reason_code == "rerolls_not_measured"


def test_facts_after_thinking_are_not_rated_by_their_copied_tokens():
    answer = after_thinking(of_kind("facts", "It is Lima. It dates from 1535.", 0.001))
    assert [fact.probability for fact in judged(BOTH, answer).confidence.facts] == [None, None]


@pytest.mark.parametrize("kind", ["challenges", "follow_ups"])
def test_repeating_a_conclusion_does_not_raise_its_number(kind):
    first, recall = judged(BOTH, after_thinking(SURE, doubt=2.0)), Recall()
    said = from_pairs([("Capital of Peru?", "Lima")])
    recall.keep(said, [first.as_earlier()])
    messages = (*said, from_user("Are you sure?"))
    again = of_kind(kind, "Lima", 0.001, earlier=tuple(recall.earlier(messages)))
    assert judged(BOTH, again, messages=messages).confidence.probability == pytest.approx(
        first.confidence.probability
    )


def test_only_the_names_that_the_thinking_brings_in_count_as_tried():
    def tried(thinking):
        answer = after_thinking(SURE, thinking, 4.0)
        return thinking_signals("Capital of Peru?", answer)["thinking_name_entropy"]

    assert tried("perhaps Lima or Cusco") == pytest.approx(2.0)
    assert tried("they ask about Peru") == 0
