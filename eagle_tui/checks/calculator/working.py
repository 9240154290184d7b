"""What the calculator has worked out, and how an answer stands to it."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date
from fractions import Fraction
from typing import Literal, NamedTuple

from eagle_tui.checks.calculator.mentions import WEEKDAYS, Amount, Mentions, Time
from eagle_tui.checks.calculator.units import PARTS, Unit, converted

_SENTENCE_END = re.compile(r"[.!?]\s|\n")
_OPERATOR = r"(?:[+×÷/^]|\*(?!\*)|\\times|\\div|\\cdot| [-x] )"
_BEFORE_OPERAND = re.compile(rf"[\w)%] ?{_OPERATOR} ?\(?\Z")
_AFTER_OPERAND = re.compile(rf"\)? ?{_OPERATOR} ?[($€£\d]")
_LOOK_BACK = 12
# As shares of the value: a fair rounding, a rounded factor, and a cook's round measure.
_ROUNDED, _CUT_SHORT, _ROUGH = Fraction(1, 200), Fraction(1, 1000), Fraction(1, 40)

Standing = Literal["same", "near", "differs", "absent"]
_BEST_FIRST: tuple[Standing, ...] = ("same", "near", "differs", "absent")


class Working(NamedTuple):
    """`text` ends in the `result`, which shows the `value`. A text as a value is a weekday.

    `reading` says what it took the names of some units to mean.
    """

    text: str
    result: str
    value: Fraction | date | Time | str
    unit: Unit | None = None
    reading: Mapping[str, str] = {}


class Comparison(NamedTuple):
    """Of the value that an answer gives at the characters `start` to `end`.

    A `near` one is rounded far, or is right in another sense. `gap` is from 0 to 1.
    """

    standing: Standing
    start: int
    end: int
    gap: float = 1.0

    @property
    def rank(self) -> tuple[int, float]:
        return _BEST_FIRST.index(self.standing), self.gap


def compared(working: Working, question: Mentions, answer: Mentions) -> Comparison:
    """An answer gives its result at the start or at the end. Elsewhere, it may be a step."""
    if isinstance(working.value, Fraction):
        stated = list(_of_amounts(working, working.value, question, answer))
    elif isinstance(working.value, Time):
        stated = list(_of_times(working.value, question, answer))
    else:
        stated = list(_of_days(working.value, question, answer))
    if not stated:
        return Comparison("absent", 0, len(answer.text))
    opening = _SENTENCE_END.split(answer.text, 1)[0]
    first = [e for e in stated if e.start < len(opening) and "=" not in opening[: e.start]]
    best = min([*first[:1], *first[-1:], stated[-1]], key=lambda each: each.rank)
    if best.standing == "differs" and any(each.standing == "same" for each in stated):
        return best._replace(standing="near")
    return best


def _of_amounts(
    working: Working, value: Fraction, question: Mentions, answer: Mentions
) -> Iterator[Comparison]:
    given, text = {each.value for each in question.amounts if not each.implied}, answer.text
    amounts = [each for each in answer.amounts if _may_be_result(each, text)]
    if not question.times:  # a pace or a duration, such as 5:30
        for time in (each for each in answer.times if not each.has_half):
            span, minutes = time[:2], Fraction(time.minutes, 60)
            amounts.append(Amount(*span, minutes, Fraction(1, 60), span, working.unit))
    amounts.sort(key=lambda each: each.start)
    for amount in amounts:
        readings = _readings(amount, working, value)
        found = (Comparison(s, amount.start, amount.end, gap) for s, gap in readings)
        best = min(found, key=lambda each: each.rank, default=None)
        is_echo = any(amount.value == e.value and amount.unit == e.unit for e in question.amounts)
        may_echo = not working.unit and amount == amounts[-1]  # 4096 / 64 is 64
        is_same = best is not None and best.standing == "same"
        is_new = (may_echo or not is_echo) if is_same else not (is_echo or amount.value in given)
        if best and is_new:
            yield best


def _may_be_result(amount: Amount, text: str) -> bool:
    before = text[max(amount.start - _LOOK_BACK, 0) : amount.start]
    is_label = re.search(r"(?:^|\n|Step ) *\Z", before) and re.match(r"[.:)] ", text[amount.end :])
    is_operand = _BEFORE_OPERAND.search(before) or _AFTER_OPERAND.match(text, amount.end)
    return not (amount.implied or is_label or is_operand)


def _readings(
    amount: Amount, working: Working, value: Fraction
) -> Iterator[tuple[Standing, float]]:
    own = amount.unit.read_as(working.reading) if amount.unit else None
    unit, scales = working.unit, [Fraction(1)]
    is_rounded_early = any(sign in working.text for sign in "π√^")
    if unit and own and not (unit.per and own == Unit(unit.name)):  # "5 minutes" may be a pace
        if (in_its_unit := converted(value, unit, own)) is None:
            return
        value = in_its_unit
    elif not unit:  # a formula's value has no unit, and "20% less" has no sign
        value = abs(value) if amount.value > 0 and amount.sign == "%" else value
        scales += [Fraction(100)] * (amount.sign == "%")
        scales += [Fraction(1, PARTS[own.name][1])] if own and own.name in PARTS else []
    for true in (value * scale for scale in scales):
        off = abs(amount.value - true)
        gap = off / max(abs(true), abs(amount.value)) if off else off
        is_count = bool(unit and unit.name in ("days", "years")) and true.denominator == 1
        is_measure = (unit is not None or is_rounded_early) and true.denominator > 1
        is_cut_short = gap <= _CUT_SHORT and (is_measure or off < amount.step)
        if is_cut_short or (2 * off <= amount.step and gap <= _ROUNDED):
            yield "same", float(gap)
        elif off < amount.step or (is_measure and gap <= _ROUGH) or (is_count and off == 1):
            yield "near", float(gap)
        else:
            yield "differs", min(float(gap), 1)


def _of_times(value: Time, question: Mentions, answer: Mentions) -> Iterator[Comparison]:
    given = {each.minutes for each in question.times} - {value.minutes}
    for each in (each for each in answer.times if each.minutes not in given):
        hours = 12 if each.is_open or value.is_open else 24
        is_same = not (each.minutes - value.minutes) % (60 * hours)
        yield Comparison("same" if is_same else "differs", each.start, each.end, 1 - is_same)


def _of_days(value: date | str, question: Mentions, answer: Mentions) -> Iterator[Comparison]:
    """A date is not right beside the wrong weekday."""
    name = value if isinstance(value, str) else WEEKDAYS[value.weekday()]
    given = {each.name for each in question.weekdays} - {name}
    weekdays = [
        Comparison("same" if each.name == name else "differs", each.start, each.end)
        for each in answer.weekdays
        if each.name not in given
    ]
    if isinstance(value, str):
        yield from weekdays
        return
    asked = {each.in_year(each.year or value.year) for each in question.days} - {value}
    for each in (each for each in answer.days if not each.is_relative):
        day = None
        with suppress(ValueError):
            day = each.in_year(each.year or value.year)
        beside = [w for w in weekdays if 0 < each.start - w.end <= len(", the ")]
        if day == value:
            yield min(beside, default=Comparison("same", each.start, each.end, 0))
        elif day not in asked:
            yield Comparison("differs", each.start, each.end)
