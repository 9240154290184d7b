from types import SimpleNamespace

import msgspec
import numpy as np
import pytest

from eagle_tui.answering.choosing import choose
from eagle_tui.answering.query import Attempt
from eagle_tui.calibration.adding import added_to
from eagle_tui.calibration.examples import NoProfileError
from eagle_tui.confidence.meter import Meter
from eagle_tui.confidence.profiles.files import decode_profile
from eagle_tui.confidence.profiles.protocol import encode_profile, question_hash
from eagle_tui.confidence.result import unavailable, with_confidence
from eagle_tui.messages import RATING_PENDING, Grounds, from_user
from eagle_tui.runs.format import SCORE_NAMES, GroundedAnswer, Record
from tests.support.profiles import of_kind, profile_by_kind


def run_of(count, strength=2.5, best_of=None):
    random, records = np.random.default_rng(count), []
    for number in range(count):
        signals = random.normal(size=best_of or 1)
        said = tuple(
            GroundedAnswer("Lima", "model", Grounds("reader", {"held": each}), bool(right))
            for each, right in zip(
                signals, random.logistic(size=len(signals)) < strength * signals, strict=True
            )
        )
        sample = str(number), f"Q{number}", "Lima", None, said[0].correct, "stop", 0, None
        fields = {"answers": ("Lima",), "signals": "signals/a.npz", "grounded": said}
        records.append(Record(*sample, dict.fromkeys(SCORE_NAMES), **fields))
    sampling = SimpleNamespace(temperature=0.5 if best_of else 0.3)
    return SimpleNamespace(
        records=records, setup=SimpleNamespace(sampling=sampling, best_of=best_of)
    )


def chance(profile, held):
    answer = of_kind("other", grounds=Grounds("reader", {"held": held}))
    return Meter(profile).judge([from_user("Q")], [answer])[0][0].confidence.probability


def test_a_record_is_added_and_survives_the_file():
    before = profile_by_kind()
    after = decode_profile(encode_profile(added_to(before, [run_of(400)])))
    assert (chance(before, 2), chance(after, -2) < 0.15, chance(after, 2) > 0.85) == (
        None,
        True,
        True,
    )
    assert (after.kinds, question_hash("Q7") in after.questions) == (before.kinds, True)
    assert "grounded" not in msgspec.json.decode(encode_profile(before))


def test_signals_that_say_nothing_give_no_number():
    assert chance(added_to(profile_by_kind(), [run_of(400, strength=0)]), 2) is None


def test_too_few_answers_are_refused():
    with pytest.raises(NoProfileError, match="add nothing"):
        added_to(profile_by_kind(), [run_of(20)])


@pytest.mark.parametrize(("strength", "is_rated"), [(2.5, True), (0, False)])
def test_rerolls_are_rated_on_their_grounds_only_if_that_held_for_winners(strength, is_rated):
    profile = added_to(profile_by_kind(), [run_of(400), run_of(150, strength, best_of=5)])
    pending = unavailable(RATING_PENDING)
    samples = [
        of_kind("other", name, grounds=Grounds("reader", {"held": held}), temperature=0.5)
        for name, held in (("Cusco", -2), ("Cusco", -1.5), ("Lima", 2))
    ]
    attempts = [
        Attempt(with_confidence(each, pending), context=(from_user("Q"),)) for each in samples
    ]
    judged, winner = choose(Meter(profile), attempts)
    chances = [each.candidate.confidence.probability for each in judged]
    if is_rated:
        assert (winner, chances[0] < 0.15, chances[2] > 0.85) == (2, True, True)
    else:
        assert chances == [None] * 3
