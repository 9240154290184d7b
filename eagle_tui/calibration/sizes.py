"""How many questions a calibration takes."""

from eagle_tui.confidence.kinds import Kind
from eagle_tui.errors import EagleError

FEWEST_QUESTIONS = 100
FIRST_PROFILE_QUESTIONS = 300
MOST_QUESTIONS = 5000
FEWEST_OF_A_KIND = 50
FEWEST_RIGHT_OR_WRONG = 8  # of one kind
FEWEST_RIGHT_AND_WRONG = 20  # of all together
FIRST_OF_A_KIND = 100
SELF_RATED_QUESTIONS = 150  # only the EAGLE score's k is chosen from them
FEWEST_SELF_RATED_FACTS = 200  # to try that score as a signal
# Of a kind that has fewer questions, so many built-in ones are read, so that it is recognised.
EXAMPLES_OF_A_KIND = 25

QUICK_QUESTIONS, QUICK_LATER_TURNS, FEWEST_QUICK_WRONG = 100, 12, 25
QUICK_PROMPTS: dict[Kind, int] = {
    "doses": 18,
    "other": 14,
    "premises": 10,
    "sums": 8,
    "commands": 6,
    "follow_ups": 6,
    "fiction": 6,
    "languages": 5,
    "suggestions": 4,
    "challenges": 4,
    "choices": 2,
}

# One question in so many is asked after earlier turns.
QUESTIONS_PER_LATER_TURN = 4
MOST_ASKED_AGAIN = 160
FEWEST_SYSTEM_PROMPTS = 4

# A group is the five samples of one question, from which rerolls are fitted.
FEWEST_GROUPS = 40
GROUPS_OF_A_KIND = 80
QUESTIONS_PER_GROUP = 6


class NoProfileError(EagleError):
    """The answers support no profile."""


def require_enough(questions: int) -> None:
    if questions < FEWEST_QUESTIONS:
        raise NoProfileError(
            f"No profile: too few questions ({questions}). It takes {FEWEST_QUESTIONS}, and "
            f"{FIRST_PROFILE_QUESTIONS} or more are better."
        )
