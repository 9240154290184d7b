from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import special, stats
from sklearn import calibration
from sklearn import metrics as sklearn_metrics

from eagle_tui.confidence import metrics
from eagle_tui.engine.worker.measuring import measure_token

# Eighths make ties, and reach both ends of the range and a bin's edge.
SCORES = st.integers(0, 8).map(lambda n: n / 8) | st.integers(1, 996).map(lambda n: n / 997)


@given(st.lists(st.tuples(SCORES, st.booleans()), min_size=2, max_size=60))
def test_the_metrics_equal_scikit_learns(pairs):
    scores, correct = (np.array(column) for column in zip(*pairs, strict=True))
    assume(correct.any() and not correct.all())
    assert metrics.auroc(scores, correct) == pytest.approx(
        sklearn_metrics.roc_auc_score(correct, scores)
    )
    assert metrics.brier(scores, correct) == pytest.approx(
        sklearn_metrics.brier_score_loss(correct, scores)
    )
    accuracy, confidence = calibration.calibration_curve(correct, scores, n_bins=10)
    _, sizes = np.unique(np.maximum(np.ceil(scores * 10), 1), return_counts=True)
    expected = np.average(np.abs(accuracy - confidence), weights=sizes)
    assert metrics.ece(scores, correct) == pytest.approx(expected)


def test_an_interval_has_the_width_that_theory_gives():
    correct = np.arange(400) < 100
    result = metrics.estimate(metrics.brier, np.zeros(400), correct)
    assert result.value == 0.25
    margin = 1.96 * (0.25 * 0.75 / 400) ** 0.5
    assert (result.low, result.high) == pytest.approx((0.25 - margin, 0.25 + margin), abs=0.006)


def test_an_undefined_metric_is_none():
    assert metrics.estimate(metrics.auroc, np.ones(3), np.ones(3, bool)) is None
    assert metrics.estimate(metrics.ece, np.ones(0), np.ones(0, bool)) is None


@given(st.lists(st.floats(-80, 80, width=32) | st.just(-np.inf), max_size=30))
def test_a_tokens_figures_equal_scipys(others):
    logits = np.array([1.5, *others], np.float32)
    logprobs = special.log_softmax(logits.astype(np.float64))
    expected = logprobs[0], stats.entropy(np.exp(logprobs))
    token = measure_token(logits, 0, 1, SimpleNamespace(piece=lambda _token: b""))
    assert (token.logprob, token.entropy) == pytest.approx(expected, abs=1e-4)
