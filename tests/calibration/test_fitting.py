import json
from dataclasses import replace

import numpy as np
import pytest

from eagle_tui.calibration.examples import NoProfileError
from eagle_tui.calibration.fitting import Example, fit_predictors
from eagle_tui.calibration.making import make_profile
from eagle_tui.calibration.verdict import verdict
from eagle_tui.confidence.meter import Meter
from eagle_tui.confidence.metrics import auroc, ece
from eagle_tui.confidence.profiles.files import decode_profile
from eagle_tui.confidence.profiles.protocol import encode_profile
from eagle_tui.confidence.signals.answers import SHARED_SIGNALS
from tests.support.profiles import SETUP, asked, unchecked


def fit(singles, groups=()):
    return make_profile("test", SETUP, singles, groups, unchecked())


def shown(profile, questions):
    """The winners' probabilities, and whether they were right."""
    judged = [Meter(profile).judge(each.question.messages, each.answers) for each in questions]
    pairs = [
        (candidates[winner].confidence.probability, each.correct[winner])
        for (candidates, winner), each in zip(judged, questions, strict=True)
        if candidates[winner].confidence.probability is not None
    ]
    return np.array([pair[0] for pair in pairs]), np.array([pair[1] for pair in pairs])


@pytest.fixture(scope="module")
def fitted():
    singles = asked(600) + asked(200, 1, bias=-1.5, kind="commands")
    singles += asked(150, 2, strength=0, kind="choices") + asked(30, 3, kind="sums")
    return fit(singles, asked(150, seed=4, samples=5, temperature=1.0))


@pytest.mark.parametrize(("kind", "bias"), [("facts", 0), ("commands", -1.5)])
def test_each_kinds_probabilities_are_true_of_unseen_answers(fitted, kind, bias):
    probabilities, correct = shown(fitted, asked(1500, seed=5, bias=bias, kind=kind))
    assert len(correct) > 1400
    assert ece(probabilities, correct) < 0.06
    ranking = fitted.kinds[kind].check.auroc
    assert 0.7 < ranking.low < auroc(probabilities, correct) < ranking.high


@pytest.mark.parametrize("kind", ["choices", "sums", "other"])
def test_a_kind_that_has_not_passed_gets_no_frequency(fitted, kind):
    assert len(shown(fitted, asked(200, seed=6, kind=kind))[0]) <= 2


@pytest.mark.parametrize(("strength", "bias", "passes"), [(1.5, 0, False), (8, -9, True)])
def test_premises_pass_only_if_the_wrong_answers_are_rated_low(strength, bias, passes):
    answers = {"strength": strength, "bias": bias}
    profile = fit(asked(400, **answers) + asked(400, 1, kind="premises", **answers))
    assert profile.passed("facts")
    failure = None if passes else "false premises were rated too high"
    assert profile.kinds["premises"].failure == failure


def test_the_verdict_gives_each_kinds_record(fitted):
    lines = {line[:34].strip(): line[34:] for line in verdict(fitted).splitlines()}
    assert "did not tell right from wrong" in lines["multiple choice"]
    assert "it takes 50 answers" in lines["sums and word problems"]
    assert "not checked" in lines["answers from a document"]
    assert f"{fitted.kinds['facts'].check.auroc.value:.3f}" in lines["facts"]


@pytest.mark.parametrize(("under_every_prompt", "kept"), [(True, True), (False, False)])
def test_a_signal_is_kept_only_if_it_gains_under_unseen_system_prompts(under_every_prompt, kept):
    random, examples = np.random.default_rng(0), []
    for number in range(500):
        signal, system = random.normal(), number % 5
        sign = 1 if under_every_prompt else (1, 1, 1, -1, -1)[system]
        signals = dict.fromkeys(SHARED_SIGNALS, 0.0) | {"choice_doubt": signal, "choice_entropy": 0}
        examples.append(
            Example("choices", str(system), signals, sign * signal + random.normal() > 0)
        )
    used = [weight.signal for weight in fit_predictors(examples)["choices"].weights]
    assert ("choice_doubt" in used) is kept


def test_the_winner_of_five_is_as_often_right_as_it_claims(fitted):
    claimed, right = shown(fitted, asked(600, seed=7, samples=5, temperature=1.0))
    assert (len(right) > 550, right.mean() > 0.7) == (True, True)
    assert claimed.mean() == pytest.approx(right.mean(), abs=0.05)


def test_a_profile_survives_its_file_even_with_its_keys_sorted(fitted):
    copy = decode_profile(json.dumps(json.loads(encode_profile(fitted)), sort_keys=True, indent=2))
    assert (copy, copy.id) == (fitted, fitted.id)


def test_a_hot_temperature_is_covered_only_if_the_meter_stayed_true_at_it(fitted):
    assert fitted.temperatures == (0, 1)
    much_worse = asked(60, seed=1, bias=-2, samples=5, temperature=1.0)
    assert fit(asked(200), much_worse).temperatures == (0, 0.3)


def test_noise_is_found_uninformative():
    profile = fit(asked(400, strength=0))
    assert not profile.informative
    assert verdict(profile).startswith("Nothing tells")


def test_a_band_without_support_is_never_shown():
    profile = fit(asked(300, strength=1.2, bias=-1.5))
    assert profile.kinds["facts"].shown(0.99) < 0.65
    assert "very likely: never shown" in verdict(profile)
    assert "very unlikely: wrong" in verdict(profile)


@pytest.mark.parametrize(
    ("singles", "cause"),
    [
        (asked(200, bias=8), "nearly all answers were right"),
        (asked(200, bias=-6), "nearly all answers were wrong"),
        ([replace(each, answers=[]) for each in asked(200)], "only 0 of the 200"),
        (asked(40) * 5, "of the 40 answers"),
        (asked(100, seed=5, strength=0.1), "few to say"),
    ],
    ids=range(5),
)
def test_answers_that_support_no_profile_say_why(singles, cause):
    with pytest.raises(NoProfileError, match=cause):
        fit(singles)
