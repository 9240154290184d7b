from dataclasses import replace

import numpy as np
import pytest

from eagle_tui.calibration.making import make_profile
from eagle_tui.calibration.quick_fit import make_quick_profile
from eagle_tui.calibration.verdict import verdict
from eagle_tui.confidence.meter import Meter
from eagle_tui.confidence.metrics import auroc, ece
from eagle_tui.confidence.profiles.files import decode_profile
from eagle_tui.confidence.profiles.protocol import encode_profile
from tests.support.profiles import SETUP, after_thinking, asked, observation, unchecked


def thought(count, seed, **options):
    """The doubt lies in the thinking, and the answer copies its conclusion."""

    def copied(answer):
        sure = replace(answer, tokens=observation(answer.answer, 0.001).tokens)
        return after_thinking(sure, answer.answer, answer.tokens[0].entropy)

    return [
        replace(each, answers=list(map(copied, each.answers)))
        for each in asked(count, seed, **options)
    ]


def shown(profile, questions):
    judged = [Meter(profile).judge(each.question.messages, each.answers) for each in questions]
    rows = [
        (probability, each.correct[winner])
        for (candidates, winner), each in zip(judged, questions, strict=True)
        if (probability := candidates[winner].confidence.probability) is not None
    ]
    return tuple(map(np.array, zip(*rows, strict=True)))


@pytest.fixture(scope="module")
def fitted():
    singles = asked(400, bias=-1) + thought(400, 1, bias=1)
    rerolled = thought(80, 2, bias=1, samples=5, temperature=1.0)
    return make_profile("test", SETUP, singles, rerolled, unchecked())


def test_one_profile_is_true_both_with_thinking_and_without(fitted):
    for unseen in (asked(800, 5, bias=-1), thought(800, 6, bias=1)):
        claimed, correct = shown(fitted, unseen)
        assert len(correct) > 750
        assert ece(claimed, correct) < 0.07
        assert auroc(claimed, correct) > 0.7


def test_the_verdict_and_the_file_keep_the_two_apart(fitted):
    assert "It is checked on facts, facts after thinking." in verdict(fitted)
    assert "Rerolls are checked on facts after thinking." in verdict(fitted)
    assert fitted.rerolls_for("facts", 1.0) is None
    assert decode_profile(encode_profile(fitted)) == fitted


def test_a_quick_profile_is_for_the_way_in_which_the_model_mostly_answers():
    profile = make_quick_profile("test", SETUP, thought(120, 1) + asked(20, 2))
    assert profile.passed("facts", thought=True).check.answers == 120
    assert not profile.passed("facts")
