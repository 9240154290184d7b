"""Records that weigh the model's state, on made-up answers in which the truth is known."""

from dataclasses import replace

import numpy as np
import pytest

from eagle_tui.calibration.making import make_profile
from eagle_tui.confidence.explanation import explain
from eagle_tui.confidence.meter import Meter
from eagle_tui.confidence.metrics import auroc, ece
from eagle_tui.confidence.profiles.files import decode_profile
from eagle_tui.confidence.profiles.protocol import encode_profile
from tests.support.profiles import SETUP, WIDTH, asked, unchecked


def with_states(questions, knows=1.5, fiction=0.0):
    """One number of the state says whether the answer is right, and another whether it invents."""
    random = np.random.default_rng(len(questions))
    for each in questions:
        each.correct[0] &= not fiction
        state = random.normal(size=WIDTH)
        state[:2] += knows * each.correct[0], fiction
        each.answers[0] = replace(each.answers[0], writing_state=state)
    return questions


def judged(profile, questions):
    return [Meter(profile).judge(each.question.messages, each.answers)[0][0] for each in questions]


def chances(profile, questions):
    return np.array([each.confidence.probability for each in judged(profile, questions)], float)


@pytest.fixture(scope="module")
def profile():
    true = with_states(asked(60, 2, bias=9, kind="premises"))
    false = with_states(asked(80, 3, kind="premises"), fiction=6)
    fitted = make_profile("test", SETUP, with_states(asked(500)) + true + false, [], unchecked())
    return decode_profile(encode_profile(fitted))


def test_a_telling_state_ranks_better_and_stays_true(profile):
    fresh = with_states(asked(600, 4))
    plain = [replace(a, answers=[replace(a.answers[0], writing_state=None)]) for a in fresh]
    probed, tokens = chances(profile, fresh), chances(profile, plain)
    rated = ~np.isnan(probed + tokens)
    correct = np.array([each.correct[0] for each in fresh])[rated]
    assert rated.mean() > 0.85
    assert auroc(probed[rated], correct) > auroc(tokens[rated], correct) + 0.05
    assert ece(probed[rated], correct) < 0.08


def test_a_state_that_tells_nothing_is_left_out():
    assert not make_profile("test", SETUP, with_states(asked(300), knows=0), [], unchecked()).probed


def test_a_false_premise_gets_a_low_number_or_none_and_most_true_ones_keep_theirs(profile):
    false = judged(profile, with_states(asked(50, 5, kind="premises"), fiction=6))
    true = chances(profile, with_states(asked(51, 6, bias=9, kind="premises")))
    assert max(each.confidence.probability or 0 for each in false) < 0.2
    assert {e.confidence.kind for e in false if e.confidence.probability is None} <= {"premises"}
    assert np.isnan(true).mean() < 0.5


def test_the_inspector_names_the_state(profile):
    questions = with_states(asked(5, 7))
    pairs = zip(questions, judged(profile, questions), strict=True)
    question, answer = next(pair for pair in pairs if pair[1].confidence.probability)
    assert explain(question.question.messages, answer, profile).shifts["writing"] != 0
