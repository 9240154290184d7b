"""What holds under any profile, and how one of version 1 is applied."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eagle_tui.confidence.bands import BandRecord
from eagle_tui.confidence.linear import Linear
from eagle_tui.confidence.meter import Meter, find_meter
from eagle_tui.confidence.profiles.files import install_profile
from eagle_tui.confidence.profiles.protocol import encode_profile
from eagle_tui.confidence.profiles.version_1 import Input
from eagle_tui.confidence.wording import describe
from eagle_tui.messages import CANCELLED, NO_ANSWER, RATING_PENDING, SCORING_OFF, from_user
from tests.support.profiles import SETUP, candidate, profile


def read(*candidates, **changes):
    judged, winner = Meter(profile(**changes)).judge(
        [from_user("What is the capital of Peru?")], candidates
    )
    return [each.confidence for each in judged], winner


def hot(answer, doubt):
    return candidate(answer, doubt, temperature=1.0)


def test_a_calibrated_answer_gets_a_bar_a_word_and_a_frequency():
    [confidence], _ = read(candidate("The capital of Peru is Lima.", doubt=0.38))
    assert (confidence.status, confidence.profile) == ("calibrated", profile().id)
    assert confidence.probability == pytest.approx(1 / 1.4)
    assert describe(confidence) == "███████░░░ likely · about 7 in 10"


def test_the_profile_chooses_k_and_the_users_own_changes_only_the_eagle_score():
    [[fitted], [own]] = (
        Meter(profile(), k).judge([from_user("Q")], [candidate()])[0] for k in (None, 3)
    )
    assert (fitted.confidence.eagle.layers, own.confidence.eagle.layers) == ((2, 3), (1, 2, 3))
    assert fitted.confidence.probability == own.confidence.probability


THIN = replace(profile().check, bands=(BandRecord(19, 9),) * 5)


@pytest.mark.parametrize(
    ("answer", "changes", "status", "code"),
    [
        (candidate(question=-1), {}, "uncalibrated", "not_covered"),
        (candidate("```\n" + "x = 1\n" * 30 + "```"), {}, "uncalibrated", "not_covered"),
        (candidate("Take 400 mg."), {}, "uncalibrated", "not_covered"),
        (candidate(finish="length"), {}, "uncalibrated", "cut_off"),
        (candidate(finish="length", looped=True), {}, "uncalibrated", "repeating"),
        (candidate(looped=True, rating=SCORING_OFF), {}, "unavailable", "repeating"),
        (candidate(rating=SCORING_OFF), {}, "unavailable", "scoring_off"),
        (candidate(given=True), {}, "uncalibrated", "foreign_answer"),
        (candidate(temperature=1.5), {}, "uncalibrated", "temperature_changed"),
        (candidate(thinking="Hmm."), {}, "uncalibrated", "thinking_changed"),
        (candidate(), {"check": THIN}, "uncalibrated", "unsupported_band"),
        (candidate(), {"scope": Linear((1.0,), 0)}, "uncalibrated", "profile_unreadable"),
        (candidate(), {"informative": False}, "uninformative", "uninformative"),
        (candidate("I don't know."), {}, "unavailable", "declined"),
        (candidate(finish="cancelled", rating=CANCELLED), {}, "unavailable", "cancelled"),
    ],
)
def test_an_answer_that_the_profile_cannot_vouch_for_says_why(answer, changes, status, code):
    [confidence], _ = read(answer, **changes)
    assert (confidence.status, confidence.reason_code) == (status, code)
    assert (confidence.probability, confidence.profile) == (None, None)
    assert confidence.reason in describe(confidence)
    assert " in 10" not in describe(confidence)


STORY = (
    "A baker sells 12 rolls in the morning and twice as many in the afternoon. "
    "How many rolls does she sell in the whole day?"
)


@pytest.mark.parametrize(
    ("question", "answer", "checked", "code"),
    [
        (STORY, "She sells 12 + 24 = 36 rolls.", False, "word_problem"),
        (STORY, "They bring 36*2=$72.", False, "word_problem"),
        (STORY, "She sells 12 + 24 = 36 rolls.", True, None),
        ("What is 12 + 24?", "12 + 24 = 36", False, None),
        ("Which city, " + "of all these, " * 9 + "is Peru's capital?", "Lima", False, None),
    ],
)
def test_a_worked_word_problem_needs_a_profile_checked_on_them(question, answer, checked, code):
    [judged], _ = Meter(profile(word_problems=checked)).judge(
        [from_user(question)], [candidate(answer)]
    )
    assert judged.confidence.reason_code == code
    assert (judged.confidence.probability is None) == (code is not None)


@pytest.mark.parametrize("why", [RATING_PENDING, CANCELLED])
def test_only_a_profile_that_weighs_the_scoring_turn_waits_for_it(why):
    [early], [late] = (read(candidate(doubt=0.38, **rating))[0] for rating in ({"rating": why}, {}))
    assert (early.probability, early.eagle) == (late.probability, None)
    weighs_eagle = replace(profile().predictor, inputs=(Input("eagle", 0, 1),))
    [waiting], _ = read(candidate(rating=why), predictor=weighs_eagle)
    assert (waiting.probability, waiting.reason_code) == (None, why.code)


def test_without_a_profile_the_highest_self_rating_wins_and_an_unscored_answer_loses():
    low, high, unscored = candidate(), candidate(), candidate(rating=NO_ANSWER)
    high.rating.layer_logits[:, 9] = 5
    assert Meter().judge([from_user("Q")], [unscored, low, low])[1] == 1
    assert Meter().judge([from_user("Q")], [low, high, unscored])[1] == 1


def test_on_a_long_answer_the_meter_says_what_it_covers():
    [confidence], _ = read(candidate("Lima " + "and so on " * 30))
    assert confidence.status == "calibrated"
    assert "covers the main answer" in describe(confidence)


@pytest.mark.parametrize("meter", [Meter(), Meter(profile())], ids=["without", "with a profile"])
def test_declining_does_not_win_by_being_sure_of_itself(meter):
    sure = hot("I'm sorry, but I don't know.", 0.001)
    sure.rating.layer_logits[:, 9] = 20
    assert meter.judge([from_user("Q")], [sure, hot("Cusco", 9)])[1] == 1


def test_agreement_can_outweigh_a_lone_sure_answer():
    assert read(hot("Cusco", 0.5), hot("Lima", 0.6), hot("It is Lima.", 0.7))[1] == 1


def test_the_winner_pays_for_having_been_picked():
    rivals = hot("Lima", 0.2), hot("Cusco", 3)
    unshifted = replace(profile().rerolls, winner_shift=0)
    assert read(*rivals)[0][0].probability < read(*rivals, rerolls=unshifted)[0][0].probability


@pytest.mark.parametrize(
    ("rivals", "changes", "code"),
    [
        ([hot("Cusco", 3), hot("Lima", 0.2)], {"rerolls": None}, "rerolls_not_measured"),
        ([candidate("Cusco", 3), candidate("Lima", 0.2)], {}, "temperature_changed"),
    ],
)
def test_rerolls_unlike_the_measured_ones_are_ranked_without_a_frequency(rivals, changes, code):
    confidences, winner = read(*rivals, **changes)
    assert (winner, {confidence.reason_code for confidence in confidences}) == (1, {code})


@given(
    st.lists(
        st.tuples(st.sampled_from(["Lima", "Cusco", "No idea."]), st.floats(0, 30)),
        min_size=1,
        max_size=6,
    )
)
def test_the_winner_has_the_highest_probability_and_a_second_reading_changes_nothing(answers):
    meter = Meter(profile())
    once, winner = meter.judge([from_user("Q")], [hot(*answer) for answer in answers])
    probabilities = [each.confidence.probability or 0 for each in once]
    assert probabilities[winner] == max(probabilities)
    twice, again = meter.judge([from_user("Q")], once)
    assert ([c.confidence for c in twice], again) == ([c.confidence for c in once], winner)


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"system": "Be a pirate."}, "system_changed"),
        ({"chat_template": "other"}, "chat_template_changed"),
        ({"score_prompt": "other"}, "score_prompt_changed"),
        ({"weights": "other"}, "no_profile"),
    ],
)
def test_a_profile_is_never_voided_silently(change, code):
    install_profile(profile())
    assert find_meter(SETUP, None).profile == profile()
    meter = find_meter(replace(SETUP, **change), None)
    assert (meter.profile, meter.no_profile_reason.reason_code) == (None, code)


def test_a_profile_from_elsewhere_cannot_choose_its_path(home):
    path = install_profile(profile(setup=replace(SETUP, weights="../../x"), model="../y"))
    assert path.parent == home / "profiles"


def edited(**changes):
    return json.dumps(json.loads(encode_profile(profile())) | changes)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "truncated"),
        ("[]", "Expected `object`"),
        (edited(version=3), "version 3"),
        (edited(bounds=[0, 7]), "not probabilities"),
        (edited(scope={"weights": [1e300], "bias": 0}), "out of range"),
        (edited(scope={"weights": [float("nan")], "bias": 0}), "malformed"),
        (edited().replace("first_doubt", "from_a_later_eagle"), "signal"),
    ],
    ids=range(7),
)
def test_a_damaged_profile_is_named_and_gives_no_number(content, cause):
    path = install_profile(profile())
    path.write_text(content)
    meter = find_meter(SETUP, None)
    assert (meter.profile, meter.no_profile_reason.reason_code) == (None, "profile_unreadable")
    assert cause in meter.no_profile_reason.reason
    assert str(path) in meter.no_profile_reason.reason
