import math
from pathlib import Path
from types import SimpleNamespace

import msgspec
import pytest

from eagle_tui.assistant import Reply
from eagle_tui.chat.round import Round, automatic_reroll
from eagle_tui.chat.settings import ChatSettings
from eagle_tui.claims.agreement import agreeing_groups
from eagle_tui.confidence.explanation import Explanation
from eagle_tui.confidence.meter import Meter
from eagle_tui.history.tree import Conversation
from eagle_tui.messages import CANCELLED, Observation
from eagle_tui.models.reference import LocalFile
from eagle_tui.models.store import ModelFile
from tests.support.conversations import add_turn, answer
from tests.support.profiles import candidate, profile

METER = Meter(profile())


@pytest.fixture
def play():
    """Each call is one round on the same turn."""
    conversation = Conversation()
    turn = add_turn(conversation, "Capital?")

    def one_round(*candidates, model="a", meter=METER, automatic=0):
        installed = ModelFile(LocalFile(Path(model)), Path(model))
        assistant = SimpleNamespace(model=installed, meter=lambda *_: meter)
        live = Round(conversation, turn, assistant, ChatSettings(), len(candidates), automatic)
        judged = meter.judge([turn.message], [*(a.candidate for a in live.rivals), *candidates])
        live.settle(Reply(*judged, meter, None, 0))
        return live

    return one_round


def stopped(text):
    return Observation(text, None, "cancelled", 1, rating=CANCELLED)


def test_a_reroll_competes_with_earlier_answers_of_the_same_model_only(play):
    turn = play(candidate("First", 0.1)).turn
    play(candidate("Worse", 2.0))
    assert turn.shown.candidate.answer == "First"
    before = turn.shown.candidate
    play(candidate("Bad", 3.0), candidate("Better", 1.0), model="b")
    assert (turn.answers[0].candidate, turn.shown.candidate.answer) == (before, "Better")


def test_a_stopped_reroll_keeps_its_text_and_the_users_choice(play):
    play(candidate("First"))
    turn = play(stopped("part"), stopped("")).turn
    assert [each.candidate.answer for each in turn.answers] == ["First", "part"]
    assert turn.shown is turn.answers[0]


def test_an_empty_answer_gives_its_place_and_its_follow_ups_to_the_next(play):
    turn = play(stopped("")).turn
    empty, later = turn.shown, add_turn(Conversation(), "Later", answer("A"), parent=turn.shown)
    play(candidate("Text"))
    assert [(a.id, a.follow_ups) for a in turn.answers] == [(empty.id, [later])]
    assert later.parent is turn.shown


@pytest.mark.parametrize(
    ("doubt", "meter", "count", "notice"),
    [
        (0.01, METER, 0, ""),
        (5.0, METER, 2, ""),
        (5.0, Meter(), 0, "no probability"),
        (5.0, Meter(profile(rerolls=None)), 0, "cannot rate"),
    ],
)
def test_automatic_rerolls_follow_probabilities_only(play, doubt, meter, count, notice):
    ended = play(candidate("Lima", doubt), meter=meter)
    more, said = automatic_reroll(ended, ChatSettings(reroll_below=0.7), meter)
    assert (more, bool(said)) == (count, bool(notice))
    assert notice in said


def test_automatic_rerolls_stop_at_the_budget_and_say_so(play):
    settings = ChatSettings(reroll_below=0.9, reroll_budget=5)
    play(candidate("Aaa", 5.0))
    ended = play(
        *(candidate(name, 5.0, temperature=1) for name in ("Bbb", "Ccc", "Ddd", "Eee")), automatic=4
    )
    assert automatic_reroll(ended, settings, METER) == (1, "")
    ended = play(candidate("Fff", 5.0, temperature=1), automatic=5)
    assert "None of the 6 answers is good enough" in automatic_reroll(ended, settings, METER)[1]


def test_automatic_rerolls_stop_early_once_three_answers_agree(play):
    play(candidate("Lima", 9.0))
    ended = play(*[candidate("It is Lima", 9.0, temperature=1)] * 2, automatic=2)
    more, said = automatic_reroll(ended, ChatSettings(reroll_below=0.9), METER)
    assert (more, "3 answers agree" in said) == (0, True)


def test_the_shifts_lead_from_the_usual_accuracy_to_the_probability_shown(play):
    shown = play(candidate("The capital is Lima", 2.0)).turn.shown
    why = msgspec.json.decode(shown.explanation, type=Explanation)
    assert why.shifts == pytest.approx({"tokens": -math.log(2.02), "rest": 0}, abs=1e-6)
    assert shown.candidate.confidence.probability == pytest.approx(1 / 3.02)
    assert why.doubtful == [("Lima", pytest.approx(math.exp(-2)))]


@pytest.mark.parametrize(
    ("question", "answers", "groups"),
    [
        (
            "Who wrote it?",
            [
                "It was written by Scottish author Neil Gunn.",
                "It was written by the Scottish author, Sir Walter Scott.",
                "Walter Scott. He lived in Edinburgh.",
            ],
            [[1, 2], [0]],
        ),
        ("Is it so?", ["Yes, it is.", "No, it is not.", "Yes."], [[0, 2], [1]]),
        ("What is 17 * 230?", ["3,910", "It is 3910.", "3900"], [[0, 1], [2]]),
    ],
)
def test_agreement_needs_the_same_names_and_numbers(question, answers, groups):
    assert agreeing_groups(question, answers) == groups
