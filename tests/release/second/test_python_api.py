"""A program written against the names that the second release added to `eagle_tui.api`."""

from dataclasses import astuple, fields

from eagle_tui import api
from eagle_tui.api import Confidence, Fact, Model
from tests.release.second import shapes
from tests.release.second.stored import furnish
from tests.release.stored import MODEL


def test_new_fields_come_after_the_old():
    assert "Fact" in api.__all__
    assert [field.name for field in fields(Fact)][:6] == list(shapes.FACT)
    assert [field.name for field in fields(Confidence)][7:10] == ["kind", "facts", "rough_guide"]
    assert astuple(Fact(0, 4, "Kyiv"))[:6] == (0, 4, "Kyiv", None, False, None)
    assert astuple(Confidence("unavailable"))[7:10] == (None, (), None)


def test_a_wrong_sum_is_a_doubtful_fact_with_its_correction(home, smollm):
    furnish(home, weights=smollm())
    answer = "17 * 23 = 401"
    with Model(MODEL, window=512, offline=True) as model:
        (fact,) = model.score("What is 17 * 23?", answer).facts
    assert isinstance(fact, Fact)
    assert (answer[fact.start : fact.end], fact.text) == ("401", "401")
    assert (fact.doubtful, fact.correction) == (True, "391")
