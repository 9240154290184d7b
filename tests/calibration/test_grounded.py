from types import SimpleNamespace

import msgspec
import numpy as np
import pytest

from eagle_tui.calibration.examples import NoProfileError
from eagle_tui.calibration.grounded import with_grounded_records
from eagle_tui.confidence.meter import Meter
from eagle_tui.confidence.profiles.files import decode_profile
from eagle_tui.confidence.profiles.protocol import encode_profile, question_hash
from eagle_tui.messages import Grounds, from_user
from eagle_tui.runs.format import SCORE_NAMES, GroundedAnswer, Record
from tests.support.profiles import of_kind, profile_by_kind


def run_of(count, strength=2.5):
    random, records = np.random.default_rng(0), []
    for number, signal in enumerate(random.normal(size=count)):
        right = bool(random.logistic() < strength * signal)
        said = GroundedAnswer("Lima", "model", Grounds("reader", {"held": signal}), right)
        sample = str(number), f"Q{number}", "Lima", None, right, "stop", 0, None
        fields = {"answers": ("Lima",), "signals": "signals/a.npz", "grounded": (said,)}
        records.append(Record(*sample, dict.fromkeys(SCORE_NAMES), **fields))
    return SimpleNamespace(
        records=records, setup=SimpleNamespace(sampling=SimpleNamespace(temperature=0.3))
    )


def chance(profile, held):
    answer = of_kind("other", grounds=Grounds("reader", {"held": held}))
    return Meter(profile).judge([from_user("Q")], [answer])[0][0].confidence.probability


def test_a_record_is_added_and_survives_the_file():
    before = profile_by_kind()
    after = decode_profile(encode_profile(with_grounded_records(before, [run_of(400)])))
    assert (chance(before, 2), chance(after, -2) < 0.15, chance(after, 2) > 0.85) == (
        None,
        True,
        True,
    )
    assert (after.kinds, question_hash("Q7") in after.questions) == (before.kinds, True)
    assert "grounded" not in msgspec.json.decode(encode_profile(before))


def test_signals_that_say_nothing_give_no_number():
    assert chance(with_grounded_records(profile_by_kind(), [run_of(400, strength=0)]), 2) is None


def test_too_few_answers_are_refused():
    with pytest.raises(NoProfileError, match="Too few"):
        with_grounded_records(profile_by_kind(), [run_of(20)])
