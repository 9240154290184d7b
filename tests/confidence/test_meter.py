"""What holds under a profile of any format."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eagle_tui.confidence.meter import Meter, find_meter
from eagle_tui.confidence.profiles.files import install_profile
from eagle_tui.confidence.profiles.protocol import encode_profile
from eagle_tui.confidence.wording import describe
from eagle_tui.messages import CANCELLED, NO_ANSWER, RATING_PENDING, SCORING_OFF, from_user
from tests.support.profiles import SETUP, candidate, first_profile, profile_by_kind

STORED, FIRST = encode_profile(profile_by_kind()), encode_profile(first_profile())


@pytest.fixture(scope="module", params=[profile_by_kind(k=2), first_profile()], ids=["2", "1"])
def profile(request):
    return request.param


def read(profile, *candidates, **changes):
    judged, winner = Meter(replace(profile, **changes)).judge(
        [from_user("What is the capital of Peru?")], candidates
    )
    return [each.confidence for each in judged], winner


def hot(answer, doubt):
    return candidate(answer, doubt, temperature=1.0)


def test_a_calibrated_answer_gets_a_bar_a_word_and_a_frequency(profile):
    [confidence], _ = read(profile, candidate("The capital of Peru is Lima.", doubt=0.38))
    assert (confidence.status, confidence.profile) == ("calibrated", profile.id)
    assert confidence.probability == pytest.approx(1 / 1.4)
    assert describe(confidence) == "███████░░░ likely · about 7 in 10 · self-rating 4.5 / 9"


def test_the_profile_chooses_k_and_the_users_own_changes_only_the_eagle_score(profile):
    [[fitted], [own]] = (
        Meter(profile, k).judge([from_user("Q")], [candidate()])[0] for k in (None, 3)
    )
    assert (fitted.confidence.eagle.layers, own.confidence.eagle.layers) == ((2, 3), (1, 2, 3))
    assert fitted.confidence.probability == own.confidence.probability


@pytest.mark.parametrize(
    ("answer", "status", "code"),
    [
        (candidate("Carlo Rossi, 1884", question=-1), "uncalibrated", "not_covered"),
        (candidate("Take 400 mg."), "uncalibrated", "not_covered"),
        (candidate(finish="length"), "uncalibrated", "cut_off"),
        (candidate(finish="length", looped=True), "uncalibrated", "repeating"),
        (candidate(looped=True, rating=SCORING_OFF), "unavailable", "repeating"),
        (candidate(rating=SCORING_OFF), "unavailable", "scoring_off"),
        (candidate(temperature=1.5), "uncalibrated", "temperature_changed"),
        (candidate(thinking="Hmm."), "uncalibrated", "thinking_changed"),
        (candidate("I don't know."), "unavailable", "declined"),
        (candidate(finish="cancelled", rating=CANCELLED), "unavailable", "cancelled"),
    ],
)
def test_an_answer_that_the_profile_cannot_vouch_for_says_why(profile, answer, status, code):
    [confidence], _ = read(profile, answer)
    assert (confidence.status, confidence.reason_code) == (status, code)
    assert (confidence.probability, confidence.profile) == (None, None)
    assert confidence.reason in describe(confidence)
    assert " in 10" not in describe(confidence)


@pytest.mark.parametrize("why", [RATING_PENDING, CANCELLED])
def test_a_profile_that_does_not_weigh_the_scoring_turn_does_not_wait(profile, why):
    [early], [late] = (
        read(profile, candidate(doubt=0.38, **rating))[0] for rating in ({"rating": why}, {})
    )
    assert (early.probability, early.eagle) == (late.probability, None)


def test_without_a_profile_the_highest_self_rating_wins_and_an_unscored_answer_loses():
    low, high, unscored = candidate(), candidate(), candidate(rating=NO_ANSWER)
    high.rating.layer_logits[:, 9] = 5
    assert Meter().judge([from_user("Q")], [unscored, low, low])[1] == 1
    assert Meter().judge([from_user("Q")], [low, high, unscored])[1] == 1


def test_on_a_long_answer_the_meter_says_what_it_covers(profile):
    [confidence], _ = read(profile, candidate("Lima " + "and so on " * 30))
    assert confidence.status == "calibrated"
    assert "covers the main answer" in describe(confidence)


def test_declining_does_not_win_by_being_sure_of_itself(profile):
    sure = hot("I'm sorry, but I don't know.", 0.001)
    sure.rating.layer_logits[:, 9] = 20
    for meter in (Meter(), Meter(profile)):
        assert meter.judge([from_user("Q")], [sure, hot("Cusco", 9)])[1] == 1


def test_agreement_can_outweigh_a_lone_sure_answer(profile):
    assert read(profile, hot("Cusco", 0.5), hot("Lima", 0.6), hot("It is Lima.", 0.7))[1] == 1


def test_the_winner_pays_for_having_been_picked(profile):
    rivals = hot("Lima", 0.2), hot("Cusco", 3)
    unshifted = replace(profile.rerolls, winner_shift=0)
    assert (
        read(profile, *rivals)[0][0].probability
        < read(profile, *rivals, rerolls=unshifted)[0][0].probability
    )


@pytest.mark.parametrize(
    ("rivals", "changes", "code"),
    [
        ([hot("Cusco", 3), hot("Lima", 0.2)], {"rerolls": None}, "rerolls_not_measured"),
        ([candidate("Cusco", 3), candidate("Lima", 0.2)], {}, "temperature_changed"),
    ],
)
def test_rerolls_unlike_the_measured_ones_are_ranked_without_a_frequency(
    profile, rivals, changes, code
):
    confidences, winner = read(profile, *rivals, **changes)
    assert (winner, {confidence.reason_code for confidence in confidences}) == (1, {code})


@given(
    st.lists(
        st.tuples(st.sampled_from(["Lima", "Cusco", "No idea."]), st.floats(0, 30)),
        min_size=1,
        max_size=6,
    )
)
def test_the_winner_is_the_likeliest_and_a_second_reading_changes_nothing(profile, answers):
    meter = Meter(profile)
    once, winner = meter.judge([from_user("Q")], [hot(*answer) for answer in answers])
    probabilities = [each.confidence.probability or 0 for each in once]
    assert probabilities[winner] == max(probabilities)
    twice, again = meter.judge([from_user("Q")], once)
    assert ([c.confidence for c in twice], again) == ([c.confidence for c in once], winner)


def test_a_profile_from_elsewhere_cannot_choose_its_path(profile, home):
    path = install_profile(replace(profile, setup=replace(SETUP, weights="../../x"), model="../y"))
    assert path.parent == home / "profiles"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "truncated"),
        ("[]", "Expected `object`"),
        (STORED.replace('"version":2', '"version":4'), "version 4"),
        (STORED.replace("0.999", "7"), "not probabilities"),
        (STORED.replace('"bias":0.0', '"bias":1e300'), "out of range"),
        (STORED.replace('"bias":0.0', '"bias":NaN'), "malformed"),
        (STORED.replace("claim_doubt", "from_a_later_eagle"), "signal"),
        (FIRST.replace("0.999", "7"), "not probabilities"),
        (FIRST.replace('"bias":0.0', '"bias":1e300'), "out of range"),
        (FIRST.replace('"bias":0.0', '"bias":NaN'), "malformed"),
        (FIRST.replace("first_doubt", "from_a_later_eagle"), "signal"),
    ],
    ids=range(11),
)
def test_a_damaged_profile_is_named_and_gives_no_number(content, cause):
    path = install_profile(profile_by_kind())
    path.write_text(content)
    meter = find_meter(SETUP, None)
    assert (meter.profile, meter.no_profile_reason.reason_code) == (None, "profile_unreadable")
    assert cause in meter.no_profile_reason.reason
    assert str(path) in meter.no_profile_reason.reason
