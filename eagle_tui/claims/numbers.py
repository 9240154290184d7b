"""Numbers as people and models write them: in plain text, Unicode or LaTeX."""

import re
import unicodedata
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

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


def _apart(fraction: re.Match[str]) -> str:
    """The space that keeps a fraction from running into the whole number before it."""
    return " " if fraction.string[fraction.start() - 1 : fraction.start()].isdigit() else ""


def _operand(part: str) -> str:
    text = part.strip("{ }")
    return text if re.fullmatch(r"-?\$?[\w.,]+", text) else f"({text})"


def _number(match: re.Match[str]) -> Number:
    digits, below = _decimal(match["digits"]), _decimal(match["below"] or "1")
    tens, power = _decimal(match["tens"] or "0"), _decimal(match["power"] or "1")
    too_long = max(abs(tens), abs(power) * len(match["digits"]) * (power != 1)) > _LONGEST_POWER
    undefined = not below or (not digits and power < 0)
    if match["inside"] or match["continued"] or too_long or undefined:
        return Number(None, match[0])
    value = digits ** int(power) * Fraction(10) ** int(tens) / below
    value += _decimal(match["whole"] or "0")
    expression = match[0].replace(" ", "") if any(match.group("tens", "power", "below")) else ""
    return Number(-value if match["minus"] else value, expression)


def _decimal(text: str) -> Fraction:
    return Fraction(Decimal(re.sub("[, ]", "", text)))  # `int` refuses a very long one
