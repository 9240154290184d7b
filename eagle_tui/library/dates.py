"""The dates in a document: its own, and the months that it gives in figures."""

import re
from contextlib import suppress
from datetime import date

from eagle_tui.library.passages import QUOTED

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = _MONTH_NAMES.split()
_SHORT_MONTHS = [name[:3] for name in _MONTHS]
_MONTH = rf"(?:{'|'.join([*_MONTHS, 'sept', *_SHORT_MONTHS])})\.?"
_YEAR_FIRST = re.compile(r"\b(?:19|20)\d\d[-/](\d\d?)[-/]\d\d?\b")
_YEAR_LAST = re.compile(r"\b(\d\d?)[-./](\d\d?)[-./](?:19|20)\d\d\b")
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = (
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?,? )?(?P<date>"
    rf"\d{{4}}[-/]\d\d?[-/]\d\d?|\d\d?[-./]\d\d?[-./]\d{{4}}"
    rf"|{_DAY}\.?[ -](?:of )?{_MONTH},?[ -]\d{{4}}|{_MONTH} {_DAY},? \d{{4}})(?!\d)"
)
_DOCUMENT = "issue|invoice|statement|quote|quotation|estimate|bill|report|letter|notice|order"
# By itself, "date" must open its line or cell: a due date or a birth date is not the document's.
_LABEL = (
    rf"(?:^|[|·•;,(]|  )[ *_]*date|\b(?:(?:{_DOCUMENT}) date|date (?:of (?:{_DOCUMENT})|issued)"
    r"|dated|issued|prepared|printed|written|updated|revised|sent)"
)
_THEN_DATE = rf"(?: on)?(?:[ *_:|]{{1,40}}|[ *_:]{{0,4}}\n\n?){_DATE}"
# A letter's date has a line to itself. In a form, the line above says what else it is.
_UNLABELLED = (
    r"(?:\A|^(?!.*(?:date|birth|born|dob|due|expir|until|renew|start|\bends?\b|next|:$)).++\n++)"
)
# The surest first.
_OWN_DATES = [
    re.compile(pattern, re.IGNORECASE | re.MULTILINE)
    for pattern in (
        rf"(?:{_LABEL}){_THEN_DATE}",
        rf"{_UNLABELLED}[ *_]*{_DATE}[ *_.]*$",
        rf"\b(?:effective(?: date| from)?|as of|as at){_THEN_DATE}",
    )
]
_MESSAGE_DATE = re.compile(rf"[( ]{_DATE}\)(?: › {QUOTED})?$", re.IGNORECASE)
_QUOTE_DATE = re.compile(rf"^[ *]*(?:On|Sent:|Date:)[ *]+{_DATE}", re.IGNORECASE | re.MULTILINE)


def document_date(opening: str) -> str:
    """In ISO form; or "" if it gives none, or one such as 3/4/2026 that has two readings."""
    return next((_iso(match) for each in _OWN_DATES if (match := each.search(opening))), "")


def message_date(heading: str, text: str) -> str:
    """Of a passage of mail. What it quotes is older, where the quotation says when."""
    quoted = _QUOTE_DATE.search(text) if heading.endswith(QUOTED) else None
    return _iso(quoted) or _iso(_MESSAGE_DATE.search(heading))


def months_in(text: str) -> list[str]:
    """The names of the months that it gives in figures, as a bank's table does.

    Where day and month could be either way round, its dates are taken to lie close together.
    """
    months = {int(each) for each in _YEAR_FIRST.findall(text)}
    pairs = [(int(a), int(b)) for a, b in _YEAR_LAST.findall(text)]
    readings = [each for each in map(set, zip(*pairs, strict=True)) if max(each) <= len(_MONTHS)]
    months = months.union(*(each for each in readings if len(each) == min(map(len, readings))))
    return [name for number, name in enumerate(_MONTHS, 1) if number in months]


def _iso(match: re.Match[str] | None) -> str:
    if not match:
        return ""
    spelt = match["date"].lower()
    numbers = [int(each) for each in re.findall(r"\d+", spelt)]
    if name := re.search(_MONTH, spelt):
        orders = [(numbers[1], _SHORT_MONTHS.index(name[0][:3]) + 1, numbers[0])]
    elif spelt[:4].isdigit():
        orders = [(numbers[0], numbers[1], numbers[2])]
    else:
        a, b, year = numbers
        orders = [(year, b, a)] if "." in spelt else [(year, b, a), (year, a, b)]
    readings = set[str]()
    for order in orders:
        with suppress(ValueError):
            readings.add(date(*order).isoformat())
    return readings.pop() if len(readings) == 1 else ""
