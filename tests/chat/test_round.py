import math
from dataclasses import replace
from types import SimpleNamespace

import msgspec
import pytest

from eagle_tui.answering.query import Policy
from eagle_tui.chat.round import Round, has_text
from eagle_tui.claims.agreement import agreeing_groups
from eagle_tui.confidence.meter import Meter
from eagle_tui.confidence.result import Explanation
from eagle_tui.history.store import History
from eagle_tui.history.tree import Conversation
from eagle_tui.messages import CANCELLED, Observation
from eagle_tui.system.jobs import Job
from tests.support.asking import request
from tests.support.conversations import add_turn, answer, saved
from tests.support.playing import play
from tests.support.profiles import of_kind, profile_by_kind

METER = Meter(profile_by_kind())


@pytest.fixture
def chat():
    add_turn(conversation := Conversation(), "Capital?")
    return conversation


def one_round(chat, *answers, model="a", read=()):
    """On the chat's first turn. `read` is what the model measures of stored answers."""
    turn, installed = chat.openings[0], SimpleNamespace(name=model, weights=model)
    origin = "reroll" if any(map(has_text, turn.answers)) else "question"
    live = Round(
        chat, turn, installed, request(turn.question, count=len(answers)), Policy(), origin
    )
    play(live.query, METER, *([each] for each in read), answers, job=Job(live.update))
    return turn


def fact(text, doubt=1.0, **changes):
    return of_kind("facts", text, doubt, **changes)


def stopped(text):
    return Observation(text, None, "cancelled", 1, rating=CANCELLED)


def test_a_reroll_competes_with_earlier_answers_of_the_same_model_only(chat):
    turn = one_round(chat, fact("First", 0.1))
    one_round(chat, fact("Worse", 2.0))
    assert turn.shown.candidate.answer == "First"
    before = turn.shown.candidate
    one_round(chat, fact("Bad", 3.0), fact("Better", 1.0), model="b")
    assert (turn.answers[0].candidate, turn.shown.candidate.answer) == (before, "Better")


@pytest.mark.parametrize("is_of_an_earlier_release", [False, True])
def test_a_reopened_answer_competes_as_it_would_have_at_once(chat, is_of_an_earlier_release):
    first, samples = fact("Lima", 0.1), (fact("Cusco", 2.0), fact("Puno", 3.0))
    one_round(chat, first)
    reopened, read = History().open(saved(chat).id), ()
    if is_of_an_earlier_release:
        stored, read = reopened.openings[0].shown, [replace(first, given=True, temperature=0)]
        stored.measurements, stored.weights = None, ""
    at_once, later = one_round(chat, *samples), one_round(reopened, *samples, read=read)
    assert later.shown.candidate.answer == "Lima"
    assert [each.candidate.confidence.probability for each in later.answers] == [
        each.candidate.confidence.probability for each in at_once.answers
    ]


def test_a_stopped_reroll_keeps_its_text_and_the_users_choice(chat):
    one_round(chat, fact("First"))
    turn = one_round(chat, stopped("part"), stopped(""))
    assert [each.candidate.answer for each in turn.answers] == ["First", "part"]
    assert turn.shown is turn.answers[0]


def test_an_empty_answer_gives_its_place_and_its_follow_ups_to_the_next(chat):
    turn = one_round(chat, stopped(""))
    empty, later = turn.shown, add_turn(Conversation(), "Later", answer("A"), parent=turn.shown)
    one_round(chat, fact("Text"))
    assert [(a.id, a.follow_ups) for a in turn.answers] == [(empty.id, [later])]
    assert later.parent is turn.shown


def test_the_shifts_lead_from_the_usual_accuracy_to_the_probability_shown(chat):
    shown = one_round(chat, fact("The capital is Lima", 2.0)).shown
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
        (
            "Is it covered?",
            ["Yes, it is not covered.", "Yes.", "Yes, but not abroad."],
            [[1, 2], [0]],
        ),
        ("What is 17 * 230?", ["3,910", "It is 3910.", "3900"], [[0, 1], [2]]),
    ],
)
def test_agreement_needs_the_same_names_and_numbers(question, answers, groups):
    assert agreeing_groups(question, answers) == groups
