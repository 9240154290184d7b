"""Whether answers to one question make the same claim, judged by their words alone."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eagle_tui.claims.numbers import (
    CALENDAR_WORD,
    NUMERAL,
    in_digits,
    plain_notation,
    quantities_in,
)
from eagle_tui.claims.words import FILLER, new_words, stem, stems_in, words_in
from eagle_tui.text import SENTENCE_END

_LABEL = re.compile(r"(?<![\w.])([A-Z])[.):] ")
_LETTER = re.compile(r"(?<![\w.°'])([A-Z])(?=[.):,*\n]|$)(?!\.\w)")
_YES_OR_NO = re.compile(r"\W*(yes|no)(?:[,.!]|\Z)", re.IGNORECASE)
_WORD = re.compile(
    r"\d\d?:\d\d(?!\d)|(?:(?:North|South|East|West|New|Upper|Lower)(?:ern)? (?=[A-Z]))?"
    r"[^\W\d_]++(?:\+\+|#|['\u2019]t\b)?"
)
_DENIAL = re.compile(
    r"(?i:\b(?:not|never|cannot|rather than|instead of)\b|n['\u2019]t\b)(?! only)"
    r"(?:(?! but )(?:[^,;.()\n]|[.,](?=\d)))*"
)
_RESULT_FIRST = re.compile(
    rf"(?i)(?!1\. )(?:\W*|(?:the )?(?:\w+ )?(?:answer|result)(?: is|:)\W+){NUMERAL}"
    r"(?: [a-z]+|[%*]){0,3} *(?:\.\s|\n)"
)
_ASKS_FOR_A_COUNT = re.compile(r"(?i)\bhow (?:many|much|long|old|far)\b")
_OPENS = re.compile(r"(?:\A|[.!?:\n])\W*\Z")
_AFTER_A_NAME = re.compile(r"\b[A-Z]\w+ \Z")
_LOOK_BACK = 16
_OPENING_KEYS = 3
_SAME = 0.5


class _Key(NamedTuple):
    """A word, or a number's value, and where it stands."""

    place: int
    text: str
    is_name: bool
    is_number: bool = False


def agreeing_groups(question: str, answers: Sequence[str]) -> list[list[int]]:
    """The answers' indices, largest group first. Within a group, every two agree: one answer's
    names and numbers are all the other's too, and both or neither deny them.
    """
    claims = [_claim(question, answer) for answer in answers]

    def agree(a: int, b: int) -> bool:
        fewer, more = sorted(({*claims[a][0]}, {*claims[b][0]}), key=len)
        is_held = bool(fewer) and fewer <= more and claims[a][1] == claims[b][1]
        return is_held or answers[a].rstrip(".") == answers[b].rstrip(".")

    groups: list[list[int]] = []
    for index in range(len(answers)):
        if group := next((g for g in groups if all(agree(index, other) for other in g)), None):
            group.append(index)
        else:
            groups.append([index])
    return sorted(groups, key=len, reverse=True)


def word_overlaps(question: str, answers: Sequence[str]) -> NDArray[np.float64]:
    """For each pair, from 0 to 1: the share of one's claim that the other holds, both ways.

    Profiles of version 1 were fitted on it. Two that conflict get 0, if they share enough words to
    pass for the same.
    """
    words = [[stem(word[0]) for word in new_words(question, answer)] for answer in answers]
    claims = [_opening(question, said) for said in words]
    held = np.array(
        [[len(claim & set(said)) / max(len(claim), 1) for said in words] for claim in claims]
    )
    overlaps = np.where(np.equal.outer(answers, answers), 1.0, (held + held.T) / 2)
    for a, b in combinations(range(len(answers)), 2):
        if overlaps[a, b] >= _SAME and _conflict(question, answers[a], answers[b]):
            overlaps[a, b] = overlaps[b, a] = 0
    return overlaps


def _opening(question: str, words: list[str]) -> set[str]:
    numbers = [word for word in words if word[0].isdigit()]
    return set(numbers[-1:] if numbers and _is_calculation(question) else words[:_OPENING_KEYS])


def _conflict(question: str, first: str, second: str) -> bool:
    """Whether they differ already in what they open with, and not only in a remark after it."""
    (a, a_denies), (b, b_denies) = _claim(question, first), _claim(question, second)
    is_held = {*a[:_OPENING_KEYS]} <= {*b} or {*b[:_OPENING_KEYS]} <= {*a}
    return not is_held or a_denies != b_denies


def stated_letter(question: str, answer: str) -> re.Match[str] | None:
    """The first that labels one of the question's choices. It is the match's group 1."""
    labels = set(_LABEL.findall(question))
    return next((m for m in _LETTER.finditer(answer) if m[1] in labels and len(labels) > 1), None)


def _is_calculation(question: str) -> bool:
    """Its answer then ends in its result, where any other opens with it."""
    return len(re.findall(NUMERAL, question)) > 1


def _claim(question: str, answer: str) -> tuple[list[str], bool]:
    """A choice; a yes or no; a calculation's result; else the first sentence's names and numbers,
    or its words. With them, whether it only says what is not so.
    """
    if letter := stated_letter(question, answer):
        return [letter[1]], False
    if verdict := _YES_OR_NO.match(answer):
        word, first = verdict[1].lower(), SENTENCE_END.split(answer, 1)[0]
        denial = _DENIAL.search(re.split(r";|, (?:but|though|although)\b", first)[0])
        return [word], word == "yes" and bool(denial and not _echoes(denial, question))
    text = plain_notation(in_digits(answer) if _ASKS_FOR_A_COUNT.search(question) else answer)
    keys = sorted(_new_keys(plain_notation(question), text))
    denials = [
        range(*match.span()) for match in _DENIAL.finditer(text) if not _echoes(match, question)
    ]
    denied = {place for denial in denials for place in denial}
    numbers = [key.place for key in keys if key.is_number and key.place not in denied]
    if numbers and _is_calculation(question):
        first = _RESULT_FIRST.match(text)
        place = numbers[0] if first and numbers[0] < first.end() else numbers[-1]
        return _result(text, keys, place), False
    end = SENTENCE_END.search(text, keys[0].place + 1) if keys else None
    keys = [key for key in keys if end is None or key.place < end.start()]
    keys = [key for key in keys if key.is_name] or keys
    stated = [key for key in keys if key.place not in denied]
    # "Canberra, not Sydney" rules a rival out, but "Sydney is not the capital" denies its name.
    clause = re.compile(r"[,;.(\n]|\Z").search(text, keys[0].place if keys else 0)
    denies = bool(denials and clause and denials[0].start < clause.start()) and stated in ([], keys)
    return [key.text for key in stated or keys], denies


def _echoes(denial: re.Match[str], question: str) -> bool:
    """As in "the boy who never grows up"."""
    return " ".join(denial[0].lower().split()[:2]) in question.lower() and " " in denial[0]


def _result(text: str, keys: list[_Key], place: int) -> list[str]:
    """A date is all of its parts."""
    ends = [match.end() for match in re.finditer(rf"=|{SENTENCE_END.pattern}", text)]
    start = max((end for end in ends if end <= place), default=0)
    stop = min((end for end in ends if end > place), default=len(text))
    if CALENDAR_WORD.search(text, start, stop):
        return [key.text for key in keys if start <= key.place < stop and key.is_name]
    return [key.text for key in keys if key.place == place]


def _new_keys(question: str, text: str) -> Iterator[_Key]:
    """What the text adds to the question. A number counts without its unit, and again with it."""
    asked, taken = {each.value for each in quantities_in(question)}, set[int]()
    stems, words = stems_in(question), {word.removesuffix("s") for word in words_in(question)}
    times = {place for time in re.finditer(r"\d:\d", text) for place in range(*time.span())}
    for each in quantities_in(text):
        taken.update(places := range(each.start, each.end))
        if times.intersection(places):
            if each.unit:  # am or pm
                yield _Key(each.start - 1, each.unit, True)
        elif each.value not in asked:
            value = "{:x}/{:x}".format(*each.value.as_integer_ratio())  # `str` refuses a long one
            for said in {value, f"{value} {each.unit}".strip()}:
                yield _Key(each.start, said, True, True)
    for match in _WORD.finditer(text):
        word, place = match[0].casefold(), match.start()
        if word[0].isdigit():
            if match[0] not in question:
                yield _Key(place + word.index(":"), word.removeprefix("0"), True, True)
        elif place in taken or word.removesuffix("s") in words or word.endswith(("'t", "\u2019t")):
            continue
        elif word in FILLER:
            if _is_a_name_all_the_same(match):
                yield _Key(place, word, True)
        elif stem(word) not in stems:
            yield _Key(place, word, not match[0].islower())
        elif not match[0].islower():  # Niger is not Nigeria, but "Japanese" adds little to Japan
            yield _Key(place, word, any(each.startswith(word) for each in words))


def _is_a_name_all_the_same(word: re.Match[str]) -> bool:
    """Such as May, Will, the US, vitamin A and Charles I."""
    before = word.string[max(word.start() - _LOOK_BACK, 0) : word.start()]
    if word[0] == "I":
        return bool(_AFTER_A_NAME.search(before))
    return word[0] in ("May", "Will", "US") or (
        word[0][0].isupper() and word[0] != "The" and not _OPENS.search(before)
    )
