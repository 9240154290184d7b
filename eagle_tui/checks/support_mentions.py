"""The names, numbers and dates of a line, each with keys that do not depend on its spelling."""

import calendar
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from typing import Literal, NamedTuple

from eagle_tui.claims.numbers import (
    COUNTING_WORDS,
    MONTH,
    YEAR,
    decimal_marks,
    in_digits,
    quantities_in,
    value_of,
)
from eagle_tui.claims.spans import capitalised_runs
from eagle_tui.claims.words import FILLER

Kind = Literal["name", "number", "year", "day", "month", "weekday", "time", "phone"]

WORD = re.compile(r"[^\W\d_]+")
_MONTHS = [name[:3].lower() for name in re.findall(r"\w+", MONTH)]
_WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
_ORDINAL_TEXT = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_ORDINALS = _ORDINAL_TEXT.split()
_FRACTIONS = {"half": "1/2", "¼": "1/4", "½": "1/2", "¾": "3/4", "⅓": "1/3", "⅔": "2/3"}
_OTHER_WORDS = {"twice": "2", "both": "2", "single": "1", "dozen": "12", "hundred": "100"}
_OTHER_WORDS |= {"thousand": "1000", "million": "1000000", "decade": "10", "century": "100"}
_OTHER_WORDS |= {word: str(value) for value, word in enumerate(_ORDINALS, 1)}
_SCALES = {"k": 10**3, "m": 10**6, "b": 10**9, "bn": 10**9}
# Two weeks are 14 days.
_SAME_SPAN = [("year", "month", 12), ("week", "day", 7), ("day", "h", 24), ("h", "min", 60)]

_ANY_MONTH = rf"(?:(?i:{MONTH}|{'|'.join(_MONTHS)}|sept)\b)"
_NAMED_MONTH = rf"(?!ma(?:y|r|rch)\b){_ANY_MONTH}"
_DAY = r"(?:3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?"
_UNTIL = r"(?:\s?[-\u2013]\s?|\s(?:to|and|through|until)\s(?:the\s)?)"
_HALF_DAY = r"(?i:\s?[ap](?:\.m\b\.?|m\b))"
_WORDS = rf"(?:{'|'.join(COUNTING_WORDS)}|(?:thir|for|fif|six|seven|eigh|nine)ty)"
_SCALE = r"(?:hundred|thousand|[mb]illion|trillion|dozen)"
_VALUE = re.compile(
    rf"""(?<![^\W\d])(?<!\d)(?:
      (?P<iso>\d{{4}})[-/.](?P<in_iso>\d\d?[-/.]\d\d?)(?![\d/]|[-.]\d)
    | (?P<numeric>\d\d?(?P<mark>[-/.])\d\d?)(?P=mark)(?P<of>\d{{4}}|\d\d)(?![\d/]|[-.]\d)
    | (?P<phone>(?:\(\d{{3}}\)\s?|\d{{3}}[-. ])\d{{3}}[-. ]\d{{4}}|\d{{3}}-0\d{{3}})\b
    | (?P<day_first>(?:{_DAY}|(?i:{"|".join(_ORDINALS)})(?=\sof))(?:{_UNTIL}{_DAY})?
        (?:\sof\s|[ -]|\n)(?!may\b){_ANY_MONTH})(?!\.?\s{_DAY}\b(?![:.]\d))
    | (?P<month_first>{_ANY_MONTH}\.?\s(?:the\s)?{_DAY}\b(?![:,.]\d\d)
        (?:{_UNTIL}{_DAY}\b(?![:,.]\d|{_HALF_DAY}|\s{_NAMED_MONTH}))?)
    | (?P<time>(?:2[0-3]|[01]?\d)(?::[0-5]\d(?::\d\d)?(?!\d){_HALF_DAY}?|(?:\.[0-5]\d)?{_HALF_DAY}
        |(?={_UNTIL}\d\d?(?:[:.]\d\d)?{_HALF_DAY})|\so.clock)|(?i:noon|midday|midnight)\b)
    | (?P<month>(?=[A-Z]){_ANY_MONTH}(?<!May)(?<!Jan)(?<!Mar)|{_NAMED_MONTH}(?=\.?,?\s\d)
        |(?<=[a-z]\s)May\b)
    | (?P<weekday>(?i:(?:mon|tues|wednes|thurs|fri|satur|sun)days?)\b
        |(?:Mon|Tues?|Wed|Thu(?:rs?)?|Fri|Sat|Sun|MON|TUE|WED|THU|FRI|SAT|SUN)\b)
    | (?P<fraction>(?:\d{{1,3}}\s)?\d\d?/\d\d?\b|(?:\d{{1,3}}\s?)?[¼½¾⅓⅔]|(?i:half)\b)
    | (?P<spelled>(?i:{_WORDS}(?:(?:[-\s]|(?<=hundred)\sand\s)(?:{_WORDS}|{_SCALE})\b){{0,6}}
        (?:\sand\sa\shalf)?|{"|".join(_OTHER_WORDS)})\b)
    )
    | (?P<number>[$€£]?
      (?P<digits>\d{{1,3}}(?:[ '\xa0\u202f]\d{{3}}){{1,4}}(?:[.,]\d\d?)?(?![-,.]?\d)
        |\d{{1,30}}(?:[.,]\d{{1,30}}){{0,9}}|(?<![\w.])\.\d{{1,30}})
      (?:(?P<th>st|nd|rd|th)\b|(?P<letter>(?i:k|m|bn?))\b|(?P<scale>[-\s](?i:{_SCALE}))\b|%)?)
    """,
    re.VERBOSE,
)
_NO_NAME_TEXT = "mr mrs ms dr jr sr st am pm usd eur gbp tv id ids diy phd ceo ok pdf ai"
_NO_NAMES = frozenset(_NO_NAME_TEXT.split())
_PEOPLE_OF = re.compile(r"(?<=\w{3})(?:ian|an|ese|ish|i|ia|a|e|y|o)$")
_ENDINGS = ("ian", "an", "ese", "ish", "i")
_COUNTRY_TEXT = """us usa america american, uk britain british briton, france french,
netherland dutch holland, spain spanish, greece greek, wale welsh, ireland irish, denmark danish,
scotland scottish, england english, poland polish, switzerland swis, norway norwegian,
germany german, turkey turkish, thailand thai, afghanistan afghan, philippine filipino"""
_COUNTRIES = {word: row.split() for row in _COUNTRY_TEXT.split(",") for word in row.split()}


class Mention(NamedTuple):
    """It may mean any of its `readings`, and it also bears out what it `implies`.

    A name's readings are its words. One that is not `is_sure` may be no fact at all, as "one" or
    a capital that opens a sentence, and so it is never called missing.
    """

    start: int
    end: int
    kind: Kind
    readings: frozenset[str]
    implies: frozenset[str] = frozenset()
    is_sure: bool = True

    @property
    def keys(self) -> frozenset[str]:
        return self.readings | self.implies


def mentions_in(line: str) -> list[Mention]:
    values = list(values_in(line))
    rest = list(line)
    for value in values:
        rest[value.start : value.end] = "0" * (value.end - value.start)
    names = []
    for start, end, is_sure in capitalised_runs("".join(rest)):
        words = WORD.findall(line[start:end].replace(".", ""))
        words = [w for w in words if w[0].isupper() and (w.isupper() or w.lower() not in FILLER)]
        if keys := {name_key(w) for w in words if len(w) > 1 and w.lower() not in _NO_NAMES}:
            names.append(Mention(start, end, "name", frozenset(keys), is_sure=is_sure))
    return sorted([*values, *names], key=lambda each: each.start)


def values_in(line: str) -> Iterator[Mention]:
    for match in _VALUE.finditer(line):
        text, span = match[0].lower(), match.span()
        if match["number"]:
            yield _number(match)
        elif match["iso"] or match["numeric"]:
            yield from _numeric_date(match)
        elif match["day_first"] or match["month_first"]:
            yield from _named_date(match)
        elif match["time"]:
            yield _mention(span, "time", _times(text), re.findall(r"^[1-9]\d?", text))
        elif match["phone"]:
            digits = re.sub(r"\D", "", text)
            yield _mention(span, "phone", [f"tel {digits}"], [f"tel {digits[-7:]}", digits[-4:]])
        elif match["month"]:
            yield _mention(span, "month", [text[:3]])
        elif match["weekday"]:
            yield _mention(span, "weekday", [text[:3]])
        elif match["fraction"]:
            yield _fraction(match)
        else:
            value = _spelled(text)
            yield _mention(span, "number", [str(value)])._replace(
                is_sure=value > 2 and text not in _OTHER_WORDS
            )


@lru_cache(2**16)
def name_key(word: str) -> str:
    """The same in any letter case, without accents, and in the plural."""
    bare = "".join(c for c in unicodedata.normalize("NFKD", word[:50]) if c.isalpha()).casefold()
    return "=" + (bare.removesuffix("s") if len(bare) > 3 else bare)


def spellings(key: str) -> set[str]:
    """With a place's word for its people, and the reverse: Syria and Syrian."""
    word = key[1:]
    root = _PEOPLE_OF.sub("", word)
    endings = (*_ENDINGS, *(("", "a", "ia", "e", "y", "o") if word.endswith(_ENDINGS) else ()))
    others = (*(base + end for end in endings for base in (root, word)), *_COUNTRIES.get(word, ()))
    others += (f"{word}n",) if word.endswith("a") else ()
    return {key, *(f"={each}" for each in others if len(each) > 3 or each in _COUNTRIES)}


@lru_cache(2**12)
def unit_of(line: str, number: Mention) -> str:
    text = line[number.start : number.end + 25]
    found = quantities_in(in_digits(text))
    unit = text[0] if text[0] in "$€£" else found[0].unit if found else ""
    return unit.replace("lb", "£")  # a pound is either


def in_other_units(readings: frozenset[str], unit: str) -> Iterator[tuple[str, str]]:
    for value in amounts(readings):
        for large, small, factor in _SAME_SPAN:
            if unit in (large, small):
                yield (
                    (str(value * factor), small) if unit == large else (str(value / factor), large)
                )


@lru_cache(2**12)
def amounts(readings: frozenset[str]) -> list[Fraction]:
    return [Fraction(each) for each in readings if re.fullmatch(r"\d+(/\d+)?", each)]


def _mention(
    span: tuple[int, int], kind: Kind, readings: Iterable[str], implies: Iterable[str] = ()
) -> Mention:
    return Mention(*span, kind, frozenset(readings), frozenset(implies))


def _number(match: re.Match[str]) -> Mention:
    digits, before = match["digits"], match.string[max(match.start() - 5, 0) : match.start()]
    values, implies = _values_of(digits), []
    if not values or re.search(r"\s", digits):  # a row of figures, or a version
        implies = [str(int(part)) for part in re.findall(r"\d+", digits)]
    scale = _SCALES.get((match["letter"] or "").lower(), 1)
    scale *= int(quantities_in(f"1 {match['scale'][1:]}")[0].value) if match["scale"] else 1
    readings = [str(value * scale) for value in values] or [f"v{digits}"]
    if match["letter"]:  # 5m may be metres
        readings += map(str, values)
    if match["th"]:
        readings.append(f"the {digits}")
    elif digits == match[0] and digits.isdigit() and len(digits) < 3:
        if re.search(r"\b(?:at|by|till|til|from|to) $", before):
            readings += _times(digits)
        elif YEAR.fullmatch(before[:4]) and before[4:] in ("-", "/", "\u2013"):
            readings.append(before[:2] + digits)
    is_year = re.fullmatch(r"1[7-9]\d\d|20[0-5]\d", match[0])
    return _mention(match.span(), "year" if is_year else "number", readings, implies)


@lru_cache(2**12)
def _values_of(digits: str) -> list[Fraction]:
    """1.450 has two, since some write a thousand so."""
    digits = re.sub(r"[\s']", "", digits)
    if digits.isdigit() or digits[0] == ".":
        return [value_of(digits)]
    others = {".": ",", ",": "."}
    marks = decimal_marks(digits)
    return [value_of(digits.replace(others[mark], "").replace(mark, ".")) for mark in marks]


def _spelled(text: str) -> Fraction:
    total, part = Fraction(), Fraction()
    for word in re.findall(r"\w+", text):
        if word in _FRACTIONS:
            part += Fraction(_FRACTIONS[word])
        elif re.fullmatch(_SCALE, word):
            part = (part or Fraction(1)) * quantities_in(f"1 {word}")[0].value
            total, part = (total + part, Fraction()) if part >= 1000 else (total, part)
        elif (digits := _OTHER_WORDS.get(word) or in_digits(word)).isdigit():
            part += int(digits)
    return total + part


def _fraction(match: re.Match[str]) -> Mention:
    """3/4 may also be a date, or three of four."""
    text = match[0].lower()
    for sign, plain in _FRACTIONS.items():
        text = text.replace(sign, f" {plain}")
    *whole, above, below = map(int, re.findall(r"\d+", text) or (1, 2))
    value = sum(whole) + Fraction(above, below or 1)
    if "/" not in match[0]:
        return _mention(match.span(), "number", [str(value)])._replace(is_sure=len(match[0]) != 4)
    days = _day(match.span(), [(above, below), (below, above)])
    parts = map(str, (*whole, above, below))
    kind: Kind = "day" if below > 8 and days.readings else "number"
    return _mention(match.span(), kind, [str(value), *days.readings], [*parts, *days.implies])


def _times(text: str) -> list[str]:
    if not (figures := re.findall(r"\d+", text)):
        return ["0:00" if "night" in text else "12:00"]
    hour, minute = int(figures[0]), (*figures, "00")[1]
    if half := re.search(r"([ap])\.?m", text):
        return [f"{hour % 12 + 12 * (half[1] == 'p')}:{minute}"]
    return [f"{hour}:{minute}", *([f"{hour + 12}:{minute}"] if hour < 12 else [])]


def _numeric_date(match: re.Match[str]) -> Iterator[Mention]:
    """03/04/2026 is either day, since the line does not say in which country it was written."""
    day, year = ("in_iso", "iso") if match["iso"] else ("numeric", "of")
    first, second = map(int, re.findall(r"\d+", match[day]))
    years = [
        int(match[year]) + century for century in ((2000, 1900) if len(match[year]) < 3 else (0,))
    ]
    dates = [(first, second), *([(second, first)] if match["numeric"] else [])]
    found = _day(match.span(day), dates, years[0])
    if found.readings:
        yield found
        yield _mention(match.span(year), "year", map(str, years))
    else:
        yield _mention(match.span(), "number", [f"v{match[0]}"], re.findall(r"[1-9]\d*", match[0]))


def _named_date(match: re.Match[str]) -> Iterator[Mention]:
    """Two for 3 to 5 March."""
    text, (start, end) = match[0].casefold(), match.span()
    month = next(_MONTHS.index(w[:3]) + 1 for w in WORD.findall(text) if w[:3] in _MONTHS)
    year = YEAR.search(match.string[end : end + 6])
    days = list(re.finditer(rf"\d+[a-z]*|{'|'.join(_ORDINALS)}", text))
    for day in days:
        number = int(_OTHER_WORDS.get(day[0]) or re.sub(r"\D", "", day[0]))
        span = start + day.start() * (day is not days[0]), start + day.end()
        span = (span[0], end) if day is days[-1] else span
        yield _day(span, [(month, number)], int(year[0]) if year else 0)


def _day(span: tuple[int, int], dates: list[tuple[int, int]], year: int = 0) -> Mention:
    readings, implies = [], []
    for month, day in dates:
        if 1 <= month <= 12 and 1 <= day <= 31:
            readings.append(f"{_MONTHS[month - 1]} {day}")
            implies += [_MONTHS[month - 1], f"the {day}"]
            with suppress(ValueError):
                implies += [_WEEKDAYS[calendar.weekday(year, month, day)]] if year else []
    return _mention(span, "day", readings, implies)
