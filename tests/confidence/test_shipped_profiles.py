import pytest

from eagle_tui.confidence.meter import find_meter
from eagle_tui.confidence.profiles.files import setup_of
from eagle_tui.models.catalogue import CATALOGUE
from eagle_tui.models.reference import parse_reference
from eagle_tui.models.store import ModelFile
from eagle_tui.settings.schema import (
    BEST_OF_TEMPERATURE,
    DEFAULT_SYSTEM,
    AnswerSettings,
    EngineSettings,
    ScoreSettings,
)

CALIBRATED = [entry.name for entry in CATALOGUE if entry.is_calibrated]


def default_meter(name, system=DEFAULT_SYSTEM):
    reference = parse_reference(name)
    weights = ModelFile(reference, reference.target).weights
    setup = setup_of(weights, EngineSettings(), system, ScoreSettings().prompt)
    return find_meter(setup, None)


@pytest.mark.parametrize("name", CALIBRATED)
def test_a_shipped_profile_covers_the_default_settings(name):
    """A change of any default that a profile belongs to needs new profiles."""
    profile = default_meter(name).profile
    assert (profile.model, profile.informative) == (parse_reference(name).name, True)
    coldest, hottest = profile.temperatures
    assert coldest <= AnswerSettings().sampling(1).temperature <= hottest
    assert profile.rerolls_for("facts", BEST_OF_TEMPERATURE) or not name.startswith("smollm")
    assert profile.single_facts.failure is None


def test_the_model_that_thinks_is_checked_in_both_ways():
    profile = default_meter("smollm3-3b").profile
    assert profile.kinds["facts"].failure is None
    assert profile.after_thinking["facts"].failure is None
    assert profile.self_rated_facts.prompt == ScoreSettings().prompt.name


@pytest.mark.parametrize("name", CALIBRATED)
def test_it_holds_under_any_system_prompt(name):
    assert default_meter(name, "You are a pirate.").profile.passed("facts")


def test_it_is_not_used_for_another_quantization():
    assert default_meter("smollm2-1.7b:q8_0").profile is None
