"""Recognising a model that has begun to go round in circles."""

import re
from collections.abc import Iterator
from fractions import Fraction
from string import ascii_letters

from eagle_tui.claims.numbers import CALENDAR_WORD, DECIMAL, value_of

_LOOKED_AT = 4000
_LIST_NUMBER = re.compile(r"(?<!\S)\d+[.)] ")
# How often something must stand there, and how many characters that must fill.
_ITEMS, _PHRASES, _FIGURES = (8, 100), (4, 600), (4, 2000)
_STEPS = (12, 400)
_ASKS_FOR_A_SERIES = re.compile(
    r"(?i)\b(?:list|table|tabell?|count(?:ing|down)?\b|each|every|all\b|series|sequence|schedule"
    r"|calendar|plan|multiples|powers|steps|song|lyrics|repeat|continue|go on|keep going|rest\b"
    r"|print|output|generate|csv|json|\d+ times\b(?! \d))"
)
_LONGEST_SERIES = 100
_LAST_DAY = 31


def is_looping(text: str, question: str) -> bool:
    """Whether it ends in many copies of something, numbered or not, that was not asked for."""
    tail = text[-_LOOKED_AT:].rstrip("0123456789.) ")
    return _repeats(_LIST_NUMBER.sub("", tail), question) or _counts_on(tail, question)


def _units(tail: str, times: int) -> Iterator[str]:
    """Whatever it ends in so many copies of, shortest first."""
    for size in range(1, len(tail) // times + 1):
        if tail[-1] == tail[-1 - size] and tail.endswith(tail[-size:] * times):
            yield tail[-size:]


def _repeats(tail: str, question: str) -> bool:
    for unit in _units(tail, _PHRASES[0]):
        words = re.findall(r"[^\W\d_]+", unit.casefold())
        if words and all(word in question.casefold() for word in words):
            continue
        is_item = words and not unit.isalnum()
        rules = (_ITEMS, _PHRASES) if is_item else (_PHRASES,) if words else (_FIGURES,)
        if any(tail.endswith(unit * max(times, fill // len(unit))) for times, fill in rules):
            return True
    return False


def _counts_on(tail: str, question: str) -> bool:
    """Whether it ends in copies whose numbers or dates move steadily, with no end in sight."""
    if _ASKS_FOR_A_SERIES.search(question):
        return False
    # The last word may be half a month, or half a number.
    tail = tail.rstrip(ascii_letters + ",")
    shape = CALENDAR_WORD.sub("M", DECIMAL.sub("0", tail))
    unit = next(_units(shape, _STEPS[0]), "")
    if "0" not in unit or "|" in unit or not re.search(r"[^\W\d_]|=", unit):
        return False
    times, width = max(_STEPS[0], _STEPS[1] // len(unit)), unit.count("0")
    if not shape.endswith(unit * times):
        return False
    numbers = list(map(value_of, DECIMAL.findall(tail)[-times * width :]))
    columns = [numbers[index::width] for index in range(width)]
    constants = {column[0] for column in columns if len(set(column)) == 1}
    ends = {Fraction(), *map(value_of, DECIMAL.findall(question))} - constants
    return not any(_has_a_purpose(column, ends) for column in columns if len(set(column)) > 1)


def _has_a_purpose(column: list[Fraction], ends: set[Fraction]) -> bool:
    """Numbers that jump about are data, unless they are days. Steady ones may near an end."""
    if sorted(column) not in (column, column[::-1]):
        return max(column) > _LAST_DAY
    step = (column[-1] - column[0]) / (len(column) - 1)
    return any(0 <= (end - column[-1]) / step <= _LONGEST_SERIES for end in ends)
