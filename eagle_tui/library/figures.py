"""The sort of figure that a question asks for, and whether a passage has one.

The helpers find what a passage is about, and so prefer the clause on deposits to the line with the
sum. These patterns only add to a rank. `benchmarks/search.py fit` counts their errors.
"""

import re

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_ASKED_AND_GIVEN = (
    (
        r"\b(?:how much|costs?|price|pay|paid|fees?|owe|charges?|bill|payment|premium|deposit|rent"
        r"|worth|salary|spen[dt])\b",
        r"[$£€¥] ?\d|\d[.,]\d\d\b(?![.,]\d)",
    ),
    (r"\b(?:phone|mobile|call|ring|dial|number|code)\b", r"\d{3}[ -]?\d{3}|\d{4}[ -]\d{3}"),
    (
        r"\b(?:when|(?:what|which) (?:time|day|date|year|month)|deadline)\b",
        rf"\b{_MONTH}[a-z]{{0,6}} \d|\d {_MONTH}|\d:\d\d|\d ?[ap]m|\d[-/]\d\d[-/]\d|day\b"
        r"|\b(?:1\d|20)\d\d\b",
    ),
    (
        r"\bhow (?:many|long|often|old|big|far)\b",
        r"\d|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|twelve|twenty|thirty)\b",
    ),
    (r"\be-?mail\b", r"\w@\w"),
)


def figure_asked(question: str) -> re.Pattern[str] | None:
    given = [given for asked, given in _ASKED_AND_GIVEN if re.search(asked, question, re.I)]
    return re.compile("|".join(given), re.I) if given else None
