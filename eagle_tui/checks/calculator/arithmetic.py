"""Working a formula out in fractions, within bounds, and showing a number."""

import decimal
import math
import re
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction

from eagle_tui.claims.numbers import value_of

_PIECE = re.compile(r"[\d,.]+|[a-z]+|\S")
_LARGEST_VALUE = 10**60
# Its precision and range bound the cost of a power.
_DECIMALS = decimal.Context(70, decimal.ROUND_HALF_UP, -99, 99)
_DECIMALS.traps[decimal.Underflow] = True
_FUNCTIONS: dict[str, Callable[[Fraction], Fraction | int]] = {
    "sqrt": lambda value: Fraction(_DECIMALS.sqrt(_decimal(value))),
    "ceil": math.ceil,
    "floor": math.floor,
    "-": lambda value: -value,
}
_SIGNS = {" * ": " × ", " / ": " ÷ ", "sqrt": "√", "pi": "π"}
_SIGNS |= {"ceil": "round up ", "floor": "round down "}
_SHOWN_DIGITS, _EXACT_PLACES = 5, 6


def worked_out(formula: str) -> Fraction | None:
    """As on a pocket calculator, `80 - 25%` is 60. None if it has no value, or a huge one."""
    pieces = _PIECE.findall(formula)[::-1]
    with suppress(ArithmeticError, IndexError, ValueError, RecursionError):
        value = _sum(pieces)
        if not pieces and abs(value) < _LARGEST_VALUE:
            return value
    return None


def shown(value: Fraction, *, is_money: bool = False) -> str:
    places = max(_SHOWN_DIGITS - 1 - _decimal(value).adjusted(), 2)
    if in_cents := is_money and abs(value) >= 1:
        places = 2
    elif (value * 10**_EXACT_PLACES).denominator == 1:
        places = _EXACT_PLACES
    text = f"{_DECIMALS.quantize(_decimal(value), decimal.Decimal(10) ** -places):,f}"
    return text.removesuffix(".00") if in_cents else text.rstrip("0").rstrip(".")


def numeral(value: Fraction) -> str:
    """Exact, such as 0.75 or 2/3."""
    is_decimal = (value * 10**_EXACT_PLACES).denominator == 1
    return shown(value).replace(",", "") if is_decimal else str(value)


def typeset(formula: str) -> str:
    formula = re.sub(r"sqrt\(([\d.]+)\)", r"sqrt\1", formula)
    for plain, sign in _SIGNS.items():
        formula = formula.replace(plain, sign)
    return formula


def _decimal(value: Fraction) -> decimal.Decimal:
    return _DECIMALS.divide(value.numerator, value.denominator)


def _sum(pieces: list[str]) -> Fraction:
    """Takes what it reads from the end of `pieces`."""
    value, is_share = _product(pieces)
    while pieces and pieces[-1] in "+-":
        sign = 1 if pieces.pop() == "+" else -1
        term, adds_share = _product(pieces)
        value += sign * term * (value if adds_share and not is_share else 1)
    return value


def _product(pieces: list[str]) -> tuple[Fraction, bool]:
    """And whether it is a percentage alone."""
    is_share = pieces[-2:-1] == ["%"]
    value = _power(pieces)
    while pieces and pieces[-1] in "*/":
        value *= _power(pieces) if pieces.pop() == "*" else 1 / _power(pieces)
        is_share = False
    return value, is_share


def _power(pieces: list[str]) -> Fraction:
    if (piece := pieces.pop()) in _FUNCTIONS:
        return Fraction(_FUNCTIONS[piece](_power(pieces)))
    if piece == "(":
        value = _sum(pieces)
        if pieces.pop() != ")":
            raise ValueError("a bracket is not closed")
    else:
        value = Fraction(math.pi) if piece == "pi" else value_of(piece)
    if pieces[-1:] == ["%"]:
        pieces.pop()
        value /= 100
    if pieces[-1:] == ["^"]:
        pieces.pop()
        value = Fraction(_DECIMALS.power(_decimal(value), _decimal(_power(pieces))))
    return value
