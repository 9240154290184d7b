"""Recognising an answer that works out a word problem: a profile fitted on facts overrates it."""

import re

_FEWEST_WORDS = 20
_RESULT = re.compile(r"= ?[-$€£]?\d")


def works_a_word_problem(question: str, answer: str) -> bool:
    return len(question.split()) >= _FEWEST_WORDS and bool(_RESULT.search(answer))
