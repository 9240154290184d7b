import math
from dataclasses import replace

import pytest

from eagle_tui.answering.manual_questions import flag_question
from eagle_tui.answering.query import Policy, Query
from eagle_tui.api import Model
from eagle_tui.confidence.meter import Meter
from eagle_tui.messages import Observation, Token
from eagle_tui.questions.grading import is_correct
from eagle_tui.questions.question import Question
from tests.support.asking import request
from tests.support.manuals import manuals  # noqa: F401
from tests.support.playing import play
from tests.support.profiles import observation

pytestmark = pytest.mark.usefixtures("manuals")


@pytest.mark.parametrize(
    ("question", "tool", "need"),
    [
        ("Which frob option turns it around?", "frob", "turns it around"),
        ("How do I get frob to say nothing?", "frob", "to say nothing"),
        ("What flag seals a crate in `stow9 pack`?", "stow9 pack", "seals a crate"),
        ("Which sort flag descends?", "sort", "descends"),
        ("sort option to descend", "sort", "to descend"),
    ],
)
def test_the_tool_that_is_asked_about(question, tool, need):
    assert flag_question(question)[1:] == (tool, need)


@pytest.mark.parametrize(
    "question",
    [
        "How do I sort my laundry?",
        "Which option lets me sort by price?",
        "How do I use sort to order lines in Python?",
        "Who wrote the frob command?",
        "Which nosuchtool9 flag is quiet?",
    ],
)
def test_look_alikes_go_to_no_page(question):
    assert flag_question(question) is None


def guessing(**chances):
    """The rounds in which the model is tried after one dash, and after two."""
    listed = tuple((piece.encode(), math.log(chance)) for piece, chance in chances.items())
    short = Observation("", tokens=(Token(1, 0, 0, likeliest=listed[:1] + listed),))
    return [short], [Observation("")]


def played(question, answer, **chances):
    query = Query(request(question), Policy(check=True))
    return play(query, Meter(), *guessing(**chances), [observation(answer)])


def entries(requests):
    return [line.split("`")[1] for line in requests[-1].question.files[0].text.splitlines()]


def test_without_helpers_the_words_and_the_models_guess_pick_the_entries():
    question = "Which frob flag shows hidden crates?"
    assert entries(played(question, "-a", a=0.1, r=0.2)[1]) == ["-a"]
    assert entries(played("Which frob flag flips it?", "-r", R=0.3, r=0.6, a=0.1)[1]) == [
        "-r",
        "-R",
    ]


def test_the_embedder_finds_an_entry_that_shares_no_word(with_helpers):
    _, requests = played("Which frob flag goes through subfolders?", "-R")
    assert entries(requests)[0] == "-R"


def test_the_grounds_say_whether_the_search_bears_the_pick_out():
    def grounds(answer):
        return played("Which frob flag shows hidden crates?", answer, a=0.5)[0].best.grounds

    wrong, right = (grounds(each).signals["share_of_search"] for each in ("Use -r.", "Use -a."))
    assert wrong < 0 < right
    assert grounds("Use `frob -a -z`.") is None


def test_a_reroll_is_rated_like_the_first_answer():
    question = "Which frob flag shows hidden crates?"
    first, _ = played(question, "Use `-a`.", a=0.5)
    again = Query(request(question), Policy(check=True), (), "reroll", first.attempts)
    again = replace(again, sources=first.winner.sources)
    result, _ = play(again, Meter(), [observation("Try `-a`.")], *guessing(a=0.5))
    assert result.attempts[-1].candidate.grounds.signals["share_of_search"] > 0


def test_a_real_model_reads_the_page_only_with_checks_on(smollm):
    question = "Which frob option includes the hidden crates?"
    with Model(smollm()) as model:
        checked = model.ask(question, check=True, temperature=0, max_tokens=30)
        plain = model.ask(question, check=False, max_tokens=1)
    assert checked.sources[0].text.startswith("`-a`, `--all`: include the hidden crates")
    assert plain.sources == ()


@pytest.mark.parametrize(("answer", "right"), [("Use `ls -lR`.", True), ("Use `ls -r`.", False)])
def test_eval_grades_a_flag_in_its_letter_case(answer, right):
    assert is_correct(Question("1", "Which?", ("-R", "--recursive")), answer) == right
