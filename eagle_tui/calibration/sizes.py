"""How many questions a calibration takes."""

FEWEST_QUESTIONS = 100
FIRST_PROFILE_QUESTIONS = 300
MOST_QUESTIONS = 5000
FEWEST_WORD_PROBLEMS = 100

# One question in so many is asked after earlier turns.
QUESTIONS_PER_LATER_TURN = 4
MOST_ASKED_AGAIN = 160

# A group is the five samples of one question, from which rerolls are fitted.
FEWEST_GROUPS = 40
MOST_GROUPS = 120
QUESTIONS_PER_GROUP = 6
