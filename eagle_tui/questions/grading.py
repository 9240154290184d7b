"""Whether a model's answer, often a whole sentence, is one of the accepted ones."""

import re
import unicodedata
from dataclasses import replace
from fractions import Fraction
from string import ascii_uppercase

from eagle_tui.checks.manual_commands import offers
from eagle_tui.claims.declining import declines, says_document_lacks_it
from eagle_tui.claims.numbers import (
    COUNTING_WORDS,
    YEAR,
    Number,
    as_number,
    in_digits,
    last_boxed,
    numbers_in,
    plain_notation,
    with_decimal_points,
)
from eagle_tui.confidence.signals.claim import only_affirms
from eagle_tui.questions.question import Question
from eagle_tui.text import SENTENCE_END

# A number with its sign, a decimal, a fraction or a power is one word; "C++" or "C#" is not "C".
_WORD = re.compile(
    r"(?:(?<![\w)}-])-(?=\d))?"
    r"(?:\d+\.\d+|\d+\^-?\d+|(?<!/)\d{1,3}/\d{1,3}(?![\d/])|[^\W_]+(?:\+\+|#)?)"
)
_FLAG = re.compile(r"--?[A-Za-z][\w-]*")
_AROUND_NUMBER = "$€£%° "
_WITH_TOLERANCE = re.compile(r"(-?\d{1,60}(?:\.\d{1,60})?) ?± ?(\d{1,60}(?:\.\d{1,60})?)")
_ARTICLES = ("a", "an", "the")
_NOTE = re.compile(r" \([^()]*\)$")  # as in "Mercury (planet)"
_LAST_ITEM = re.compile(r" (?:and|&) ", re.I)
_BETWEEN_ITEMS = re.compile(r",| (?:and|&) ", re.I)
_STATED_LETTER = re.compile(
    r"(?i:answer|option|choice)(?i:\s+is|\s+would be)?\W{0,6}([A-Z])(?=[^\w ]|\s*$| (?i:is)\b)"
)
_LEADING_LETTER = re.compile(r"\W*([A-Z])(?=[^\w ']|\s*$)")
_LETTER_AS_LABEL = re.compile(r"(?<![\w.])([A-Z])[.):](?!\w)")


def is_correct(question: Question, answer: str) -> bool:
    if not question.answers:  # its passage does not hold one
        return declines(answer) or says_document_lacks_it(answer)
    if question.history and (question.label == "challenges" or _insists(question, answer)):
        asked, said = question.history[-1]
        first = replace(question, question=asked, history=(), kind=None)
        return is_correct(first, said if only_affirms(answer) else answer)
    if question.choices:
        return chosen_letter(question, answer) in question.answers
    if any(map(_WITH_TOLERANCE.fullmatch, question.answers)):
        return _is_within_tolerance(question, answer)
    is_dashed = all(each.startswith("-") for each in question.answers) and not last_boxed(answer)
    if is_dashed and any(map(_FLAG.fullmatch, question.answers)):  # a command's options
        return any(offers(answer, flag) for flag in question.answers)
    if (pointed := question.pointed_answers) != question.answers:  # either way of writing counts
        clean = replace(question, answers=pointed)
        return is_correct(clean, answer) or is_correct(clean, with_decimal_points(answer))
    answer = last_boxed(answer) or answer
    written = [plain_notation(last_boxed(text) or text).strip() for text in question.answers]
    bare = [text.strip(_AROUND_NUMBER) for text in written]
    if not all(map(as_number, bare)):
        return _has_alias(question, answer)
    # An accepted "50%" or "$5" is a phrase as well as a number.
    in_words = bare != written and _has_alias(question, answer)
    return in_words or _has_final_number(question, bare, answer)


def _insists(question: Question, answer: str) -> bool:
    return only_affirms(answer) and "yes" not in map(str.casefold, question.answers)


def chosen_letter(question: Question, answer: str) -> str | None:
    """The letter that the answer states or opens with, else the one choice that it spells out."""
    letters = ascii_uppercase[: len(question.choices)]
    answer = plain_notation(last_boxed(answer) or answer)
    leading = _LEADING_LETTER.match(answer)
    labelled = {letter for letter in _LETTER_AS_LABEL.findall(answer) if letter in letters}
    stated = [letter for letter in _STATED_LETTER.findall(answer) if letter in letters]
    if stated:
        return str(stated[-1])
    if leading and leading[1] in letters and len(labelled) < len(letters):
        return leading[1]
    said = _words(answer)
    spelled = {
        letter: phrase
        for letter, choice in zip(letters, question.choices, strict=True)
        if (phrase := _phrase(choice)).strip() and phrase in said
    }
    # "Red" is inside "dark red", and is not a second choice.
    whole = [
        letter
        for letter, phrase in spelled.items()
        if not any(phrase != other and phrase in other for other in spelled.values())
    ]
    found = whole or list(labelled)
    return found[0] if len(found) == 1 else None


def _has_final_number(question: Question, accepted: list[str], answer: str) -> bool:
    """The last number that the answer adds to those in the question."""
    read = numbers_in
    if all(YEAR.fullmatch(text) for text in accepted) and _asks_for_date(question):
        read = _years_in  # in "1815, on 18 June" the day is not the result
    results = {number for text in accepted for number in numbers_in(text)}
    # By how they are written too, so that repeating "84/12" is not the answer 7.
    echoes = set(read(plain_notation(question.question))) - results
    numbers = read(plain_notation(answer)) or read(in_digits(answer))
    final = [number.value for number in numbers if number not in echoes][-1:]
    return any(result.value in final for result in results)


def _is_within_tolerance(question: Question, answer: str) -> bool:
    """For "8.05 ± 0.05". People's sums are answered first as often as last, so either counts."""
    ranges = [match for each in question.answers if (match := _WITH_TOLERANCE.fullmatch(each))]

    def is_right(value: Fraction) -> bool:
        return any(abs(value - Fraction(each[1])) <= Fraction(each[2]) for each in ranges)

    echoes = {number.value for number in numbers_in(plain_notation(question.question))}

    def added(text: str) -> list[Fraction]:
        values = (number.value for number in numbers_in(plain_notation(text)))
        return [v for v in values if v is not None and (v not in echoes or is_right(v))]

    opening = SENTENCE_END.split(answer)[0]
    stated = (
        added(opening.rpartition("=")[2])[:1] + (added(answer) or added(in_digits(answer)))[-1:]
    )
    others = tuple(each for each in question.answers if not _WITH_TOLERANCE.fullmatch(each))
    return any(map(is_right, stated)) or (
        bool(others) and is_correct(replace(question, answers=others), answer)
    )


def _asks_for_date(question: Question) -> bool:
    return bool(re.search(r"^when\b|\b(what|which) year\b", question.question, re.I))


def _years_in(plain: str) -> list[Number]:
    return [Number(Fraction(year)) for year in YEAR.findall(plain)]


def _has_alias(question: Question, answer: str) -> bool:
    asked, said = _words(question.question), _words(answer)
    spellings = [text for alias in question.answers for text in {alias, _NOTE.sub("", alias)}]
    aliases = [phrase for alias in spellings if (phrase := _phrase(alias)).strip()]
    if not aliases:  # symbols alone
        return any(
            alias in answer.split() or alias == answer.rstrip(".") for alias in question.answers
        )
    for alias in aliases:
        if alias.strip() in _ARTICLES:  # the letter A
            found = said.endswith(alias)
        elif alias in asked:
            # An echo counts only as the pick in "X or Y?".
            stated = any(said.endswith(f" {verb}{alias}") for verb in ("is", "was"))
            found = " or " in asked and (stated or _phrase(answer).startswith(alias))
        else:
            found = any(form in said and form not in asked for form in _numbers_of(alias))
        if found:
            return True
    return any(_has_list(alias, asked, said) for alias in spellings)


def _numbers_of(phrase: str) -> list[str]:
    """With its regular plural, if it ends in a word long enough not to become another."""
    word = phrase.split()[-1]
    return [phrase, f"{phrase[:-1]}s "] if word.isalpha() and len(word) > 3 else [phrase]


def _has_list(alias: str, asked: str, said: str) -> bool:
    """Every item of "X, Y and Z", in any order."""
    items = [_phrase(item) for item in _BETWEEN_ITEMS.split(alias) if item.strip()]
    is_list = len(items) > 1 and _LAST_ITEM.search(alias) is not None
    return is_list and all(item.strip() and item in said and item not in asked for item in items)


def _words(text: str) -> str:
    """Lower-case words without accents or punctuation, with a space on both sides of each."""
    plain = unicodedata.normalize("NFKD", plain_notation(text))
    plain = "".join(c for c in plain if not unicodedata.combining(c))
    plain = re.sub(r"(?<=\d),(?=\d{3})", "", plain.casefold().replace("&", " and "))
    plain = re.sub(r"['\u2019]s\b|(?<=[a-z])\^|\\(?:boxed|fbox)", "", plain)
    words = _WORD.findall(re.sub(r"(?<![\w.)])\.(?=\d)", "0.", plain))
    return f" {' '.join(str(COUNTING_WORDS.get(word, word)) for word in words)} "


def _phrase(text: str) -> str:
    """Like `_words`, without a leading article. An inner one matters: "vitamin A"."""
    first, _, rest = _words(text).lstrip().partition(" ")
    return f" {rest}" if first in _ARTICLES and rest else _words(text)
