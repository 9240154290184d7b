import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from eagle_tui.confidence import wording
from eagle_tui.confidence.eagle import best_ranking_k, default_layer_count, eagle_score
from eagle_tui.confidence.result import Confidence, EagleScore, unavailable
from eagle_tui.messages import CANCELLED, SelfRating

LOGITS = arrays(np.float64, (6, 10), elements=st.floats(-1e4, 1e4))


def rated(score, maximum=9):
    return Confidence("uncalibrated", eagle=EagleScore(score, maximum, "criteria", (), ()))


def test_logits_are_averaged_before_the_softmax():
    logits = np.zeros((3, 10))
    logits[0, 0] = 100  # not among the last two layers
    logits[1, 9] = 2 * math.log(11)  # the mean gives 9 a weight of 11, and the rest 1 each
    result = eagle_score(logits, k=2, maximum=9, prompt="p")
    assert result.distribution == pytest.approx([1 / 20] * 9 + [11 / 20])
    assert result.score == pytest.approx((36 + 9 * 11) / 20)
    assert result.layers == (1, 2)


@pytest.mark.parametrize(("maximum", "expected"), [(4, 2.0), (1, 0.5)])
def test_a_narrow_range_ignores_higher_digits(maximum, expected):
    logits = np.zeros((2, 10))
    logits[:, maximum + 1 :] = 50
    assert eagle_score(logits, 2, maximum, "p").score == pytest.approx(expected)


@given(LOGITS, st.integers(1, 6), st.sampled_from([9, 4, 1]), st.floats(-100, 100))
def test_the_score_is_in_range_and_blind_to_a_shift(logits, k, maximum, shift):
    result = eagle_score(logits, k, maximum, "p")
    assert 0 <= result.score <= maximum
    assert len(result.distribution) == maximum + 1
    assert sum(result.distribution) == pytest.approx(1)
    assert eagle_score(logits + shift, k, maximum, "p").score == pytest.approx(
        result.score, abs=1e-6
    )


@pytest.mark.parametrize("k", [0, -1, 7])
def test_an_impossible_k_is_refused(k):
    with pytest.raises(ValueError, match="do not fit"):
        eagle_score(np.zeros((6, 10)), k, 9, "p")


def test_the_default_is_the_last_quarter():
    assert [default_layer_count(n) for n in (1, 24, 30, 36)] == [1, 6, 8, 9]


def test_a_self_rating_cannot_pass_for_a_probability():
    assert wording.headline(rated(6.31)) == "not calibrated · self-rating 6.3 / 9"
    assert wording.headline(rated(1, 1)) == "not calibrated · self-rating 1.0 / 1"
    assert (
        wording.describe(unavailable(CANCELLED))
        == "no score\nStopped before the answer was scored."
    )


@pytest.mark.parametrize(("knowing", "k"), [(15, 1), (14, 2), (12, 4)])
def test_k_is_the_best_ranking_one_in_the_last_quarter(knowing, k):
    """Of 16 layers, one knows a little. The twelfth knows all, but lies too early."""
    random = np.random.default_rng(0)
    correct, logits = random.random(400) < 0.5, random.normal(size=(400, 16, 10))
    logits[:, knowing, 9] += 3 * correct
    logits[:, 11, 9] += 100 * correct
    ratings = [SelfRating("terse", 9, each, np.zeros(1), np.zeros(1)) for each in logits]
    assert best_ranking_k(ratings, correct) == k
