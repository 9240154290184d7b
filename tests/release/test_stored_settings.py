"""The release's settings.toml, state.json, profile and scoring prompt."""

from tests.release import shapes
from tests.release.matching import check
from tests.release.stored import (
    FIXTURES,
    INPUTS,
    KNOWN,
    MODEL,
    expected,
    furnish,
    json_of,
    succeed,
)

VERDICT = expected("verdict.json")


def test_the_settings_the_last_model_and_the_profile_are_in_use(home, smollm):
    furnish(home, "settings.toml", "state.json", "profiles", weights=smollm())
    # Without state.json, this larger file would be the default.
    (home / "models/smollm2-135m.f16.gguf").symlink_to(smollm("f16"))
    reply = json_of("ask", KNOWN)
    check(reply, {"seed": 7, "model": {"name": MODEL, "window": 1536, "threads": 1}})
    check(reply["confidence"], shapes.CALIBRATED | {"profile": VERDICT["profile"]})
    assert reply["confidence"]["probability"] > 0.5


def test_a_preset_beats_the_top_of_the_file_and_a_flag_beats_both(home, smollm):
    furnish(home, "settings.toml", weights=smollm())
    reply = json_of("ask", "Tell a long story.", "--preset", "curt", "--window", 512)
    check(reply, {"seed": 11, "finish": "length", "model": {"window": 512, "threads": 1}})
    assert reply["timing"]["answer_tokens"] == 3


def test_a_users_scoring_prompt(home, smollm):
    furnish(home, weights=smollm())
    flags = ["--score-prompt", INPUTS / "my_prompt.toml", "--score-max", 4]
    reply = json_of("score", "--question", KNOWN, "--answer", "Kyiv", *flags)
    check(reply["confidence"]["eagle"], {"prompt": "my_prompt.toml", "max": 4})
    check(reply["confidence"]["eagle"]["distribution"], [shapes.NUMBER] * 5)


def test_the_profile_keeps_its_id_and_its_record(home):
    furnish(home, "profiles")
    shown = json_of("calibrate", "--show", "-m", MODEL)
    check(shown, shapes.VERDICT)
    check(shown, VERDICT)
    assert shown["path"].startswith(str(home))


def test_the_profile_can_be_installed_elsewhere(home):
    furnish(home)
    (profile,) = FIXTURES.glob("home/profiles/*")
    check(json_of("calibrate", "--install", profile), VERDICT)
    assert VERDICT["profile"] in succeed("calibrate", "--show", "-m", MODEL).stdout
