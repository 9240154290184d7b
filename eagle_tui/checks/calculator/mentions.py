"""The amounts, units, dates and times that a question or an answer mentions, and where."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, timedelta
from fractions import Fraction
from typing import NamedTuple

from dateutil.easter import easter
from dateutil.relativedelta import TH, relativedelta

from eagle_tui.checks.calculator.units import PARTS, UNIT, Unit, unit_of
from eagle_tui.claims.numbers import MONTH, SCALES, SPELLED, in_digits, value_of

# Spelled out because strftime follows the locale.
MONTHS = MONTH[3:-1].split("|")
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_FROM_TODAY = {"the day before yesterday": -2, "yesterday": -1, "today": 0, "tomorrow": 1}
_FROM_TODAY |= {"the day after tomorrow": 2}
_HOLIDAYS: dict[str, Callable[[int], date]] = {
    "(?:christmas|xmas) eve": lambda year: date(year, 12, 24),
    "christmas|xmas": lambda year: date(year, 12, 25),
    "boxing day": lambda year: date(year, 12, 26),
    "new year'?s eve|the end of the year": lambda year: date(year, 12, 31),
    "(?:the )?new year(?:'?s)?": lambda year: date(year, 1, 1),
    "valentine'?s": lambda year: date(year, 2, 14),
    "halloween": lambda year: date(year, 10, 31),
    "thanksgiving": lambda year: date(year, 11, 1) + relativedelta(weekday=TH(4)),
    "easter(?: sunday)?(?! monday)": easter,
}
_FRACTIONS = {"half": 2, "third": 3, "quarter": 4, "fifth": 5, "sixth": 6, "eighth": 8, "tenth": 10}
_SCALES = SCALES | {"k": 1000, "grand": 1000}

_MONTH = f"(?:{'|'.join(f'{name[:3]}(?:{name[3:]})?' for name in MONTHS)}|sept)\\b\\.?"
_ORDINAL = r"\d\d?(?:st|nd|rd|th)?\b"
_SPELLED = SPELLED.pattern.removeprefix("(?ai)")
_DIGITS = (
    r"(?:\d{1,9} (?:and )?)?\d{1,9}/[1-9]\d{0,8}(?![\d/]|[.,]\d)|(?:\d{1,9} ?)?[¼-¾⅐-⅞]"
    r"|\d{1,9}(?:\.\d{3}){0,5},\d\d?(?!,?\d)"
    r"|(?:\d{1,3}(?:(?:,|\{,\})\d{3}){1,19}(?!\d)|\d{1,60})(?:\.\d{1,20})?|\.\d{1,20}"
)
_DAY = (
    rf"\b(?:(?P<named>{'|'.join([*_FROM_TODAY, *_HOLIDAYS])})(?: day)?\b"
    rf"|(?P<spelled_day>{_ORDINAL}(?: of)? {_MONTH}|{_MONTH} (?:the )?{_ORDINAL}(?!:)))"
    r"(?:,? (?:in |of )?(?P<year>[12]\d\d\d)\b)?"
    r"|\b(?P<figures>\d{4}-\d\d-\d\d|\d\d?[-/.]\d\d?[-/.]\d{4})\b"
)
_TIME = (
    r"\b(?:(?:12 )?(?:noon|midday|midnight)\b|(?:1[0-2]|0?\d)(?:[:.][0-5]\d)? ?[ap](?:m\b|\.m\b\.?)"
    r"|(?:2[0-3]|[01]?\d):[0-5]\d(?!:?\d))"
)
_AMOUNT = (
    r"(?P<minus>(?<![\w)%])(?<![\d)%] )(?:[-\u2212]|minus |negative ))?(?P<currency>[$€£¥₹])?"
    rf"(?<![a-wyz\d])(?<!\d[.:])(?P<number>(?:(?P<digits>{_DIGITS})(?!\d|(?<=1)st|nd|rd|th|:\d)"
    rf"|\b(?:(?:an?|(?P<times>{_SPELLED}))[- ])?(?P<part>{'|'.join(_FRACTIONS)})"
    r"(?:(?(times)s\b|(?!))|(?= (?:of|an?|cup)\b))"
    rf"|(?P<spelled>{_SPELLED})|\b(?P<article>an?)(?= ))"
    rf"(?P<half> and a half)?(?P<scale>(?<!401)k\b| (?:{'|'.join(_SCALES)})\b)?)"
    r"(?P<sign> ?(?:\\?%|per ?cent\b|[$€£](?!\d)|(?:dollar|euro|buck|quid|usd|eur|gbp)s?\b))?"
)
# These are compiled when they are first used, since most questions need none.
_MENTION = (
    rf"(?P<D>{_DAY})|(?P<T>{_TIME})|\b(?P<W>{'|'.join(WEEKDAYS)})\b|(?P<N>{_AMOUNT})"
    rf"|(?<![\w'\u2019])(?P<U>{UNIT})"
)
_ITS_UNIT = (
    r"(?P<article>(?: of)? an?(?= ))?(?:[- ]?|\\? ?\\text\{ ?)"
    rf"(?:(?P<unit>{UNIT})|(?P<feet>['\u2019\u2032](?![a-z']))"
    r"|(?P<inches>[\"\u201d\u2033]|''|in(?= (?:to|in|into)\b|[.,?]|$)))(?P<half> and a half)?"
)
_ITS_PART = (
    rf",? ?(?:and )?(\d\d?(?:\.\d{{1,9}})?)(?![\d/:%]|[.,]\d) ?({UNIT}|\"|''|in\b(?= in| to))?"
)


class Amount(NamedTuple):
    """`step` is the worth of its last digit. An `implied` one is such as "a mile".

    The number itself is at `digits`; or the whole of it is, if it has parts such as "5 ft 11".
    """

    start: int
    end: int
    value: Fraction
    step: Fraction
    digits: tuple[int, int]
    unit: Unit | None = None
    sign: str = ""  # "%", or "$" for any currency
    implied: bool = False

    @property
    def is_decimal(self) -> bool:
        """Unlike "3/4 cup" and "5 ft 11", which are best shown as they were typed."""
        return bool(self.step) and not (self.unit and self.digits[1] == self.end)


class Day(NamedTuple):
    """`in_year` raises ValueError if there is no such day, or if it is ambiguous."""

    start: int
    end: int
    year: int | None
    in_year: Callable[[int], date]
    is_relative: bool = False


class Time(NamedTuple):
    """One that `is_open` could be in either half of the day."""

    start: int
    end: int
    minutes: int
    is_open: bool
    has_half: bool


class Weekday(NamedTuple):
    start: int
    end: int
    name: str


@dataclass
class Mentions:
    """The `outline` is the text in lower case, with a capital for each mention.

    N is a number, Q one with a unit, U a unit alone, D a day, T a time, and W a weekday.
    """

    text: str
    outline: str = ""
    amounts: list[Amount] = field(default_factory=list)
    units: list[Unit] = field(default_factory=list)
    days: list[Day] = field(default_factory=list)
    times: list[Time] = field(default_factory=list)
    weekdays: list[Weekday] = field(default_factory=list)

    def says(self, pattern: str) -> bool:
        return bool(re.search(rf"\b(?:{pattern})(?!(?<=\w)\w)", self.outline))

    def unit_at(self, pattern: str) -> Unit | None:
        """The last U of the pattern's first match."""
        match = re.search(pattern, self.outline)
        return self.units[self.outline.count("U", 0, match.end()) - 1] if match else None


def mentions_in(text: str, today: date) -> Mentions:
    found, done, position = Mentions(text), 0, 0
    while match := _compiled(_MENTION).search(text, position):
        mark, position = match.lastgroup or "", match.end()
        before = found.outline + text[done : match.start()].lower()
        if mark == "D":
            found.days.append(_day(match, today))
        elif mark == "T":
            found.times.append(_time(match))
        elif mark == "W":
            found.weekdays.append(Weekday(*match.span(), match[0].capitalize()))
        elif mark == "U":
            found.units.append(unit_of(match[0]))
        elif (amount := _amount(match)) and not (amount.implied and before.endswith("N ")):
            found.amounts.append(amount)
            mark, position = "Q" if amount.unit else "N", amount.end
        else:
            continue
        found.outline, done = before + mark, position
    found.outline += text[done:].lower()
    return found


def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE | re.ASCII)


def _amount(match: re.Match[str]) -> Amount | None:
    value, step = _number(match)
    scale = _SCALES.get((match["scale"] or "").strip().lower(), 1)
    value = (value + Fraction(bool(match["half"]), 2)) * scale
    said = (match["currency"] or match["sign"] or "").lower()
    sign = "%" if "%" in said or "cent" in said else "$" * bool(said)
    implied = bool(match["article"]) and scale == 1
    amount = Amount(*match.span(), value, step * scale, match.span("number"), None, sign, implied)
    after = None if sign else _compiled(_ITS_UNIT).match(match.string, match.end())
    if after and (value < 1 or not after["article"]):  # not "15 an hour"
        unit = unit_of(after["unit"] or ("ft" if after["feet"] else "inch"))
        amount = amount._replace(end=after.end(), unit=unit)
        if after["half"]:
            whole = match.start(), after.end()
            amount = amount._replace(value=value + Fraction(1, 2), digits=whole, implied=False)
        amount = _with_parts(amount, unit, match.string)
    elif implied or (match["number"].lower() == "one" and not sign):
        return None
    return amount._replace(value=-amount.value) if match["minus"] else amount


def _number(match: re.Match[str]) -> tuple[Fraction, Fraction]:
    """Its value, and the worth of its last digit."""
    if match["part"]:
        times = int(in_digits(match["times"] or "1"))
        return Fraction(times, _FRACTIONS[match["part"].lower()]), Fraction()
    digits = re.sub("[¼-¾⅐-⅞]", r" \g<0>", match["digits"] or in_digits(match["spelled"] or "1"))
    digits = unicodedata.normalize("NFKC", digits).replace("\u2044", "/").replace("{,}", ",")
    if "/" in digits:
        return sum(map(Fraction, re.findall(r"[\d/]+", digits)), Fraction()), Fraction()
    if re.search(r",\d\d?$", digits):
        digits = digits.replace(".", "").replace(",", ".")
    return value_of(digits), Fraction(1, 10 ** len(digits.partition(".")[2]))


def _with_parts(amount: Amount, unit: Unit, text: str) -> Amount:
    """Such as "2 hours and 30 minutes", or "5 foot 11", in the first of its units."""
    name, worth = unit.name, Fraction(1)
    while name in PARTS and (part := _compiled(_ITS_PART).match(text, amount.end)):
        name, count = PARTS[name]
        said = (part[2] or "").lower()
        if said in ("", '"', "''", "in", "m"):
            is_joined = name in ("inches", "minutes", "lb") and part[0][0] != ","
            if not is_joined or Fraction(part[1]) >= count:
                break
        elif (own := unit_of(said)).name != name:
            break
        elif own.per:
            amount = amount._replace(unit=own._replace(name=unit.name))
        worth, end = worth / count, part.end(2 if said else 1)
        amount = amount._replace(
            end=end,
            value=amount.value + Fraction(part[1]) * worth,
            step=worth / 10 ** len(part[1].partition(".")[2]),
            digits=(amount.start, end),
        )
    return amount


def _day(match: re.Match[str], today: date) -> Day:
    year, named = int(match["year"] or 0) or None, (match["named"] or "").lower()
    if named in _FROM_TODAY:
        day = today + timedelta(_FROM_TODAY[named])
        return Day(*match.span(), day.year, lambda _year: day, True)
    if named:
        rules = (rule for name, rule in _HOLIDAYS.items() if re.fullmatch(name, named))
        return Day(*match.span(), year, next(rules))
    said = (match["spelled_day"] or match["figures"]).lower()
    numbers = [int(each) for each in re.findall(r"\d+", said)]
    if match["spelled_day"]:
        month = next(n for n, name in enumerate(MONTHS, 1) if name[:3].lower() in said)
        number = numbers[0]
    elif numbers[0] > 99:
        year, month, number = numbers
    else:
        (month, number), year = sorted(numbers[:2]), numbers[2]
        if month < number <= len(MONTHS):  # 3/4/2025 is another day in the US than elsewhere
            month = 0
    return Day(*match.span(), year, lambda year: date(year, month, number))


def _time(match: re.Match[str]) -> Time:
    said = match[0].lower()
    if re.search("noon|mid", said):
        return Time(*match.span(), 0 if "night" in said else 12 * 60, False, True)
    hour, minute = map(int, [*re.findall(r"\d+", said), "0"][:2])
    if has_half := "m" in said:
        hour = hour % 12 + 12 * ("p" in said)
    is_open = not has_half and hour <= 12 and said[0] != "0"
    return Time(*match.span(), 60 * hour + minute, is_open, has_half)
