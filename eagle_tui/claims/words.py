"""The words in which an answer makes its claim: those that it adds to the question."""

import re

from eagle_tui.claims.numbers import NUMERAL
from eagle_tui.text import SENTENCE_END

_WORD = re.compile(rf"{NUMERAL}|[^\W\d_]+")
_STEM_LETTERS = 5
_FILLER_TEXT = """
a about actually after also an and answer are as at be because been before being both but by called
can commonly considered correct could d did do does during each famous for from had has have he her
here his how i if in indeed into is it its just known ll m many may more most name named no not of
often on once one only or other our over re refer referred refers s she should since so some such t
term than that the their them then there these they this those through to typically under up us
used usually ve very was we well were what when where which while who whose why will with would
yes you your
"""
FILLER = frozenset(_FILLER_TEXT.split())
_NAMES_AMONG_FILLER = frozenset(["May", "Will", "US", "WHO", "IT", "Up", "It", "Her", "Us", "Who"])
_FEW_WORDS = 2
_FULL_STOP = re.compile(r"(?<!\b\d)[.!]\Z")  # not that of a list's number


def stem(word: str) -> str:
    return word if word[0].isdigit() else word.casefold().removesuffix("s")[:_STEM_LETTERS]


def words_in(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def stems_in(text: str) -> set[str]:
    return {stem(word) for word in set(_WORD.findall(text))}


def new_words(question: str, answer: str) -> list[re.Match[str]]:
    """The first word of each stem, without English filler."""
    seen = stems_in(question)
    found = []
    for match in _WORD.finditer(answer):
        if match[0].casefold() not in FILLER and stem(match[0]) not in seen:
            seen.add(stem(match[0]))
            found.append(match)
    return found


def ends_claim(question: str, answer: str, place: int) -> bool:
    """Whether a sentence ends there, and the answer has given a new name or number by then."""
    said = answer[:place]
    if not (SENTENCE_END.match(answer, place) and _FULL_STOP.search(said)) or "\n" in said:
        return False
    return any(not word[0][0].islower() for word in new_words(question, said))


def overlooked_names(question: str, answer: str) -> list[re.Match[str]]:
    """Those in the first sentence that `new_words` takes for filler, such as "May" and "US", or
    for the question's own, as "Niger" for "Nigeria".
    """
    end = SENTENCE_END.search(answer)
    words = list(_WORD.finditer(answer, 0, end.start() if end else len(answer)))
    asked = words_in(question)

    def is_name(word: str, *, opens: bool) -> bool:
        if word.casefold() in FILLER:
            return word in _NAMES_AMONG_FILLER and (not opens or len(words) <= _FEW_WORDS)
        return word[0].isupper() and not any(_is_form_of(word.casefold(), each) for each in asked)

    return [
        each
        for each in words
        if each[0].casefold() not in asked and is_name(each[0], opens=each is words[0])
    ]


def _is_form_of(word: str, other: str) -> bool:
    """As "Tudors" is of "Tudor", and "Indian" of "India"."""
    shorter, longer = sorted((word, other), key=len)
    return longer in (f"{shorter}s", f"{shorter}n", f"{shorter}es")
