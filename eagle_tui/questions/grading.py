"""Whether a model's answer, often a whole sentence, is one of the accepted ones."""

import re
import unicodedata
from decimal import Decimal
from string import ascii_uppercase

from eagle_tui.questions.question import Question

_COUNTING = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen twenty"
)
_NUMBER_WORDS = {word: str(value) for value, word in enumerate(_COUNTING.split())}
_ARTICLES = ("a", "an", "the")
_NUMBER = re.compile(r"(?:(?<![\w)])-\$?)?(?<![\d.])(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?")
_YEAR = re.compile(r"(?<![\d,.])(?:1\d|20)\d\d(?![\d]|[,.]\d)")
_NOTE = re.compile(r" \([^()]*\)$")  # as in "Mercury (planet)"
_LAST_ITEM = re.compile(r" (?:and|&) ", re.I)
_BETWEEN_ITEMS = re.compile(r",| (?:and|&) ", re.I)
_STATED_LETTER = re.compile(
    r"(?i:answer|option|choice)(?i:\s+is|\s+would be)?\W{0,6}([A-Z])(?=[^\w ]|\s*$| (?i:is)\b)"
)
_LEADING_LETTER = re.compile(r"\W*([A-Z])(?=[^\w ']|\s*$)")
_LETTER_AS_LABEL = re.compile(r"(?<![\w.])([A-Z])[.):](?!\w)")


def is_correct(question: Question, answer: str) -> bool:
    if question.choices:
        return chosen_letter(question, answer) in question.answers
    if all(_NUMBER.fullmatch(accepted) for accepted in question.answers):
        return _has_final_number(question, answer)
    return _has_alias(question, answer)


def chosen_letter(question: Question, answer: str) -> str | None:
    """The letter that the answer states or opens with, else the one choice that it spells out."""
    letters = ascii_uppercase[: len(question.choices)]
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


def _has_final_number(question: Question, answer: str) -> bool:
    """The last number that the answer adds to those in the question."""
    accepted = {_value(text) for text in question.answers}
    pattern = _NUMBER
    if all(_YEAR.fullmatch(text) for text in question.answers) and _asks_for_date(question):
        pattern = _YEAR  # in "1815, on 18 June" the day is not the result
    numbers = [_value(text) for text in pattern.findall(answer)]
    if not numbers:
        words = re.findall(r"[a-z]+", answer.lower())
        numbers = [Decimal(_NUMBER_WORDS[word]) for word in words if word in _NUMBER_WORDS]
    echoes = {_value(text) for text in pattern.findall(question.question)} - accepted
    final = [number for number in numbers if number not in echoes][-1:]
    return bool(accepted.intersection(final))


def _asks_for_date(question: Question) -> bool:
    return bool(re.search(r"^when\b|\b(what|which) year\b", question.question, re.I))


def _value(number: str) -> Decimal:
    return Decimal(number.replace(",", "").replace("$", ""))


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
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    plain = re.sub(r"(?<=\d),(?=\d{3})", "", plain.casefold().replace("&", " and "))
    plain = re.sub(r"['\u2019]s\b", "", plain)
    # A decimal is one word, and "C++" or "C#" is not "C".
    words = re.findall(r"\d+\.\d+|[^\W_]+(?:\+\+|#)?", plain)
    return f" {' '.join(_NUMBER_WORDS.get(word, word) for word in words)} "


def _phrase(text: str) -> str:
    """Like `_words`, without a leading article. An inner one matters: "vitamin A"."""
    first, _, rest = _words(text).lstrip().partition(" ")
    return f" {rest}" if first in _ARTICLES and rest else _words(text)
