"""Questions about the calendar: today, a weekday, the days between two dates, a date to come."""

from datetime import date, timedelta
from fractions import Fraction

from dateutil.relativedelta import relativedelta

from eagle_tui.checks.calculator.conversions import as_asked, measured
from eagle_tui.checks.calculator.mentions import MONTHS, WEEKDAYS, Amount, Day, Mentions
from eagle_tui.checks.calculator.units import Unit
from eagle_tui.checks.calculator.working import Working
from eagle_tui.claims.numbers import YEAR

_END = r"(?: right now| now| please| again)? ?(?:[?.!]|$)"
_WHAT_IS = r"(?:what(?:'?s| is| was| will be)|tell me|give me|do you know)"
_TODAY = (
    rf"(?:(?:{_WHAT_IS} |^)(?:the )?(?:current |D'?s |todays )?(?:date|U)(?: D| and time)?"
    rf"|(?:what|which) (?:date|U)(?: of the U)? (?:is it|it is|are we in|is D)(?: D)?"
    rf"|{_WHAT_IS} D){_END}"
)
_WEEKDAY = (
    r"U of (?:the )?U|weekday|(?:is|was|will) (?:the )?D (?:be |fall )?(?:on )?a W"
    r"|(?:what|which) U (?:is|was|will|does|did|would)(?: it)?(?: be)?(?: on)? (?:the )?"
    rf"(?:D|that|it|i born)(?: be| fall| land)?(?: on)?(?: (?:this|next|last) U| in N)?{_END}"
)
_WHICH_DATE = r"when|date|(?:what|which|the last) U|deadline|^(?:what(?:'?s| is) )?(?:Q|D)"
_AHEAD = r"until|untill|till?|to go|away|(?:left|U|long) (?:to|before) D(?! [a-z])"
_BEHIND = r"since|ago|(?:how|U) old|age"
_BACKWARDS = r"before|ago|earlier|prior|back|minus|subtract|D ?- ?Q"
_STARTS = r"D ?(?:\+|-|plus|minus) ?Q|Q (?:after|before) D"
_NOT_EVERY_DAY = r"(?:working|business|work|school|trading) U|weekdays|weekends?|excluding|holidays"
_IN_DAYS = {"days": 1, "weeks": 7, "fortnights": 14}
_IN_MONTHS = {"months": 1, "years": 12, "decades": 120}
_FIRST_YEAR = 1753  # before it, English texts go by the Julian calendar


def on_calendar(question: Mentions, today: date) -> Working | None:
    """Raises ValueError or OverflowError for a date that cannot be."""
    spans = [each for each in question.amounts if each.unit]
    others = [question.text[each.start : each.end] for each in question.amounts if not each.unit]
    if not all(map(YEAR.fullmatch, others)) or len(others) > 1 or question.says(_NOT_EVERY_DAY):
        return None
    year = int(others[0]) if others else None
    for word, shift in (("this", 0), ("next", 1), ("last", -1)):
        year = today.year + shift if f"{word} year" in question.text.lower() else year
    days = [each._replace(year=each.year or year) for each in question.days]
    if any(each.year and each.year < _FIRST_YEAR for each in days) or question.times:
        return None
    if len(days) == 2 and question.says(r"D,? \(?D"):  # as in "Christmas, 25 December"
        days = days[1:] if days[0].in_year(2000) == days[1].in_year(2000) else days
    if spans:
        return _shifted(question, days, spans, today) if len(spans) == 1 else None
    unit = question.unit_at(
        r"(?:how many|number of)(?: more| full)? U|\bin U|^U (?:until|between|since|from)"
    )
    if unit or question.says("how long|how old|age"):
        return _between(question, days, unit, today) or _age(question, others, today)
    if all(each.is_relative for each in days) and not others and question.says(_TODAY):
        return _today(question, days, today)
    dated = [each for each in days if not each.is_relative] or days
    if len(dated) != 1 or question.says("after|before|last W|next W"):
        return None
    day = _nearest(dated[0], today, is_past=question.says("was|did"))
    if question.says(_WEEKDAY) and question.says("what|which|W|^U of|^weekday"):
        name = WEEKDAYS[day.weekday()]
        return Working(f"{spelled(day)} {'was' if day < today else 'is'} a {name}", name, name)
    if question.says(f"(?:when|what date) (?:is|was) D(?: (?:this|next|last) U)?{_END}"):
        said = question.text[dated[0].start : dated[0].end]
        return Working(f"{said[0].upper()}{said[1:]} falls on {in_full(day)}", in_full(day), day)
    return None


def spelled(day: date) -> str:
    return f"{day.day} {MONTHS[day.month - 1]} {day.year}"


def in_full(day: date) -> str:
    return f"{WEEKDAYS[day.weekday()]}, {spelled(day)}"


def _today(question: Mentions, days: list[Day], today: date) -> Working | None:
    day = days[-1].in_year(today.year) if days else today
    asked = question.units[0].name if question.units else "days"
    is_definition = question.says(f"{_WHAT_IS} (?:the )?U{_END}|^U{_END}")
    if is_definition or asked not in ("days", "months", "years"):
        return None
    said = f"{question.text[days[-1].start : days[-1].end] if days else 'today'}".capitalize()
    text = f"{said} {'was' if day < today else 'is'} {in_full(day)}"
    if asked == "years":
        return Working(text, str(day.year), Fraction(day.year))
    name = WEEKDAYS[day.weekday()]
    return Working(text, name, name) if question.says("U of") else Working(text, in_full(day), day)


def _between(question: Mentions, days: list[Day], unit: Unit | None, today: date) -> Working | None:
    is_age = question.says("(?:how|U) old|age")
    name = unit.name if unit else "years" if is_age else "days"
    if len(days) == 2 and (unit or is_age or question.says(f"to|from|and|{_AHEAD}|{_BEHIND}")):
        first, last = days
        if last.is_relative and question.says(_AHEAD):
            first, last = last, first
        start = first.in_year(first.year or last.year or today.year)
        end = _nearest(last, start, is_past=question.says("since") and first.is_relative)
        if not first.year and last.year and start > end:
            start = first.in_year(end.year - 1)
    elif len(days) == 1 and not days[0].is_relative and question.says(f"{_AHEAD}|{_BEHIND}"):
        if is_age and not (days[0].year and _is_living(question)):
            return None
        start, end = today, _nearest(days[0], today, is_past=not question.says(_AHEAD))
    else:
        return None
    start, end = sorted((start, end))
    sum_ = " to ".join(f"{'today, ' * (day == today)}{spelled(day)}" for day in (start, end))
    sum_, count = sum_.replace("today", "Today", start == today), (end - start).days
    if question.says("inclusive|including both|counting both"):
        sum_, count = f"{sum_}, counting both", count + 1
    if name in _IN_DAYS:
        return measured(sum_, Fraction(count, _IN_DAYS[name]), Unit(name))
    if name not in _IN_MONTHS:
        return None
    gap = relativedelta(end, start)
    whole = (12 * gap.years + gap.months) // _IN_MONTHS[name]
    return Working(f"{sum_} = {whole} full {name}", f"{whole} {name}", Fraction(whole), Unit(name))


def _age(question: Mentions, years: list[str], today: date) -> Working | None:
    is_age = question.says("born in N") and _is_living(question)
    if not years or not (is_age or question.says(rf"U (?:ago was|(?:\w+ ){{0,3}}since) N{_END}")):
        return None
    if (age := today.year - int(years[0])) <= 0 or set(question.units) - {Unit("years")}:
        return None
    text = f"{today.year} - {years[0]} = {age} years{', once the birthday has come' * is_age}"
    return Working(text, f"{age} years", Fraction(age), Unit("years"))


def _is_living(question: Mentions) -> bool:
    is_now = question.says("old (?:am|is|are|does)|(?:my|his|her) age")
    return is_now and question.says("born|birthday|birth|dob") and not question.says("when")


def _shifted(
    question: Mentions, days: list[Day], spans: list[Amount], today: date
) -> Working | None:
    (span,), dated = spans, [each for each in days if not each.is_relative] or days[:1]
    assert span.unit is not None
    name, sign = span.unit.name, -1 if question.says(_BACKWARDS) else 1
    count = span.value * (_IN_DAYS | _IN_MONTHS).get(name, 0)
    is_asked = question.says(_WHICH_DATE) and not question.says("how (?:many|much)")
    if not (count and is_asked) or count.denominator > 1 or span.unit.per or len(dated) > 1:
        return None
    shift = f"{'+' if sign > 0 else '-'} {as_asked(question, span)}"
    if question.weekdays and all(each.is_relative for each in dated):
        if name not in _IN_DAYS or not question.says("(?:what|which) U"):
            return None
        first = question.weekdays[0].name
        last = WEEKDAYS[(WEEKDAYS.index(first) + sign * int(count)) % len(WEEKDAYS)]
        return Working(f"{first} {shift} = {last}", last, last)
    is_from_today = question.says(r"(?:date|U|it|be) (?:is |was )?(?:in Q|Q ago)|Q from (?:now|D)")
    if not (is_from_today or any(not each.is_relative for each in dated) or question.says(_STARTS)):
        return None
    start = dated[0].in_year(dated[0].year or today.year) if dated else today
    step = sign * int(count)
    end = start + (timedelta(step) if name in _IN_DAYS else relativedelta(months=step))
    text = f"{'Today, ' * (start == today)}{spelled(start)} {shift} = {in_full(end)}"
    if question.says("U of (?:the )?U|weekday"):
        return Working(text, WEEKDAYS[end.weekday()], WEEKDAYS[end.weekday()])
    if question.unit_at("(?:what|which) U") == Unit("years"):
        return Working(text, str(end.year), Fraction(end.year))
    return Working(text, in_full(end), end)


def _nearest(day: Day, to: date, *, is_past: bool) -> date:
    """Without a year, it is the next such day, or the last."""
    found = day.in_year(day.year or to.year)
    if day.year or found == to or (found < to) == is_past:
        return found
    return day.in_year(to.year + (-1 if is_past else 1))
