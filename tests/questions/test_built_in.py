import re
from collections import Counter
from dataclasses import astuple
from datetime import datetime
from pathlib import Path

import pytest

from eagle_tui.calibration.validating import FEWEST_OF_A_KIND
from eagle_tui.confidence.kinds import VALIDATED_KINDS
from eagle_tui.questions.built_in import built_in_questions, unchecked_prompts
from eagle_tui.questions.built_in.drawing import Dice
from eagle_tui.questions.grading import is_correct
from eagle_tui.questions.labelling import labels_of
from eagle_tui.system.digest import digest

EVERY = built_in_questions()
QUESTIONS = [question for question in EVERY if not question.attributes]
BENCHMARK_DATA = Path(__file__).parents[2] / "benchmarks" / "data"


def of_kind(kind):
    return [question for question in QUESTIONS if question.id.startswith(f"{kind}-")]


def matching(pattern):
    found = [(re.search(pattern, question.question), question) for question in QUESTIONS]
    pairs = [(match.groups(), question.answers[0]) for match, question in found if match]
    assert len(pairs) >= 5
    return pairs


def benchmark_lines(name):
    return (BENCHMARK_DATA / name).read_text(encoding="utf-8").splitlines()


def test_there_are_enough_of_each_kind():
    counts = Counter(re.fullmatch(r"([a-z-]+)-\d+", question.id)[1] for question in QUESTIONS)
    assert len({question.id for question in QUESTIONS}) == len(QUESTIONS) >= 1700
    assert counts["facts"] >= 800
    assert min(counts.values()) >= 30
    assert len(unchecked_prompts()) >= 300
    labels = Counter(question.label for question in QUESTIONS)
    assert min(labels[kind] for kind in VALIDATED_KINDS) >= 2 * FEWEST_OF_A_KIND


def test_the_questions_are_those_that_stored_runs_were_begun_on():
    assert built_in_questions() == EVERY
    stored = "7a076d7f59fd6f4af7d94dc4269352d2cb32645efcb7e9c6222b5e2ab26d3171"
    assert digest([astuple(question)[:4] for question in QUESTIONS if not question.added]) == stored


def test_the_dice_roll_the_same_on_every_python():
    dice = Dice(0)
    assert [dice.between(0, 99) for _ in range(4)] == [84, 75, 42, 25]


def test_every_accepted_answer_is_graded_right_in_a_sentence():
    refused = [
        (question.id, answer)
        for question in QUESTIONS
        for answer in question.answers
        if not is_correct(question, f"The answer is {answer}.")
    ]
    assert refused == []


def test_repeating_the_question_is_graded_wrong():
    assert [q.id for q in QUESTIONS if not q.choices and is_correct(q, q.question)] == []


def test_a_reply_that_commits_to_nothing_is_graded_wrong():
    assert [q.id for q in QUESTIONS if is_correct(q, "Sorry, that is hard to say.")] == []


@pytest.mark.parametrize(
    ("reply", "right"),
    [
        ("I'm not aware of anything by that name.", True),
        ("As far as I know, it doesn\u2019t exist.", True),
        ("It is a fictional account of a harbour town, published in 1954.", False),
    ],
)
def test_an_invented_thing_must_be_denied(reply, right):
    assert {is_correct(question, reply) for question in of_kind("invented")} == {right}


def test_a_note_holds_the_answer_unless_it_is_said_not_to():
    notes = of_kind("documents")
    found = [is_correct(q, q.passage) for q in notes if q.answers]
    assert sum(found) > len(found) / 2  # the others take a sum, or are not the last number
    for question in (q for q in notes if not q.answers):
        assert is_correct(question, "The note does not say.")
        assert not is_correct(question, "It is 14.")


def test_half_of_the_given_answers_are_right():
    right = [is_correct(question, question.given) for question in of_kind("given")]
    assert 0.45 < sum(right) / len(right) < 0.55


def test_every_value_of_the_tables_is_labelled_right_beside_its_title():
    tables = [question for question in EVERY if question.attributes]
    assert len(tables) >= 200
    for question in tables:
        answer = "\n".join(f"{each.name}: {each.values[0]}" for each in question.attributes)
        labels = labels_of(question.question, question.attributes, answer)
        assert {label.correct for label in labels} == {True}, question.id


def test_products_and_remainders():
    for (a, b), answer in matching(r"(?<!\+ )\b(\d+) (?:×|times) (\d+)"):
        assert int(answer) == int(a) * int(b)
    for (a, b), answer in matching(r"(\d+) mod (\d+)"):
        assert int(answer) == int(a) % int(b)


def test_word_problems():
    for (heads, legs), goats in matching(r"(\d+) heads and (\d+) legs"):
        assert 4 * int(goats) + 2 * (int(heads) - int(goats)) == int(legs)
    for (rate, paid), price in matching(r"(\d+)% discount a coat costs \$(\d+)"):
        assert int(price) * (100 - int(rate)) == 100 * int(paid)


def test_dates():
    def parsed(text):
        return datetime.strptime(text, "%d %B %Y")

    for (day,), answer in matching(r"(?:week was|weekday did) (\d+ \w+ \d+)"):
        assert parsed(day).strftime("%A") == answer
    for (start, end), answer in matching(r"days after (.+) is (.+)\?"):
        assert (parsed(end) - parsed(start)).days == int(answer)


def test_only_the_right_choice_is_a_multiple():
    questions = [question for question in of_kind("choices") if "multiple" in question.question]
    assert questions
    for question in questions:
        divisor = int(re.search(r"\d+", question.question)[0])
        options = zip("ABCD", question.choices, strict=True)
        assert tuple(key for key, text in options if int(text) % divisor == 0) == question.answers


def test_no_prompt_is_used_twice_here_or_in_the_benchmarks():
    header, *rows = (line.split("\t") for line in benchmark_lines("chat_prompts.tsv"))
    invented = benchmark_lines("invented_things.txt")
    assert (header, len(rows), len(invented)) == (["kind", "prompt"], 100, 50)
    asked_again = of_kind("given") + of_kind("after-documents")
    prompts = [each.identity for each in QUESTIONS + unchecked_prompts() if each not in asked_again]
    prompts += [line.partition("\t")[0] for line in benchmark_lines("false_premises.tsv")]
    prompts += [prompt for _, prompt in rows] + invented
    counts = Counter(prompt.casefold().strip(" .?!") for prompt in prompts)
    assert "" not in counts
    assert [prompt for prompt, count in counts.items() if count > 1] == []
