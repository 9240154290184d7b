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


def test_a_loop_is_stopped_and_the_user_is_told_so(smollm):
    done = eagle("ask", "-m", smollm(), "--temperature", 0, "--max-tokens", 900, QUESTION)
    assert "repeating itself" in done.stderr
    assert "--max-tokens" not in done.stderr


def test_a_loop_ends_long_before_the_limit(runtime):
    best = ask(runtime, QUESTION, max_tokens=900, temperature=0).best
    assert (best.finish, best.confidence.reason_code) == ("length", "repeating")
    assert len(best.tokens) < 300
