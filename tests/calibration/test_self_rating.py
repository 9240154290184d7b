from dataclasses import replace

import numpy as np
import pytest

from eagle_tui.calibration.making import make_profile
from eagle_tui.calibration.verdict import verdict
from eagle_tui.confidence.explanation import explain
from eagle_tui.confidence.meter import Meter
from eagle_tui.confidence.metrics import auroc, ece
from eagle_tui.confidence.profiles.files import decode_profile
from eagle_tui.confidence.profiles.protocol import encode_profile
from eagle_tui.messages import CANCELLED, RATING_PENDING, RATING_SKIPPED
from tests.support.profiles import SETUP, asked, unchecked


def knowing(count, seed):
    """The last layer leans towards 9 for a right answer. The others are noise."""
    random, questions = np.random.default_rng(seed), asked(count, seed)
    for each in questions:
        last_layer = each.answers[0].rating.layer_logits[-1]
        last_layer[:] = 0
        last_layer[9] = 3 + 1.5 * each.correct[0] + random.normal()
    return questions


def judged(profile, question, **changes):
    answer = replace(question.answers[0], **changes)
    return Meter(profile).judge(question.question.messages, [answer])[0][0]


def probabilities(profile, questions):
    return [judged(profile, each).confidence.probability for each in questions]


@pytest.fixture(scope="module")
def fitted():
    return make_profile("test", SETUP, knowing(400, 0), [], unchecked())


@pytest.fixture(scope="module")
def plain(fitted):
    return replace(fitted, self_rated_facts=None)


def test_a_rating_that_knows_makes_the_meter_rank_better_and_stay_true(fitted, plain):
    unseen = knowing(600, 1)
    rows = zip(*(probabilities(each, unseen) for each in (fitted, plain)), unseen, strict=True)
    rated = [(*pair, each.correct[0]) for *pair, each in rows if None not in pair]
    with_it, without, correct = map(np.array, zip(*rated, strict=True))
    assert len(correct) > 550
    assert auroc(with_it, correct) > auroc(without, correct) + 0.05
    assert ece(with_it, correct) < 0.08
    assert fitted.self_rated_facts.k == 1


@pytest.mark.parametrize("questions", [asked(400), knowing(150, 0)], ids=["noise", "too few"])
def test_a_rating_must_earn_its_place(questions):
    assert make_profile("test", SETUP, questions, [], unchecked()).self_rated_facts is None


def test_the_rating_that_is_shown_has_the_k_of_the_one_that_is_weighed():
    questions = knowing(400, 0)
    for each in questions:  # two layers in the last quarter, of which the first is noise
        rating = each.answers[0].rating
        deeper = replace(rating, layer_logits=np.tile(rating.layer_logits, (2, 1)))
        each.answers[0] = replace(each.answers[0], rating=deeper)
    profile = make_profile("test", SETUP, questions, [], unchecked(), k=2)
    assert profile.k == profile.self_rated_facts.k == 1
    assert judged(profile, questions[0]).confidence.eagle.layers == (7,)


def test_no_number_is_shown_that_the_rating_would_then_change(fitted, plain):
    (question,) = knowing(1, 2)
    assert judged(fitted, question, rating=RATING_PENDING).confidence.probability is None
    assert judged(plain, question, rating=RATING_PENDING).confidence.probability


def test_without_the_fitted_rating_the_tokens_alone_decide(fitted, plain):
    (question,) = knowing(1, 2)
    own = question.answers[0].rating
    (expected,) = probabilities(plain, [question])
    assert probabilities(fitted, [question]) != [expected]
    others = replace(own, prompt="criteria"), replace(own, maximum=4), RATING_SKIPPED, CANCELLED
    for rating in others:
        assert judged(fitted, question, rating=rating).confidence.probability == expected


def test_rerolls_are_rated_as_they_were_fitted(fitted, plain):
    questions = knowing(2, 3)
    answers = [each.answers[0] for each in questions]
    with_it, without = (
        Meter(each).judge(questions[0].question.messages, answers) for each in (fitted, plain)
    )
    assert with_it[1] == without[1]
    verdicts = [[replace(c.confidence, eagle=None) for c in each[0]] for each in (with_it, without)]
    assert verdicts[0] == verdicts[1]


def test_the_inspector_the_verdict_and_the_file_show_it(fitted):
    (question,) = knowing(1, 2)
    why = explain(question.question.messages, judged(fitted, question), fitted)
    assert why.shifts["eagle"]
    assert why.check == fitted.self_rated_facts.checked.check
    assert "facts, with the self-rating" in verdict(fitted)
    assert decode_profile(encode_profile(fitted)) == fitted
