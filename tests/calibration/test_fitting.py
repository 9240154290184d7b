import json
from dataclasses import replace

import numpy as np
import pytest

from eagle_tui.calibration import fitting
from eagle_tui.calibration.checking import NoProfileError, make_profile
from eagle_tui.calibration.verdict import verdict
from eagle_tui.confidence.metrics import auroc, ece
from eagle_tui.confidence.predictor import sigmoid
from eagle_tui.confidence.profile import decode_profile, encode_profile
from tests.support.profiles import SETUP, asked, uncovered


def fit(singles, groups=()):
    return make_profile("test", SETUP, 9, singles, groups, uncovered())


def log_odds(profile, question):
    return np.array([profile.predictor.log_odds(e.evidence) for e in question.examples])


@pytest.fixture(scope="module")
def fitted():
    return fit(asked(800), asked(150, seed=1, samples=5, temperature=1.0))


def test_the_probabilities_are_true_of_unseen_answers_and_the_check_said_so(fitted):
    unseen = asked(3000, seed=2)
    probabilities = sigmoid(np.concatenate([log_odds(fitted, each) for each in unseen]))
    correct = np.array([each.examples[0].correct for each in unseen])
    assert ece(probabilities, correct) < 0.04
    assert fitted.check.auroc.low < auroc(probabilities, correct) < fitted.check.auroc.high
    assert fitted.check.auroc.low > 0.8


def test_signals_that_tell_something_are_kept_and_noise_only_by_rare_chance():
    noise_kept = 0
    for seed in range(12):
        examples = [each.examples[0] for each in asked(400, seed)]
        kept = set(fitting.fit_predictor(examples, 9).names)
        assert {"answer", "first_doubt"} <= kept
        noise_kept += len(kept & {"eagle", "digits", "question", "score"})
    assert noise_kept <= 6  # of 48


def test_the_winner_of_five_is_as_often_right_as_it_claims(fitted):
    claimed, right = [], []
    for group in asked(800, seed=3, samples=5):
        shares, winner = fitted.rerolls.probabilities(log_odds(fitted, group), group.word_overlaps)
        claimed.append(shares[winner])
        right.append(group.examples[winner].correct)
    assert np.mean(right) > 0.75
    assert np.mean(claimed) == pytest.approx(np.mean(right), abs=0.04)


def test_the_scope_tells_fitted_questions_from_others(fitted):
    assert all(fitted.scope(e.examples[0].evidence.probed["question"]) > 0 for e in asked(50, 4))
    assert all(fitted.scope(states) < 0 for states in uncovered(200))


def test_a_profile_survives_its_file_even_with_its_keys_sorted(fitted):
    copy = decode_profile(json.dumps(json.loads(encode_profile(fitted)), sort_keys=True, indent=2))
    assert (copy, copy.id) == (fitted, fitted.id)


def test_a_hot_temperature_is_covered_only_if_the_meter_stayed_true_at_it(fitted):
    assert fitted.temperatures == (0, 1)
    much_worse = asked(60, seed=1, bias=-2, samples=5, temperature=1.0)
    assert fit(asked(200), much_worse).temperatures == (0, 0.3)


@pytest.mark.parametrize(
    ("count", "bias", "covered"), [(99, 0, False), (120, 0, True), (120, -2, False)]
)
def test_word_problems_are_covered_only_if_enough_were_rated_truly(count, bias, covered):
    worked = [
        replace(each, examples=[replace(each.examples[0], word_problem=True)])
        for each in asked(count, seed=1, bias=bias)
    ]
    assert fit(asked(600) + worked).word_problems is covered


def test_noise_is_found_uninformative():
    profile = fit(asked(400, strength=0))
    assert not profile.informative
    assert verdict(profile).startswith("Nothing tells")


def test_a_probe_does_not_report_what_it_has_memorised():
    random = np.random.default_rng(0)
    labels = random.random(200) < 0.5
    inputs = random.normal(size=(200, 1000))
    probe, left_out = fitting._fit_probe(inputs, labels)
    assert auroc(probe(inputs), labels) > 0.95
    assert 0.38 < auroc(left_out, labels) < 0.62


def test_a_band_without_support_is_never_shown():
    profile = fit(asked(300, strength=1.2, bias=-1.5))
    assert profile.shown(0.99) < 0.65
    assert "very likely: never shown" in verdict(profile)
    assert "very unlikely: wrong" in verdict(profile)


@pytest.mark.parametrize(
    ("singles", "cause"),
    [
        (asked(200, bias=6), "nearly all answers were right"),
        (asked(200, bias=-6), "nearly all answers were wrong"),
        ([replace(each, examples=[]) for each in asked(200)], "only 0 of the 200"),
        (asked(40) * 5, "only 40 of the 200"),
        (asked(100, seed=5, strength=0.7), "too few to say"),
    ],
)
def test_answers_that_support_no_profile_say_why(singles, cause):
    with pytest.raises(NoProfileError, match=cause):
        fit(singles)
