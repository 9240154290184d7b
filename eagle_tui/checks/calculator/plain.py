"""Reading a question, and working out those that need no model."""

import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime
from fractions import Fraction
from functools import lru_cache

from eagle_tui.checks.calculator.conversions import conversions
from eagle_tui.checks.calculator.dates import on_calendar
from eagle_tui.checks.calculator.formulas import as_formula
from eagle_tui.checks.calculator.mentions import Mentions, mentions_in
from eagle_tui.checks.calculator.times import on_clock
from eagle_tui.checks.calculator.working import Working
from eagle_tui.claims.numbers import SPELLED

_MOST_CHARACTERS, _MOST_LINES = 500, 3
_WORTH_READING = re.compile(
    r"(?i)[\d¼-¾⅐-⅞]|\b(?:date|day|time|year|month|weekday|today|tomorrow"
    r"|how (?:many|long)|half|easter)"
)
_PACE = re.compile(r"(?i)\b(\d\d?):([0-5]\d) ?(?:min(?:ute)?s? ?)?(?:/|per |a )(?=km|kilom|mi)")
_STOPWATCH = re.compile(r"\b(\d\d?):([0-5]\d):([0-5]\d)\b")
_RACE = re.compile(r"(?i)\b(?:run|ran|running|race|jog|pace|(?:in|to|many) miles)\b")
_DEGREES = r"(?i)(?<=\d) ?(?:°|degrees?\b)(?! ?(?:[cfk]\b|cel|cent|fah?r|kel))(?=.*\b(?:in|to) {})"


def read_question(text: str, now: datetime) -> Mentions | None:
    """None, and at once, if there can be nothing to work out."""
    if len(text) > _MOST_CHARACTERS or text.strip().count("\n") >= _MOST_LINES or "`" in text:
        return None
    if not (_WORTH_READING.search(text) or SPELLED.search(text)):
        return None
    return _read(text, now.date())


@lru_cache(256)  # a question is read before the library is searched, and again for each answer
def _read(text: str, today: date) -> Mentions:
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))  # as in São Paulo
    text = " ".join(text.replace("\u2019", "'").split())
    text = re.sub("(?i)left (?:in |of )?(?:the|this) year", "until the end of the year", text)
    text = _PACE.sub(lambda m: f"{Fraction(60 * int(m[1]) + int(m[2]), 60)} minutes per ", text)
    text = _STOPWATCH.sub(r"\1 hours \2 minutes \3 seconds", text)
    if _RACE.search(text):
        text = re.sub(r"(?i)(?<![$€£\d])(\d\d?)k\b", r"\1 km", text)
    text = re.sub(_DEGREES.format("c(?:el|ent|\\b)"), " °F", text)
    text = re.sub(_DEGREES.format("f(?:ah?r|\\b)"), " °C", text)
    return mentions_in(text, today)


def plain_workings(question: Mentions, now: datetime) -> list[Working]:
    """Any after the first are for other meanings of its units, such as UK pints."""
    with suppress(ValueError, ArithmeticError):  # 30 February, or a speed of 0
        found = as_formula(question) or on_clock(question, now) or on_calendar(question, now.date())
        return [found] if found else list(conversions(question))
    return []
