"""Questions that their units answer: a conversion, or a time, a distance or a rate."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from itertools import product
from typing import Any

from eagle_tui.checks.calculator.arithmetic import shown
from eagle_tui.checks.calculator.mentions import Amount, Mentions
from eagle_tui.checks.calculator.units import PARTS, Unit, converted, is_temperature, size_of
from eagle_tui.checks.calculator.working import Working

_END = r"(?: please| exactly| roughly| approximately| again| thanks| for me)? ?(?:[?.!,]|$)"
_IS = r"(?: (?:is|are|there|in|to|make|makes|up|equals?|do i need for|would|be|go|into))+"
_TO = r"(?:in|to|into|as|=|->|is|equals?)"
_OF, _LAST_UNIT = r"(?: of [a-z]+)?", rf"U(?=(?: and U)?{_END})"
_CONVERSIONS = (
    rf"Q(?: (?:of )?[a-z]+)?(?: is| be| converted)? ?{_TO} ?(?:a |an )?{_LAST_UNIT}",
    rf"Q{_OF},? (?:is|equals|=|makes)(?: equal to)? (?:how many|what in) U{_END}",
    rf"(?:how (?:many|much)|number of) U{_OF}{_IS} (?:an? Q[a-z ]*|Q|that|this|it){_OF}{_END}",
    rf"\b(?:that|this|it|am i|is s?he|(?:i|s?he) weighs?|my [a-z]+)(?: be)? {_TO} {_LAST_UNIT}",
    rf"Q[,.]? (?:in|how many) U{_END}",
)
_WANTED = r"(?:how many|\bin|\b(?:my|the|what)(?: average)?) U"
_MORE_TO_IT = (
    "each|every|twice|half|double|triple|weekly|daily|monthly|yearly|plus|rises?|drops?|change"
    "|increase|difference|round trip|and back|perimeter|left|remaining|should|safe|recommended"
    "|triangle|circle|cylinder|cone|radius|diameter"
)
_MOST_QUANTITIES = 3
_FLUID = {"oz": "US fl oz"}
# What else a name can mean. The first reading that fits is the calculator's own.
_READINGS: tuple[Mapping[str, str], ...] = (
    {},
    _FLUID,
    {"US pints": "UK pints", "US gallons": "UK gallons", "US cups": "metric cups"}
    | {"kB": "KiB", "MB": "MiB", "GB": "GiB", "TB": "TiB"}
    | {"US tons": "tonnes", "years": "Julian years"},
)
_SPANS = ("seconds", "minutes", "hours")
_OF_TIME = {*_SPANS, "days", "weeks", "months", "years"}
_Quantity = tuple[Fraction, Unit]


def conversions(question: Mentions, target: Unit | None = None) -> Iterator[Working]:
    """One for each way to read its units. Without a `target`, the question must ask for one."""
    amounts = question.amounts
    quantities = [(each.value, each.unit) for each in amounts if each.unit]
    if not 0 < len(quantities) == len(amounts) <= _MOST_QUANTITIES or question.says(_MORE_TO_IT):
        return
    target = target or _target(question, [unit for _, unit in quantities])
    names = {unit.name for _, unit in quantities} | {target and target.name}
    if target is None or ("months" in names and names & {"weeks", "days", *_SPANS}):
        return
    for reading in _READINGS:
        read, unit = [(v, u.read_as(reading)) for v, u in quantities], target.read_as(reading)
        words = [as_asked(question, each, reading) for each in amounts]
        if found := _combined(read, words, unit):
            sum_, value = found
            if unit == Unit("hours") and unit not in question.units and value < 1:
                value, unit = 60 * value, Unit("minutes")
            meant = _FLUID if unit.name in _FLUID.values() else reading
            yield measured(sum_, value, unit)._replace(reading=meant)


def guessed_conversions(question: Mentions) -> list[Working]:
    """For one quantity and one other unit, in whatever words. It may be no conversion at all."""
    given = [each.unit for each in question.amounts]
    others = {each for each in question.units if each not in given and each.name not in _OF_TIME}
    if len(given) != 1 or len(others) != 1 or question.says("U of"):
        return []
    with suppress(ArithmeticError):
        return list(conversions(question, others.pop()))
    return []


def measured(sum_: str, value: Fraction, unit: Unit) -> Working:
    """Hours, feet and the like are also given in their parts."""
    result, whole = in_words(value, unit), int(value)
    if unit.name in ("ft", "stone", "lb", "weeks", "hours", "minutes") and unit.power == 1:
        part, count = PARTS[unit.name]
        if whole > 0 and 0 < (rest := round((value - whole) * count, 1)) < count:
            parts = (
                in_words(Fraction(whole), Unit(unit.name)),
                in_words(rest, unit._replace(name=part)),
            )
            sum_ += f" = {' '.join(parts)}"
    return Working(f"{sum_} = {result}", result, value, unit)


def in_words(value: Fraction, unit: Unit) -> str:
    name = str(unit)
    if value == 1 and not unit.per:
        name = "inch" if name == "inches" else name.removesuffix("s")
    return f"{shown(value)} {name}"


def as_asked(question: Mentions, amount: Amount, reading: Mapping[str, str] | None = None) -> str:
    assert amount.unit is not None
    unit, typed = amount.unit.read_as(reading or {}), question.text[amount.start : amount.end]
    return in_words(amount.value, unit) if amount.is_decimal or unit != amount.unit else typed


def _target(question: Mentions, units: list[Unit]) -> Unit | None:
    if len(units) == 1:
        target = next(filter(None, map(question.unit_at, _CONVERSIONS)), None)
        others = [each for each in question.units if is_temperature(each)]
        if not target and is_temperature(units[0]) and question.says("oven|convert"):
            target = others[0] if others else None
        return None if target == units[0] else target
    if question.says("pace"):
        lengths = [u.name for u in (*units, *question.units) if u.name in ("km", "miles")]
        return Unit("minutes", per=lengths[-1]) if lengths else None
    if wanted := question.unit_at(_WANTED):
        return wanted
    if question.says("how long"):
        return Unit("hours")
    length = next((each.name for each in units if each.name in ("km", "miles", "m")), None)
    if length and question.says("how fast|speed"):
        return Unit(length, per="seconds" if length == "m" else "hours")
    if length and question.says("how far"):
        return Unit(length)
    if question.says("area|volume") and len(set(units)) == 1:
        return units[0]._replace(power=len(units)) if units[0].power == 1 else None
    return None


def _combined(
    quantities: list[_Quantity], words: list[str], target: Unit
) -> tuple[str, Fraction] | None:
    """The one way to multiply and divide them all that gives the `target`'s dimension."""
    if len(quantities) == 1 and (value := converted(*quantities[0], target)) is not None:
        return words[0], value
    units = [target, *(unit for _, unit in quantities)]
    if any(map(is_temperature, units)) or (len(quantities) == 1 and not target.per):
        return None
    sizes, wanted, found = [v * size_of(unit) for v, unit in quantities], size_of(target), []
    for powers in product(*((1,) if size.unitless else (1, -1) for size in sizes)):
        total: Any = math.prod(size**power for size, power in zip(sizes, powers, strict=True))
        if total.units == wanted.units:
            above, below = (
                [w for w, p in zip(words, powers, strict=True) if p == side] for side in (1, -1)
            )
            sum_ = " ÷ ".join([" × ".join(above), *below]) if above else words[0]
            found.append((sum_, Fraction(total.m / wanted.m)))
    return found[0] if len(found) == 1 else None
