from datetime import date

import pytest

from eagle_tui.answering.query import Policy, Query
from eagle_tui.checks import evidence_lines
from eagle_tui.confidence.meter import Meter
from eagle_tui.messages import Observation, Token
from tests.support.asking import answer_each, call, request
from tests.support.playing import play
from tests.support.profiles import observation

TIP = "What's a 15% tip on $84.50?"


def checked(question, answer, formula=None, doubt=0.1, history=(), check=True):
    query = Query(request(question, history=history), Policy(check=check))
    rounds = [[observation(answer)]]
    if formula:
        rounds.append([Observation(formula, finish="stop_text", tokens=(Token(1, 0, doubt),))])
    result, requests = play(query, Meter(), *rounds)
    return [each.candidate for each in result.attempts], requests


def test_agreement_confirms_the_answer():
    (answer,), _ = checked(TIP, "The tip is $12.68.", "84.5 * 15%")
    assert evidence_lines(answer) == ["✓ Confirmed by the calculator: 84.50 × 15% = 12.68"]
    assert answer.grounds.signals["same_value"] == 1


def test_another_value_corrects_it_and_competes_with_it():
    (answer, own), _ = checked(TIP, "The tip is $12.75.", "84.5 * 15%")
    (found,) = answer.evidence
    assert (answer.answer[found.start : found.end], found.correction) == ("$12.75", "12.68")
    assert (own.author, own.answer) == ("calculator", "84.50 × 15% = 12.68")


@pytest.mark.parametrize(("formula", "doubt"), [("84.5 * 15%", 4), ("84.5 * 15% / 703", 0.1)])
def test_a_doubtful_formula_is_only_shown(formula, doubt):
    (answer, _), _ = checked(TIP, "The tip is $12.75.", formula, doubt)
    assert [(each.verdict, each.correction) for each in answer.evidence] == [("not_found", None)]


@pytest.mark.parametrize(
    ("formula", "doubt"), [("none", 0), ("84.5 / (1 - 1)", 0), ("84.5 * 2", 20)]
)
def test_without_a_good_formula_the_answer_stays_as_it_was(formula, doubt):
    (answer,), _ = checked(TIP, "The tip is $12.75.", formula, doubt)
    assert (answer.evidence, answer.grounds) == ((), None)


@pytest.mark.parametrize(
    ("question", "answer"),
    [("How many MB are in 2 GB?", "2,048 MB."), ("How many ml is a pint?", "568 ml.")],
)
def test_a_units_other_meaning_is_right_too(question, answer):
    (answer,), _ = checked(question, answer)
    assert [each.verdict for each in answer.evidence] == ["confirmed"]


@pytest.mark.parametrize(
    ("question", "options"),
    [
        ("Who won in 1998?", {}),
        (TIP, {"check": False}),
        ("Add 15% to that and split it 3 ways", {"history": [("What is 6 * 7?", "42")]}),
        ("How much is 15 mg per kg for a child of 20 kg?", {}),
    ],
)
def test_the_model_is_not_asked_again_in_vain(question, options):
    (answer,), requests = checked(question, "It is 16.", **options)
    assert (len(requests), answer.grounds) == (1, None)


def test_a_conversion_in_other_words_holds_only_if_the_answer_took_it_for_one():
    (_, own), _ = checked("The lift takes 400 kg. How many pounds can I load?", "900 pounds.")
    assert own.answer.endswith("= 881.85 lb")
    (answer,), _ = checked("My baby is 7 lb. How many ounces per feed?", "About 3 ounces.")
    assert answer.grounds is None


def test_only_a_question_about_the_date_is_told_it():
    told = [
        checked(asked, "In 2023.")[1][0].question.content for asked in ("What year is it?", "Hi")
    ]
    assert [str(date.today().year) in each for each in told] == [True, False]


def test_the_model_keeps_to_the_grammar_and_the_conversation_stays_in_the_cache(runtime):
    _, (_, aside) = checked(TIP, "The tip is $12.75.", "none")
    first = request("Name a city in Peru.", max_tokens=8)
    call(runtime, first)
    held = [list(each.tokens) for each in runtime.context.sequences]
    alone = call(runtime, aside).observations[0]
    assert [each.tokens for each in runtime.context.sequences] == held
    (batched,) = answer_each(runtime, [aside])
    for written in (alone, batched.best):
        formula = written.answer.removeprefix(aside.opening)
        assert written.finish == "stop_text"
        assert "84.5" in formula
        assert "15%" in formula
