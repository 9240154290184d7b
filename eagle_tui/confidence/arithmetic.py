"""Recomputing the arithmetic that an answer writes out, such as `17 * 23 = 391`."""

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

# The bounds on digits and terms keep every value small.
_NUMBER = r"[$€£]?(?:\d{1,3}(?:,\d{3}){1,5}|\d{1,18})(?:\.\d{1,12})?"
_OPERATOR = r" ?(?:[-+*/×÷\u2212]|\\times|\\cdot|\\div) ?| x "
_TERM = rf"\({{0,3}}{_NUMBER}\){{0,3}}"
_SUM = re.compile(
    rf"(?<![\d\\])(?P<left>{_TERM}(?:(?:{_OPERATOR}){_TERM}){{1,30}}) ?= ?(?P<right>-?{_NUMBER})"
    # The result is not the start of another formula, a share, or a mixed number.
    rf"(?![\d%^(a-zA-Z]|[.,:]\d|(?:{_OPERATOR})[$€£(\d]| \d"
    r"| ?(?:R\b|rem|with|%|\\%|[mb]illion|in base|\(?mod))"
)
# What comes before the end of a longer formula. A dash that opens a line is a list's.
_FORMULA_SO_FAR = re.compile(rf"(?:[\w.,)^%!]|[\d)] |\bof |\S(?:{_OPERATOR}| ?\^ ?)|-)\Z")
_LOOK_BACK = 12
_LARGEST_VALUE = 10**60
_PIECE = re.compile(r"[\d,.]+|[-+*/()]")
_SPELLINGS = {
    "\\times": "*",
    "\\cdot": "*",
    "×": "*",
    "x": "*",
    "\\div": "/",
    "÷": "/",
    "\u2212": "-",
}


class WrittenSum(NamedTuple):
    """The characters of its result, and the result that it should have."""

    start: int
    end: int
    value: Fraction
    right: bool

    @property
    def correction(self) -> str:
        whole = self.value.denominator == 1
        return f"{self.value.numerator:,}" if whole else f"{float(self.value):,.6g}"


def written_sums(text: str) -> Iterator[WrittenSum]:
    """A result counts as right if it is the value, rounded either way at its last digit."""
    for match in _SUM.finditer(text):
        if _FORMULA_SO_FAR.search(text, max(match.start() - _LOOK_BACK, 0), match.start()):
            continue
        formula = match["left"]
        for spelling, operator in _SPELLINGS.items():
            formula = formula.replace(spelling, operator)
        pieces = _PIECE.findall(formula)[::-1]
        try:
            value = _sum(pieces)
        except (ZeroDivisionError, IndexError):  # the second for a bracket that is never closed
            continue
        if not pieces and abs(value) < _LARGEST_VALUE:
            stated = re.sub(r"[$€£,]", "", match["right"])
            step = Fraction(1, 10 ** len(stated.partition(".")[2]))
            yield WrittenSum(*match.span("right"), value, abs(Fraction(stated) - value) < step)


def has_wrong_sum(text: str) -> bool:
    return not all(each.right for each in written_sums(text))


def _sum(pieces: list[str]) -> Fraction:
    """Takes what it reads from the end of `pieces`."""
    value = _product(pieces)
    while pieces and pieces[-1] in "+-":
        value += _product(pieces) if pieces.pop() == "+" else -_product(pieces)
    return value


def _product(pieces: list[str]) -> Fraction:
    value = _factor(pieces)
    while pieces and pieces[-1] in "*/":
        value *= _factor(pieces) if pieces.pop() == "*" else 1 / _factor(pieces)
    return value


def _factor(pieces: list[str]) -> Fraction:
    if (piece := pieces.pop()) != "(":
        return Fraction(piece.replace(",", ""))
    value = _sum(pieces)
    pieces.pop()
    return value
