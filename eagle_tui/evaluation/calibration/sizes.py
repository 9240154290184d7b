"""How many questions a calibration takes."""

FEWEST_QUESTIONS = 100
FIRST_PROFILE_QUESTIONS = 300
MOST_QUESTIONS = 5000

# A group is the five samples of one question, from which rerolls are fitted.
FEWEST_GROUPS = 40
MOST_GROUPS = 120
QUESTIONS_PER_GROUP = 6
