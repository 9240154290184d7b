from dataclasses import replace

import numpy as np
import pytest

from eagle_tui.calibration.easy_facts import allow_for_easy_facts, gap_for
from eagle_tui.calibration.making import make_profile
from eagle_tui.calibration.quick_fit import make_quick_profile
from eagle_tui.calibration.verdict import short_verdict
from eagle_tui.confidence.explanation import explain
from eagle_tui.confidence.meter import Meter
from eagle_tui.confidence.profiles.by_kind import SelfRatedFacts
from eagle_tui.questions.built_in import built_in_questions, hardest_questions
from tests.support.profiles import SETUP, asked, profile_by_kind, unchecked

FACTS = [each for each in built_in_questions() if each.id.startswith("facts-")]


def posed_as(questions, answers):
    return [
        replace(each, question=replace(each.question, question=question.question))
        for question, each in zip(questions, answers, strict=False)
    ]


def with_right(count, answers):
    return [replace(each, correct=[index < count]) for index, each in enumerate(answers)]


@pytest.mark.parametrize(("right", "gap"), [(20, 1.9), (40, 1.45), (90, 1.0)])
def test_a_weaker_model_has_the_wider_gap(right, gap):
    assert gap_for(with_right(right, posed_as(FACTS, asked(100)))) == pytest.approx(gap)


def test_the_hardest_facts_narrow_it():
    easy = with_right(45, posed_as(FACTS, asked(50)))
    hard = with_right(0, posed_as(hardest_questions(), asked(50, 1)))
    assert gap_for(easy + hard) == pytest.approx(1.0 / 2)


@pytest.mark.parametrize("own", [1, 50, 99, 100])
def test_the_users_own_facts_narrow_it_in_proportion(own):
    easy = with_right(0, posed_as(FACTS, asked(100 - own)))
    assert gap_for(easy + asked(own, 1)) == pytest.approx(1.9 * (100 - own) / 100)


def test_the_record_that_weighs_the_self_rating_is_lowered_too():
    whole = profile_by_kind()
    rated = SelfRatedFacts("terse", 9, 1, 0.3, whole.kinds["facts"])
    easy = with_right(0, posed_as(FACTS, asked(10)))
    lowered = allow_for_easy_facts(replace(whole, self_rated_facts=rated), easy)
    assert lowered.self_rated_facts.checked.predictor.usual == rated.checked.predictor.usual - 1.9


@pytest.mark.parametrize(
    "make",
    [
        lambda singles: make_quick_profile("test", SETUP, singles),
        lambda singles: make_profile("test", SETUP, singles, [], unchecked()),
    ],
    ids=["quick", "full"],
)
def test_a_profile_of_built_in_facts_is_true_of_harder_ones_and_says_so(make):
    profile = make(posed_as(FACTS, asked(400, bias=2)))
    harder = asked(600, 1, bias=2 - profile.lowered_by)
    judged = [Meter(profile).judge(each.question.messages, each.answers)[0][0] for each in harder]
    claimed = [each.confidence.probability for each in judged]
    assert profile.lowered_by >= 0.85
    assert np.mean([each for each in claimed if each is not None]) == pytest.approx(
        np.mean([each.correct[0] for each in harder]), abs=0.06
    )
    assert "will claim less" in short_verdict(profile)
    why = explain(harder[0].question.messages, judged[0], profile)
    assert why.shifts["easy_check"] == -profile.lowered_by
