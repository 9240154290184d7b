"""What a message asks for, by its English words. `benchmarks/look_up.py asking` tests them."""

import re
from collections.abc import Sequence

from eagle_tui.claims.words import FILLER, stem, words_in

_WH = re.compile(r"\b(?:wh(?:ats?|os?|om|ose|ich|ens?|eres?)|how)\b", re.I)
_YES_OR_NO = re.compile(
    r"(?:is|are|am|was|were|do|does|did|can|could|will|would|should|has|have|may)\b(?! you\b)", re.I
)
_TASK = re.compile(
    r"(?:^|[.?!,] |\b(?:you|please|me) )(?:write|draft|compose|summari[sz]e|translate|rewrite"
    r"|explain|describe|compare|suggest|list|why|how to "
    r"|how (?:do|can|should) (?:i|we|you) (?!pay|reach))"
    r"|\b(?:(?:says?|tell me) about|tips|advice|ideas|difference between)\b",
    re.I,
)
_REQUEST = re.compile(r"\b(?:(?:tell|remind|give|find|show) me|i (?:need|forgot))\b", re.I)
_STATES = re.compile(r"\b(?:i|we|me|you|is|are|am|was|were|has|have|had|will|thanks?)\b|!", re.I)
_LAST_CLAUSE = re.compile(r".*[.?!,] +(?=\w)", re.DOTALL)
_PRONOUN = re.compile(
    r"\b(?:s?he|him|his|hers?|its?|they|them|their|that one"
    r"|(?<!\bis )(?<!\bare )(?<!\bwas )(?<!\bwere )there(?!'s| (?:is|are|was|were|be|been)\b))\b",
    re.I,
)
_GOES_ON = re.compile(r"\W*(?:and|what about|how about)\b", re.I)
_LONGEST_QUESTION_WORDS, _MOST_WORDS_OF_A_FOLLOW_UP = 60, 2
_LONGEST_SUBJECT, _TURNS_LOOKED_BACK = 300, 2


def telling_words(text: str) -> set[str]:
    return words_in(text) - FILLER


def telling_stems(text: str) -> set[str]:
    return set(map(stem, telling_words(text)))


def asks_for_a_detail(asked: str) -> bool:
    """Such as an amount, a date or a name, which a few words of a passage can give."""
    if len(asked.split()) > _LONGEST_QUESTION_WORDS or _TASK.search(asked):
        return False
    if _WH.search(asked) or _REQUEST.search(asked):
        return True
    last = _LAST_CLAUSE.sub("", asked.strip())
    return not (_YES_OR_NO.match(last) or _STATES.search(last))  # it is a few keywords


def has_pronoun(asked: str) -> bool:
    return bool(_PRONOUN.search(asked))


def leans_back(asked: str) -> bool:
    """Whether it has too few words of its own to be understood without the question before it."""
    is_short = len(telling_words(asked)) <= _MOST_WORDS_OF_A_FOLLOW_UP
    return is_short and bool(_GOES_ON.match(asked) or has_pronoun(asked))


def standalone(asked: Sequence[str]) -> str:
    """The last of a conversation's questions, after those that it leans on."""
    questions = [asked[-1]]
    for earlier in asked[-2::-1][:_TURNS_LOOKED_BACK]:
        if not leans_back(questions[0]):
            break
        questions.insert(0, earlier[:_LONGEST_SUBJECT])
    return " ".join(questions)
