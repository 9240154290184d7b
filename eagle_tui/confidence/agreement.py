"""How far answers to one question make the same claim, judged by their words alone."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from eagle_tui.confidence.words import new_words, stem

_CLAIM_WORDS = 3


def agreements(question: str, answers: Sequence[str]) -> NDArray[np.float64]:
    """For each pair, from 0 to 1: the share of one's claim that the other holds, both ways."""
    words = [[stem(word[0]) for word in new_words(question, answer)] for answer in answers]
    claims = [_claim(question, said) for said in words]
    held = np.array(
        [[len(claim & set(said)) / max(len(claim), 1) for said in words] for claim in claims]
    )
    return np.where(np.equal.outer(answers, answers), 1.0, (held + held.T) / 2)


def _claim(question: str, words: list[str]) -> set[str]:
    """A calculation ends in its result; any other answer opens with it."""
    numbers = [word for word in words if word[0].isdigit()]
    if numbers and len(re.findall(r"\d[\d.,]*", question)) > 1:
        return {numbers[-1]}
    return set(words[:_CLAIM_WORDS])
