"""How far answers to one question make the same claim, judged by their words alone."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from eagle_tui.claims.words import new_words, stem
from eagle_tui.text import SENTENCE_END

_CLAIM_WORDS = 3
_LABEL = re.compile(r"(?<![\w.])([A-Z])[.):] ")
_LETTER = re.compile(r"(?<![\w.°'])([A-Z])(?=[.):,*\n]|$)(?!\.\w)")
_YES_OR_NO = re.compile(r"\W*(yes|no)[,.!]", re.IGNORECASE)


def word_overlaps(question: str, answers: Sequence[str]) -> NDArray[np.float64]:
    """For each pair, from 0 to 1: the share of one's claim that the other holds, both ways."""
    words = [[stem(word[0]) for word in new_words(question, answer)] for answer in answers]
    claims = [_claim(question, said) for said in words]
    held = np.array(
        [[len(claim & set(said)) / max(len(claim), 1) for said in words] for claim in claims]
    )
    return np.where(np.equal.outer(answers, answers), 1.0, (held + held.T) / 2)


def agreeing_groups(question: str, answers: Sequence[str]) -> list[list[int]]:
    """The answers' indices, largest group first. Within a group, every two agree.

    Users read this as a count, so it is stricter than `word_overlaps`: one answer's names and
    numbers must all be the other's too.
    """
    keys = [_key_words(question, answer) for answer in answers]

    def agree(a: int, b: int) -> bool:
        fewer, more = sorted((keys[a], keys[b]), key=len)
        return answers[a] == answers[b] or (bool(fewer) and fewer <= more)

    groups: list[list[int]] = []
    for index in range(len(answers)):
        if group := next((g for g in groups if all(agree(index, other) for other in g)), None):
            group.append(index)
        else:
            groups.append([index])
    return sorted(groups, key=len, reverse=True)


def stated_letter(question: str, answer: str) -> re.Match[str] | None:
    """The first that labels one of the question's choices. It is the match's group 1."""
    labels = set(_LABEL.findall(question))
    return next((m for m in _LETTER.finditer(answer) if m[1] in labels and len(labels) > 1), None)


def _key_words(question: str, answer: str) -> set[str]:
    """A choice; a yes or no; a calculation's result; else the first sentence's names, or words."""
    if letter := stated_letter(question, answer):
        return {letter[1]}
    if verdict := _YES_OR_NO.match(answer):
        return {verdict[1].lower()}
    matches = new_words(question, answer, once=False)
    if result := _result(question, [word[0] for word in matches]):
        return {result.replace(",", "")}
    end = SENTENCE_END.search(answer, matches[0].end()) if matches else None
    words = [word[0] for word in matches if end is None or word.start() < end.start()]
    names = [word for word in words if not word[0].islower()]
    return {word.casefold() for word in names or words}


def _claim(question: str, words: list[str]) -> set[str]:
    """A calculation ends in its result; any other answer opens with it."""
    result = _result(question, words)
    return {result} if result else set(words[:_CLAIM_WORDS])


def _result(question: str, words: list[str]) -> str | None:
    numbers = [word for word in words if word[0].isdigit()]
    return numbers[-1] if numbers and len(re.findall(r"\d[\d.,]*", question)) > 1 else None
