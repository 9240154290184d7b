"""Numbers as people and models write them: in plain text, Unicode or LaTeX.

Stored profiles depend on where `NUMERAL` and `MONTH` match, since those cut an answer into words.
"""

import math
import re
import unicodedata
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

NUMERAL = r"\d+(?:[.,]\d+)*"
DECIMAL = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
MONTH = "(?:January|February|March|April|May|June|July|August|September|October|November|December)"
CALENDAR_WORD = re.compile(rf"\b(?:{MONTH}|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day)\b")
YEAR = re.compile(r"(?<![\d,.])(?:1\d|20)\d\d(?!\d|[,.]\d)")

_COUNTING = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen twenty"
)
COUNTING_WORDS = {word: value for value, word in enumerate(_COUNTING.split())}
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_WORD_VALUES = COUNTING_WORDS | {word: 10 * tens for tens, word in enumerate(_TENS, 2)}
SPELLED = re.compile(
    rf"(?ai)\b(?:(?:{'|'.join(_TENS)})[- ](?:{'|'.join(_COUNTING.split()[1:10])})"
    rf"|{'|'.join(_WORD_VALUES)})\b"
)
SCALES = {"dozen": 12, "hundred": 100, "thousand": 1000}
SCALES |= {"million": 10**6, "billion": 10**9, "trillion": 10**12}
# Each unit's spellings. The first is its name.
_UNIT_TEXT = """
%|percent|per cent, $|dollar|usd, €|euro|eur, £|gbp, cent, pence, am|a.m., pm|p.m.,
°c|c|celsius|degrees celsius|degrees c, °f|f|fahrenheit|degrees fahrenheit|degrees f, kelvin,
mm|millimetre|millimeter, cm|centimetre|centimeter, m|metre|meter, km|kilometre|kilometer,
inch|inches, ft|foot|feet, yd|yard, mi|mile, acre, hectare, mph|miles per hour,
km/h|kph|kilometres per hour|kilometers per hour, m/s|metres per second|meters per second,
mg|milligram, g|gram, kg|kilogram|kilo, tonne|ton, oz|ounce, lb|pound, ml|millilitre|milliliter,
l|litre|liter, tsp|teaspoon, tbsp|tablespoon, cup, pint, quart, gallon, ms|millisecond, sec|second,
min|minute, h|hr|hour, day, week, month, year, decade, century|centuries, bit, byte, kb|kilobyte,
mb|megabyte, gb|gigabyte, tb|terabyte, w|watt, kw|kilowatt, kwh, volt, hz|hertz, khz, mhz, ghz
"""
_UNITS = {
    spelling: unit.split("|")[0]
    for unit in re.split(r",\s", _UNIT_TEXT.strip())
    for spelling in unit.split("|")
}
_AFTER_NUMBER = re.compile(
    rf"(?ai)(?:st|nd|rd|th)?(?P<scales>(?: (?:{'|'.join(SCALES)})\b){{0,3}})(?P<era> BCE?\b)?"
    rf"(?:[ -]?(?P<square>square |cubic )?"
    rf"(?P<unit>{'|'.join(map(re.escape, sorted(_UNITS, key=len, reverse=True)))})s?(?!\w))?"
)
_WITH_COMMA = re.compile(r"(?<![\d.,])(?:[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?|\d+,\d+)(?![.,]?\d)")

_BOX = re.compile(r"\\(?:boxed|fbox)(?:\s*\{| +([^\s$]+))")
_SIGNS = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2212\u2796\u02d7\ufe63\uff0d", "-")
    | dict.fromkeys("\u2044\u2215", "/")
    | dict.fromkeys("\xa0\u2009\u202f", " ")
    | {"π": " pi ", "√": " sqrt"}
)
_SUPERSCRIPTS = re.compile("[⁺⁻]?[⁰¹²³⁴-⁹]+")
_ONE_CHARACTER_FRACTION = re.compile("[¼-¾⅐-⅞]")
_PART = r"\s*(\{[^{}]*\}|\d)"
_FRACTION = re.compile(rf"\\[cdt]?frac{_PART}{_PART}")
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\{([,.])\}", r"\1"),
        (r"\\!|\\(?:left|right|displaystyle)\b|\\(?=[$%])", ""),
        (r"\\[,;: ]|\\q?quad\b|(?<=\d)~", " "),
        (r"\\(?:text|math|mbox)[a-z]{0,6}\s*\{([^{}]*)\}", r"\1"),
        (r"\^\s*(?:\\circ|\{\\circ\})", "°"),
        (r"\\(?:times|cdot)\b", "×"),
        (r"\\sqrt\s*(?:\{(\w+)\})?", r" sqrt\1"),
        (r"\\pi\b", " pi "),
        (r"([_^])[{(]\s*([-+]?[\w.]+)\s*[})]", r"\1\2"),
        (r"(?<![A-Za-z])([cmk]?m|ft|in)([23])\b", r"\1^\2"),
        (r"(?i)(?:\bnegative|^minus|(?<=\bis )minus) (?=\d)", "-"),
    )
]

_DECIMAL = r"(?:(?:\d{1,3}(?:,\d{3})+(?!\d)|\d{1,3}(?: \d{3})+(?![\d/])|\d+)(?:\.\d+)?|\.\d+)"
_NUMBER = re.compile(
    rf"""
    (?:\^[-+]?|(?<=[A-Za-z])_)[\d.]+  # the exponent of a unit, or an index: no number of its own
    | (?P<inside>sqrt[ ({{]?|/[ (]?)?
      (?P<minus>(?<![\w)}}])-[$€£]?)?
      (?<!\d)(?<!\d\.)(?!(?<=[\w.)])\.)
      (?:(?P<whole>\d+)[ ](?=\d+/\d))?
      (?P<digits>{_DECIMAL.replace(" ", "[ ]")})
      (?:(?:[eE]|[ ]*[×x*·][ ]*10\^)(?P<tens>[-+]?\d+) | \^(?P<power>[-+]?\d+(?!\.?\d)))?
      (?:[ ]?/[ ]?(?P<below>-?{_DECIMAL.replace(" ", "[ ]")}))?
      (?P<continued>\^|[ ]*pi\b)?
    """,
    re.VERBOSE,
)
_LONGEST_POWER = 2000  # digits


class Number(NamedTuple):
    """`value` is None where it is not worked out, as for a root.

    `expression` is how a fraction or a power is written, and is empty for other numbers.
    """

    value: Fraction | None
    expression: str = ""


class Quantity(NamedTuple):
    """`value` includes a scale word, and is negative for a year BC. `unit` may be empty."""

    start: int
    end: int
    value: Fraction
    unit: str


def last_boxed(text: str) -> str | None:
    """What the last \\boxed{...} holds, if it is closed."""
    for box in list(_BOX.finditer(text))[-1:]:
        if box[1]:
            return box[1]
        depth = 1
        for brace in re.finditer(r"(?<!\\)[{}]", text[box.end() :]):
            depth += 1 if brace[0] == "{" else -1
            if not depth:
                return text[box.end() : box.end() + brace.start()].strip()
    return None


def plain_notation(text: str) -> str:
    """With one way to write a minus sign, a fraction and an exponent, and no LaTeX spacing."""
    text = _SUPERSCRIPTS.sub(lambda run: "^" + unicodedata.normalize("NFKC", run[0]), text)
    text = _ONE_CHARACTER_FRACTION.sub(
        lambda sign: _apart(sign) + unicodedata.normalize("NFKC", sign[0]), text
    ).translate(_SIGNS)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return _FRACTION.sub(lambda f: f"{_apart(f)}{_operand(f[1])}/{_operand(f[2])}", text)


def numbers_in(plain: str) -> list[Number]:
    return [_number(match) for match in _NUMBER.finditer(plain) if match["digits"]]


def as_number(plain: str) -> Number | None:
    """The number that is all of the text, if its value is known."""
    match = _NUMBER.fullmatch(plain)
    number = _number(match) if match and match["digits"] else None
    return number if number and number.value is not None else None


def quantities_in(plain: str) -> list[Quantity]:
    found = []
    for match in _NUMBER.finditer(plain):
        after = _AFTER_NUMBER.match(plain, match.end())
        if match["digits"] and after:
            if (value := _number(match).value) is None:  # as in 2 pi
                value = value_of(match["digits"]) * (-1 if match["minus"] else 1)
            value *= math.prod(SCALES[word] for word in after["scales"].lower().split())
            currency = plain[max(match.start("digits") - 1, 0) : match.start("digits")]
            unit = currency if currency in ("$", "€", "£") else after["unit"] or ""
            unit = (after["square"] or "").lower() + _UNITS.get(unit.lower(), "")
            found.append(
                Quantity(match.start(), after.end(), -value if after["era"] else value, unit)
            )
    return found


def in_digits(text: str) -> str:
    """With the numbers under a hundred that it spells out in English written in digits."""
    return SPELLED.sub(
        lambda said: str(sum(_WORD_VALUES[word] for word in re.split("[- ]", said[0].lower()))),
        text,
    )


def with_decimal_points(text: str) -> str:
    """From a text that writes 1.000,5 for 1000.5."""
    return _WITH_COMMA.sub(lambda number: number[0].replace(".", "").replace(",", "."), text)


def decimal_marks(numeral: str) -> set[str]:
    """Those with which it can have been written: both for `1.000`, and a comma for `2,5`."""
    return {
        mark
        for mark, other in (".,", ",.")
        if re.fullmatch(rf"(?:[1-9]\d{{0,2}}(?:[{other}]\d{{3}})+|\d+)(?:[{mark}]\d+)?", numeral)
    }


def _apart(fraction: re.Match[str]) -> str:
    """The space that keeps a fraction from running into the whole number before it."""
    return " " if fraction.string[fraction.start() - 1 : fraction.start()].isdigit() else ""


def _operand(part: str) -> str:
    text = part.strip("{ }")
    return text if re.fullmatch(r"-?\$?[\w.,]+", text) else f"({text})"


def _number(match: re.Match[str]) -> Number:
    digits, below = value_of(match["digits"]), value_of(match["below"] or "1")
    tens, power = value_of(match["tens"] or "0"), value_of(match["power"] or "1")
    too_long = max(abs(tens), abs(power) * len(match["digits"]) * (power != 1)) > _LONGEST_POWER
    undefined = not below or (not digits and power < 0)
    if match["inside"] or match["continued"] or too_long or undefined:
        return Number(None, match[0])
    value = digits ** int(power) * Fraction(10) ** int(tens) / below
    value += value_of(match["whole"] or "0")
    expression = match[0].replace(" ", "") if any(match.group("tens", "power", "below")) else ""
    return Number(-value if match["minus"] else value, expression)


def value_of(text: str) -> Fraction:
    return Fraction(Decimal(re.sub("[, ]", "", text)))  # `int` refuses a very long one
