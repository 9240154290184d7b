from dataclasses import replace

import numpy as np

from eagle_tui.calibration.facts import fit_single_facts
from eagle_tui.questions.labelling import Label
from tests.support.profiles import asked


def from_tables(count, strength):
    return [
        replace(each, labels=(Label(0, 4, f"attribute {number % 6}", bool(each.correct[0])),))
        for number, each in enumerate(asked(count, strength=strength))
    ]


def test_facts_whose_tokens_tell_right_from_wrong_pass():
    checked = fit_single_facts(from_tables(500, 2.0))
    assert (checked.failure, checked.check.answers) == (None, 500)
    assert checked.check.auroc.low > 0.7
    assert np.sum([weight.weight for weight in checked.predictor.weights]) < 0


def test_others_do_not():
    assert fit_single_facts(from_tables(500, 0.0)).failure == "it did not tell right from wrong"


def test_too_few_give_nothing():
    assert fit_single_facts(from_tables(20, 2.0)) is None
    assert fit_single_facts(asked(100)) is None
