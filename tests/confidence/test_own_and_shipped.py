"""A user's own profile comes first, and the shipped one rates what it does not cover."""

from dataclasses import replace

import pytest

from eagle_tui.confidence.meter import find_meter
from eagle_tui.confidence.profiles.files import install_profile, setup_name
from eagle_tui.confidence.profiles.protocol import encode_profile
from eagle_tui.messages import RATING_PENDING, Attachment, from_user
from tests.support.profiles import SETUP, first_profile, of_kind, profile_by_kind

SHIPPED = profile_by_kind()
FACTS_ONLY = replace(SHIPPED, kinds={"facts": SHIPPED.kinds["facts"]})
FAILED = replace(SHIPPED.kinds["documents"], failure="its frequencies were not true")
ON_A_FILE = from_user(Attachment("a.txt", "It is Lima."), "Where?")


@pytest.fixture
def meter_with(tmp_path, monkeypatch):
    folder = tmp_path / "shipped"
    folder.mkdir()
    (folder / f"test.{setup_name(SHIPPED.setup)}.json").write_text(encode_profile(SHIPPED))
    monkeypatch.setattr("eagle_tui.confidence.profiles.files._SHIPPED", folder)

    def install(own):
        install_profile(own)
        return find_meter(SETUP, None)

    return install


def verdict(meter, question, *answers):
    candidates, winner = meter.judge([question], answers)
    return candidates[winner].confidence


@pytest.mark.parametrize("own", [first_profile(), FACTS_ONLY], ids=["version 1", "quick"])
def test_the_profile_that_covers_the_answer_is_used(meter_with, own):
    meter = meter_with(own)
    assert verdict(meter, from_user("Where?"), of_kind("facts")).profile == own.id
    on_a_file = verdict(meter, ON_A_FILE, of_kind("documents"))
    assert (on_a_file.profile, meter.profile_of(on_a_file)) == (SHIPPED.id, SHIPPED)
    assert (meter.rates_given, meter.looks_back) == (True, True)


def test_a_first_profile_that_found_nothing_hides_nothing(meter_with):
    meter = meter_with(first_profile(informative=False))
    assert verdict(meter, from_user("Where?"), of_kind("facts")).profile == SHIPPED.id


def test_a_kind_that_failed_the_users_own_check_gets_no_number(meter_with):
    meter = meter_with(replace(SHIPPED, kinds=SHIPPED.kinds | {"documents": FAILED}))
    assert verdict(meter, ON_A_FILE, of_kind("documents")).probability is None


def test_no_number_is_shown_that_the_users_own_would_then_replace(meter_with):
    first = first_profile()
    inputs = (replace(first.predictor.inputs[0], name="eagle"),)
    meter = meter_with(replace(first, predictor=replace(first.predictor, inputs=inputs)))
    waiting = of_kind("facts", rating=RATING_PENDING)
    assert verdict(meter, from_user("Where?"), waiting).probability is None
