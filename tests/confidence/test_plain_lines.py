"""The warnings, and the other lines that stand where there is no frequency."""

from dataclasses import replace

import pytest
from msgspec import UNSET

from eagle_tui.confidence.meter import Meter
from eagle_tui.confidence.metrics import Estimate
from eagle_tui.confidence.wording import describe
from eagle_tui.messages import Attachment, Grounds, from_pairs, from_user
from tests.support.profiles import first_profile, of_kind, profile_by_kind

METER = Meter(profile_by_kind())
RENT, CEO = "How much is my rent?", "Who is the CEO of Twitter?"
LEASE = Attachment("lease.txt", "The rent is $950 a month.")


def judged(question, answer, kind="facts", history=(), meter=METER, **changes):
    parts = question if isinstance(question, tuple) else (question,)
    seen = of_kind(kind, answer, 0.05, **changes)
    return meter.judge((*from_pairs(history), from_user(*parts)), [seen])[0][0].confidence


@pytest.mark.parametrize("meter", [METER, Meter(first_profile()), Meter()])
@pytest.mark.parametrize(
    ("question", "answer", "code", "words"),
    [
        (RENT, "Your rent is $1,200.", "cannot_know", "the model cannot know this"),
        (CEO, "It is Jack Dorsey.", "may_have_changed", "this may have changed"),
    ],
)
def test_what_a_model_cannot_know_gets_a_warning_and_no_figure(
    meter, question, answer, code, words
):
    confidence = judged(question, answer, meter=meter)
    assert (confidence.reason_code, confidence.probability) == (code, None)
    assert [fact.probability for fact in confidence.facts] == [None]
    assert describe(confidence).startswith(words)
    assert not any(map(str.isdigit, describe(confidence)))
    assert confidence.eagle


def test_my_rent_is_no_dose_whatever_the_state_says():
    assert judged(RENT, "$1,200.", "doses").reason_code == "cannot_know"


@pytest.mark.parametrize(
    ("question", "history", "kind"),
    [
        ((LEASE, RENT), (), "documents"),
        (f"{LEASE.text} {RENT}", (), "facts"),
        (RENT, [("I pay 950 a month for the flat.", "Noted.")], "follow_ups"),
        (RENT, [("I pay 11400 a year for the flat.", "Noted.")], "sums"),
    ],
)
def test_what_the_model_was_shown_or_told_is_rated(question, history, kind):
    assert judged(question, "Your rent is $950.", kind, history).probability


def test_an_answer_that_an_outsider_has_checked_gets_no_warning():
    confidence = judged("What is today's date?", "2 May.", grounds=Grounds("calculator", {}))
    assert not confidence.is_unknowable


def test_an_earlier_remark_does_not_excuse_another_figure():
    history = [("I pay 950 a month for the flat.", "Noted.")]
    assert judged(RENT, "It is $1,200.", "follow_ups", history).reason_code == "cannot_know"


def test_a_file_further_up_does_not_excuse_a_new_question():
    messages = (from_user(LEASE, RENT), from_pairs([("", "$950.")])[1], from_user(CEO))
    (answer,), _ = METER.judge(messages, [of_kind("facts", "Jack Dorsey.")])
    assert answer.confidence.reason_code == "may_have_changed"


@pytest.mark.parametrize(
    ("first", "question", "kind", "code"),
    [
        (CEO, "And of Google?", "follow_ups", "may_have_changed"),
        (CEO, "Are you sure?", "challenges", "may_have_changed"),
        (CEO, "Where was he born?", "follow_ups", None),
        ("Who founded Twitter?", "When?", "follow_ups", None),
    ],
)
def test_half_a_question_has_the_topic_of_the_one_before(first, question, kind, code):
    assert judged(question, "Larry Page.", kind, [(first, "Jack Dorsey.")]).reason_code == code


def test_rerolls_that_agree_do_not_make_it_known():
    rerolls = [of_kind("facts", "Jack Dorsey.", temperature=1.0)] * 3
    answers, _ = METER.judge([from_user(CEO)], rerolls)
    assert {each.confidence.reason_code for each in answers} == {"may_have_changed"}


def test_an_answer_without_facts_is_not_called_safe():
    confidence = judged("How can I sleep better?", "Keep the room dark.", "other")
    assert (confidence.reason_code, confidence.expected_wrong_facts) == ("no_claims", None)
    assert "does not make it right" in describe(confidence)


@pytest.mark.parametrize(
    ("ranking", "is_shown"),
    [(UNSET, True), (Estimate(0.6, 0.53, 0.67), True), (Estimate(0.52, 0.45, 0.6), False)],
)
def test_a_self_rating_at_chance_is_kept_off_the_line_unless_it_is_asked_for(ranking, is_shown):
    meter = Meter(profile_by_kind(k=2, rating_auroc=ranking))
    confidence = judged("Who wrote Emma?", "Jane Austen.", meter=meter)
    assert ("self-rating" in describe(confidence)) is is_shown
    assert "self-rating" in describe(confidence, always_opinion=True)
    assert confidence.eagle.score


def test_one_sure_name_does_not_make_a_recipe_likely():
    confidence = judged("How do I mix a Negroni?", "Stir gin with Campari.", "other")
    assert describe(confidence).startswith("only one fact here could be rated")
    assert "The rest may be wrong too." in describe(confidence)


@pytest.mark.parametrize(
    ("question", "is_rated"),
    [("Which city is the capital of Peru?", True), ("Explain how to get better at chess", False)],
)
def test_a_long_answer_gets_a_frequency_only_if_one_fact_was_asked_for(question, is_rated):
    teller = replace(profile_by_kind().recogniser, word_share=0.2)
    meter = Meter(profile_by_kind(recogniser=teller))
    assert judged(question, "Lima.", meter=meter).probability is not None
    long = judged(question, "Lima is " + "very " * 60 + "old.", meter=meter)
    assert (long.probability is not None) is is_rated
