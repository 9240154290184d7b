"""What is true only of a profile of version 1."""

from dataclasses import replace

import pytest

from eagle_tui.confidence.bands import BandRecord
from eagle_tui.confidence.linear import Linear
from eagle_tui.confidence.meter import Meter, find_meter
from eagle_tui.confidence.profiles.files import install_profile
from eagle_tui.confidence.profiles.version_1 import Input
from eagle_tui.confidence.wording import describe
from eagle_tui.messages import CANCELLED, RATING_PENDING, from_user
from tests.support.profiles import SETUP, candidate, first_profile


def read(*candidates, **changes):
    judged, winner = Meter(first_profile(**changes)).judge(
        [from_user("What is the capital of Peru?")], candidates
    )
    return [each.confidence for each in judged], winner


THIN = replace(first_profile().check, bands=(BandRecord(19, 9),) * 5)


@pytest.mark.parametrize(
    ("answer", "changes", "status", "code"),
    [
        (candidate("```\n" + "x = 1\n" * 30 + "```"), {}, "uncalibrated", "not_covered"),
        (candidate(given=True), {}, "uncalibrated", "foreign_answer"),
        (candidate(), {"check": THIN}, "uncalibrated", "unsupported_band"),
        (candidate(), {"scope": Linear((1.0,), 0)}, "uncalibrated", "profile_unreadable"),
        (candidate(), {"informative": False}, "uninformative", "uninformative"),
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
    [judged], _ = Meter(first_profile(word_problems=checked)).judge(
        [from_user(question)], [candidate(answer)]
    )
    assert judged.confidence.reason_code == code
    assert (judged.confidence.probability is None) == (code is not None)


@pytest.mark.parametrize("why", [RATING_PENDING, CANCELLED])
def test_a_profile_that_weighs_the_scoring_turn_waits_for_it(why):
    weighs_eagle = replace(first_profile().predictor, inputs=(Input("eagle", 0, 1),))
    [waiting], _ = read(candidate(rating=why), predictor=weighs_eagle)
    assert (waiting.probability, waiting.reason_code) == (None, why.code)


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
    install_profile(first_profile())
    assert find_meter(SETUP, None).profile == first_profile()
    meter = find_meter(replace(SETUP, **change), None)
    assert (meter.profile, meter.no_profile_reason.reason_code) == (None, code)
