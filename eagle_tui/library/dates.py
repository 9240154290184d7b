"""The dates in a document: its own, and the months that it gives in figures."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from itertools import islice

from eagle_tui.claims.numbers import MONTH
from eagle_tui.library.passages import QUOTED

_OPENING_PASSAGES, _OPENING_CHARACTERS = 3, 1000
_MONTHS = re.findall(r"\w+", MONTH.lower())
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
_DOCUMENT = (
    "issue|invoice|statement|quote|quotation|estimate|bill|billing|report|letter|notice|order"
)
# By itself, "date" must open its line or cell: a due date or a birth date is not the document's.
_LABEL = (
    rf"(?:^|[|·•;,(]|  )[ *_]*date|\b(?:(?:{_DOCUMENT}) date|date (?:of (?:{_DOCUMENT})|issued)"
    r"|dated|issued|prepared|printed|written|updated|revised|reviewed|signed|sent)"
)
_GAP = r"(?: on)?(?:[ *_:|]{1,40}|[ *_:]{0,4}\n\n?)"
# A letter's date has a line to itself. In a form, the line above says what else it is.
_ALONE = (
    r"(?:\A|^(?!.*(?:date|birth|born|dob|due|expir|until|renew|start|\bends?\b|next|:$)).++\n++)"
    r"[ *_]*"
)
_OWN_DATE = re.compile(
    rf"(?:(?:{_LABEL}){_GAP}|(?P<alone>{_ALONE})){_DATE}(?(alone)[ *_.]*$)", re.I | re.M
)
_EFFECTIVE = re.compile(rf"\b(?:effective(?: date| from)?|as of|as at){_GAP}{_DATE}", re.I)
_MESSAGE_DATE = re.compile(rf"[( ]{_DATE}\)(?: › {QUOTED})?$", re.IGNORECASE)
_QUOTE_DATE = re.compile(rf"^[ *]*(?:On|Sent:|Date:)[ *]+{_DATE}", re.IGNORECASE | re.MULTILINE)


def document_date(passages: Iterable[str]) -> str:
    """In ISO form; or "" if it gives none, or one such as 3/4/2026 that has two readings."""
    opening = "\n".join(islice(passages, _OPENING_PASSAGES))[:_OPENING_CHARACTERS]
    return _iso(_OWN_DATE.search(opening) or _EFFECTIVE.search(opening))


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
