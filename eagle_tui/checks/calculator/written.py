"""Recomputing the arithmetic that an answer writes out, such as `17 * 23 = 391`.

A sum that does not add up is called wrong only if nothing else can be meant by it.
"""

import re
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import NamedTuple

from eagle_tui.checks.calculator.arithmetic import worked_out
from eagle_tui.claims.numbers import MONTH, value_of, with_decimal_points
from eagle_tui.claims.spans import without_code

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
# The only surroundings in which a sum surely begins, and surely ends.
_OPENING = re.compile(
    r"(?:^[ >]*(?:[-*•] +)?|(?:[^\W\d]|[:;=]|(?<!\\)[.,!?]) +|\D:|=)(?:\\?[(\[] ?|\$\$? ?|\*)?\Z"
)
_CLOSING = re.compile(
    r"(?:\*+|\$+| ?\\?[)\]])?(?:[.,;:]?\s*\Z|[.,;:] | = | (?:and|so|is|which|but|then|for) )"
)
_UNIT = re.compile(r" (?!x\b|and \d)\(?[^\W\d]|°| ?\\text")
_PART_OF_A_PHRASE = re.compile(
    rf"(?i)(?:\b(?:{MONTH}|(?<!')[a-z]|sqrt|root|log|ln|sin|cos|tan|mod|plus|minus|negative|times"
    r"|by|than|to|from|over|half|twice|double|if)"
    r"|[\d%)] (?!(?:is|are|gives|equals) )[^\W\d]+) +\(?\Z"
)
_OTHER_ARITHMETIC = re.compile(
    r"(?i)\b(?:binary|octal|hex|base[- ]?\d|radix|mod\b|modul[oau]|clock|overflow|wrap|boolean|xor"
    r"|concatenat|riddle|puzzle)"
)
_NOT_ASSERTED = re.compile(
    r"(?i)\b(?:false|wrong|incorrect|untrue|mistake|error|is not|isn't|suppose|pretend|slogan"
    r"|remainder|left over|leftover)"
)
_HEDGE = re.compile(r"(?i)\b(?:about|around|approx|rough|round|estimat|nearest|significant)")
_MAY_BE_ROUNDED = re.compile(r"(?<![$€£\d,.])(?:(?=[0.]*[1-9]\.?\d\.?\d)\d+\.\d+|0\.33|0\.67)")
_LOOK_BACK, _LOOK_AROUND = 12, 120
_NEAR_MISS = Fraction(3, 2)  # another unit changes a number by more
_SPELLINGS = ((r"\\times|\\cdot|[×x]", "*"), (r"\\div|÷", " / "), ("\u2212", "-"), ("[$€£]", ""))


class WrittenSum(NamedTuple):
    """The characters of its result, and the result that it should have."""

    start: int
    end: int
    value: Fraction
    right: bool

    @property
    def correction(self) -> str:
        whole = self.value.denominator == 1
        decimals = max(6 - len(str(abs(int(self.value)))), 2)
        if whole or abs(self.value) < 1:
            return f"{self.value.numerator:,}" if whole else f"{float(self.value):.6g}"
        return f"{float(self.value):,.{decimals}f}".rstrip("0").rstrip(".")


def written_sums(text: str, question: str = "") -> Iterator[WrittenSum]:
    """Those that are right, or plainly wrong. A result may be rounded either way at its last digit.

    The `question` may show that the arithmetic is of another sort, such as in octal.
    """
    prose = "" if _OTHER_ARITHMETIC.search(f"{question}\n{text}") else without_code(text)
    for match in _SUM.finditer(text):
        if _FORMULA_SO_FAR.search(text, max(match.start() - _LOOK_BACK, 0), match.start()):
            continue
        formula, stated = _plain(match["left"]), _plain(match["right"])
        if (value := worked_out(formula)) is None:
            continue
        right = _rounds_to(value, stated)
        if right or (prose[match.start() : match.end()] == match[0] and _is_wrong(match, value)):
            yield WrittenSum(*match.span("right"), value, right)


def _is_wrong(match: re.Match[str], value: Fraction) -> bool:
    text, (start, end) = match.string, match.span()
    before = text[max(start - _LOOK_AROUND, 0) : start].rpartition("\n")[2]
    after = text[end : end + _LOOK_AROUND].partition("\n")[0]
    formula, stated = _plain(match["left"]), _plain(match["right"])
    result, line = value_of(stated), before + after
    is_worded = bool(_UNIT.match(after)) and not _CLOSING.match(after)
    is_plain = _OPENING.search(before) and (is_worded or _CLOSING.match(after))
    if not is_plain or _PART_OF_A_PHRASE.search(before) or _NOT_ASSERTED.search(line):
        return False
    is_beginning = str(int(value)).startswith(stated.replace(",", ""))
    is_cut_off = is_beginning and text[end : end + 2] in ("", ",")
    sign = match["right"][0]
    may_convert = is_worded or (sign in "$€£" and sign not in match["left"])
    is_near = bool(value) and 1 / _NEAR_MISS < result / value < _NEAR_MISS
    if (may_convert and not is_near) or len(set(re.findall("[$€£]", match[0]))) > 1:
        return False
    zeros = len(stated) - len(stated.rstrip("0")) if "." not in stated else 0
    if is_cut_off or _is_no_sum(match) or (_HEDGE.search(line) and is_near):
        return False
    if value.denominator > 1 and zeros and 2 * abs(result - value) <= 10**zeros:
        return False
    readings = map(worked_out, _other_readings(formula, before))
    return not (
        any(each is not None and _rounds_to(each, stated) for each in readings)
        or _holds_as(with_decimal_points, formula, stated)
        or ("*" not in formula and "/" not in formula and _holds_as(_in_minutes, formula, stated))
        or _rounds_to(value, stated, _slack(match["left"], value))
    )


def _is_no_sum(match: re.Match[str]) -> bool:
    """A range, a score, a date, a time such as 0930, or bits."""
    left, right = match["left"], _plain(match["right"])
    ends = re.fullmatch(r"([\d,.]+) ?- ?([\d,.]+)", _plain(left))
    is_range = ends and value_of(ends[1]) < value_of(ends[2]) and right[0] != "-"
    has_hyphen = re.search(r"\d-[$€£]?\d", left) and " " in match[0]
    is_date = re.search(r"\d([-/])\d\d?\1\d|(?<![\d,.])0\d", left)
    is_binary = not re.search(r"[2-9.,$€£]", match[0])
    return bool(is_range or has_hyphen or is_date or is_binary)


def _other_readings(formula: str, before: str) -> Iterator[str]:
    yield re.sub(r"[\d.]+/[\d.]+", r"(\g<0>)", formula)  # 3/4 / 1/2
    if divided := re.fullmatch(r"(.+?)((?:\*[^-+]*)?/[^-+]+)", formula):
        yield f"({divided[1]}){divided[2]}"  # a mean, without its brackets
    if re.fullmatch(r"[^-+*]+/[^-+*]+", formula):
        yield f"100 * {formula}"  # in per cent
    if before.rstrip().endswith(("-", "*")):
        yield f"0 - {formula}"  # a minus sign that looks like a list's
    if re.search(r"\w \Z", before):
        yield formula.partition(" - ")[2]  # Week 2 - 3 x 4


def _holds_as(respelled: Callable[[str], str], formula: str, stated: str) -> bool:
    value = worked_out(respelled(formula))
    return value is not None and _rounds_to(value, respelled(stated))


def _in_minutes(text: str) -> str:
    """From times such as 9.45."""
    return re.sub(r"\b(\d\d?)\.([0-5]\d)\b", lambda t: str(60 * int(t[1]) + int(t[2])), text)


def _slack(left: str, value: Fraction) -> Fraction:
    """How far the result can move if a number such as 3.14 or 0.33 was rounded to be shown."""
    slack = Fraction()
    for number in _MAY_BE_ROUNDED.finditer(left):
        moved = worked_out(_plain(f"{left[: number.end()]}5{left[number.end() :]}"))
        slack += abs(moved - value) if moved is not None and number[0][-1] != "0" else 0
    return slack


def _rounds_to(value: Fraction, stated: str, slack: Fraction = Fraction()) -> bool:
    step = Fraction(1, 10 ** len(stated.partition(".")[2]))
    return abs(value_of(stated) - value) < step + slack


def _plain(formula: str) -> str:
    for spelling, operator in _SPELLINGS:
        formula = re.sub(spelling, operator, formula)
    return formula
