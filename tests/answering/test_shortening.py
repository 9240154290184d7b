from dataclasses import replace

import pytest

from eagle_tui.answering.query import Policy, Query
from eagle_tui.claims.words import ends_claim
from eagle_tui.confidence.meter import Meter
from eagle_tui.messages import Attachment, from_user
from eagle_tui.system.jobs import Job
from tests.support.asking import call, request
from tests.support.playing import play
from tests.support.profiles import of_kind, profile_by_kind

WHOLE = profile_by_kind()
METER = Meter(replace(WHOLE, rerolls=replace(WHOLE.rerolls, shortened=True)))
QUESTION = "What is the capital of Peru?"
ASKED = request(QUESTION, count=3)


def sample(answer, doubt=1.0, **changes):
    return of_kind("facts", answer, doubt, temperature=1.0, seed=7, **changes)


@pytest.mark.parametrize(
    ("said", "more", "ends"),
    [
        ("It is Lima.", " It", True),
        ("It is Lima.", "\n\nThe", True),
        ("It was founded in 1535.", " The", True),
        ("The capital of Peru is a big city.", " It", False),
        ("It was named by John F.", " Kennedy", False),
        ("It is St.", " Louis", False),
        ("Lima has these:", "\n-", False),
        ("Lima has three: 1.", " The", False),
        ("Cities:\nLima.", "\nCusco", False),
        ("It is Lima", " and", False),
    ],
)
def test_where_a_claim_ends(said, more, ends):
    assert ends_claim(QUESTION, said + more, len(said)) == ends


@pytest.mark.parametrize(
    ("query", "meter", "shortens"),
    [
        (Query(ASKED), METER, True),
        (Query(ASKED), Meter(), True),
        (Query(ASKED), Meter(WHOLE), False),
        (Query(ASKED, Policy(whole_samples=True)), METER, False),
        (Query(replace(ASKED, count=1)), METER, False),
        (Query(request("Write a poem about Peru.", count=3)), METER, False),
        (Query(request(QUESTION, count=3, thinking=True)), METER, False),
        (
            Query(replace(ASKED, messages=(from_user(Attachment("a", "b"), QUESTION),))),
            METER,
            False,
        ),
    ],
)
def test_only_samples_of_a_plain_fact_are_shortened(query, meter, shortens):
    _, (asked,) = play(query, meter, [sample("Lima")] * query.request.count)
    assert asked.shortens == shortens


def test_a_shortened_winner_is_finished_and_rated_as_the_models_own():
    short = sample("Lima.", 0.1, shortened=True)
    rest = sample("Lima. It is big.", 3.0, steered=True)
    result, (_, asked) = play(Query(ASKED), METER, [sample("Cusco."), short, short], [rest])
    assert (asked.prefill, asked.count, asked.settings.seed) == ("Lima.", 1, 7)
    assert (result.best.answer, result.best.shortened) == (rest.answer, False)
    assert (result.best.tokens[0], result.best.tokens[-1]) == (short.tokens[0], rest.tokens[-1])
    assert result.best.confidence.probability > 0.5
    assert [each.shortened for each in result.candidates] == [False, False, True]


def test_a_whole_answer_that_agrees_saves_the_finishing():
    answers = [sample("Lima. It is big."), sample("Lima.", 0.1, shortened=True), sample("Cusco.")]
    assert play(Query(ASKED), METER, answers)[0].chosen == 0


def test_a_stop_while_finishing_keeps_the_claim():
    short, checks = sample("Lima.", 0.1, shortened=True), []
    rest = sample("Lima. It", finish="cancelled", steered=True)
    job = Job(checks.append, lambda: bool(checks))
    result, _ = play(Query(ASKED), METER, [sample("Cusco."), short, short], [rest], job=job)
    assert (result.best.answer, result.best.finish) == ("Lima.", "stop")


def test_the_model_stops_at_the_claim_but_not_in_its_careful_first_answer(runtime):
    asked = request("Who was Napoleon?", count=5, max_tokens=90)
    first, *others = call(runtime, replace(asked, shortens=True)).observations
    short = [each for each in others if each.shortened]
    assert (first.shortened, ". " in first.answer, bool(short)) == (False, True, True)
    for each in short:
        assert (each.finish, each.answer[-1], each.tokens[-1].end) == (
            "stop",
            ".",
            len(each.answer),
        )
        assert each.trace
