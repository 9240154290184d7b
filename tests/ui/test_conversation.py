from dataclasses import replace

from eagle_tui.confidence import reading
from eagle_tui.engine.messages import Candidate
from eagle_tui.engine.meter import Meter
from eagle_tui.ui.conversation import Turn


def scored(answer, score):
    confidence = reading.self_rated(reading.EagleScore(score, 9, "criteria", (), ()))
    return Candidate(answer, None, "stop", 1, confidence)


def stopped(answer):
    return Candidate(answer, None, "cancelled", 1, reading.CANCELLED)


def test_a_reroll_competes_with_the_earlier_answers():
    turn = Turn("Q", [scored("first", 8)])
    turn.add([scored("worse", 2)], Meter())
    assert turn.shown.answer == "first"
    turn.add([scored("better", 8.5)], Meter())
    assert turn.shown.answer == "better"


def test_a_stopped_reroll_keeps_its_text_and_the_users_choice():
    turn = Turn("Q", [scored("first", 8), scored("chosen", 2)], shown_index=1)
    turn.add([stopped("part"), stopped("")], Meter())
    assert [candidate.answer for candidate in turn.candidates] == ["first", "chosen", "part"]
    assert turn.shown.answer == "chosen"


def test_an_empty_answer_stands_only_until_there_is_text():
    turn = Turn("Q")
    turn.add([stopped("")], Meter())
    assert turn.shown.answer == ""
    turn.add([stopped(""), stopped("text")], Meter())
    assert [candidate.answer for candidate in turn.candidates] == ["text"]


def test_another_models_answers_keep_their_meter_and_do_not_compete():
    earlier = replace(scored("old", 9), confidence=reading.Confidence("calibrated", 0.9))
    turn = Turn("Q", [earlier])
    turn.change_model()
    turn.add([scored("worse", 1), scored("better", 2)], Meter())
    assert (turn.candidates[0], turn.shown.answer) == (earlier, "better")
