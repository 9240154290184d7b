from datetime import date, timedelta
from itertools import pairwise

import pytest

from eagle_tui.engine.worker.repetition import is_looping
from tests.support.asking import ask
from tests.support.shell import eagle

QUESTION = "List 100 animals."


def numbered(items, separator="\n"):
    return separator.join(f"{number}. {item}" for number, item in enumerate(items, 1))


@pytest.mark.parametrize(
    "text",
    [
        numbered(["Dog", "Cat", *["Lion"] * 21]),
        numbered(["Dog", *["Lion"] * 21]) + "\n23",
        numbered(["Dog", *["Sea lion"] * 21], " ") + " 23. Sea",
        numbered(["Dog", *["Lion", "Tiger", "Bear"] * 21]),
        numbered(["Blue Whale", *["Blue-Tailed Macaw"] * 8]),
        "Dog, cat, " + "lion, " * 34,
        "Well. " + "The lion is a large cat that lives on the plains, and it hunts by night. " * 9,
        "猫," + "狮子," * 34,
        "Z" + "z" * 600,
        "0, " * 700,
    ],
    ids=range(10),
)
def test_many_copies_of_something_are_a_loop(text):
    assert is_looping(text, QUESTION)


@pytest.mark.parametrize(
    "text",
    [
        "",
        numbered(["Lion"] * 10),
        ", ".join(map(str, range(900))),
        "\n".join(map(str, range(900))),
        "\n".join(f"7 times {n} is {7 * n}" for n in range(40)),
        "\n".join(f"| Day {n} | rest |" for n in range(40)),
        "[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0],\n" * 20,
        "-" * 300,
        "ATG" * 60,
        numbered(["Animals"] * 100),  # the question's own word
    ],
    ids=range(10),
)
def test_counting_tables_and_what_was_asked_for_are_not(text):
    assert not is_looping(text, QUESTION)


DATE_SUM = "14 October 2027 + 90 days ="
DATES = [f"{date(2027, 10, 14) + timedelta(90 * n):%d %B %Y}" for n in range(31)]


def stops(text, question):
    return any(is_looping(text[:end], question) for end in range(0, len(text), 23))


@pytest.mark.parametrize(
    ("question", "text"),
    [
        (DATE_SUM, "".join(f"14 October {2027 + n} + 90 days = " for n in range(30))),
        (DATE_SUM, "".join(f"{a} + 90 days = {b}\n\n" for a, b in pairwise(DATES))),
        (DATE_SUM, f"{DATE_SUM} " * 30),
        ("When did she win?", "".join(f"She won again in {1990 - n}. " for n in range(40))),
        ("What is 12 times 13?", "".join(f"{156 + n} + 1 = {157 + n}\n" for n in range(60))),
    ],
    ids=range(5),
)
def test_copies_whose_numbers_move_on_without_an_end_are_a_loop(question, text):
    assert stops(text, question)


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("Give me the 7 times table.", "".join(f"7 x {n} = {7 * n}\n" for n in range(99))),
        ("Einmaleins mit 7, bis 60", "".join(f"7 mal {n} ist {7 * n}\n" for n in range(61))),
        ("Savings in 48 months?", "".join(f"Month {n}: ${50 * n:,}\n" for n in range(1, 49))),
        ("99 bottles", "".join(f"{n} bottles of beer on the wall\n" for n in range(99, 0, -1))),
        ("What did I spend?", "".join(f"Item {n} cost ${n * 37 % 90}\n" for n in range(60))),
        ("Leap years?", ", ".join(map(str, range(1904, 2400, 4)))),
    ],
    ids=range(6),
)
def test_a_series_that_was_asked_for_or_has_an_end_is_not(question, text):
    assert not stops(text, question)


def test_a_loop_is_stopped_and_the_user_is_told_so(smollm):
    done = eagle("ask", "-m", smollm(), "--temperature", 0, "--max-tokens", 900, QUESTION)
    assert "repeating itself" in done.stderr
    assert "--max-tokens" not in done.stderr


def test_a_loop_ends_long_before_the_limit(runtime):
    best = ask(runtime, QUESTION, max_tokens=900, temperature=0).best
    assert (best.finish, best.confidence.reason_code) == ("length", "repeating")
    assert len(best.tokens) < 300
