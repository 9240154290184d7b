"""Questions about the clock: the time now or elsewhere, and hours that pass."""

import re
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta, tzinfo
from fractions import Fraction
from functools import cache
from importlib.resources import files
from zoneinfo import ZoneInfo

from eagle_tui.checks.calculator.conversions import as_asked, in_words, measured
from eagle_tui.checks.calculator.dates import in_full
from eagle_tui.checks.calculator.mentions import Mentions, Time
from eagle_tui.checks.calculator.units import Unit
from eagle_tui.checks.calculator.working import Working

# Places and names that are not a zone's own. People say "EST" in summer too.
_OTHER_NAMES = """
America/New_York: est, edt, et, eastern, nyc, boston, washington dc, miami, atlanta, philadelphia
America/Chicago: cst, cdt, ct, central, dallas, houston, austin; America/Denver: mst, mdt, mountain
America/Los_Angeles: pst, pdt, pt, pacific, la, san francisco, seattle, california, las vegas
America/Toronto: montreal, ottawa; Pacific/Honolulu: hawaii; America/Sao_Paulo: rio de janeiro, rio
Europe/London: bst, uk, england, scotland, britain, edinburgh, manchester; UTC: utc, gmt
Europe/Berlin: cet, cest, central european, germany, munich, frankfurt; Europe/Rome: milan
Europe/Madrid: spain, barcelona; Europe/Lisbon: portugal; Europe/Zurich: geneva
Asia/Kolkata: ist, delhi, new delhi, mumbai, bangalore, bengaluru, chennai, hyderabad
Asia/Shanghai: china, beijing; Asia/Tokyo: jst, osaka, kyoto; Asia/Seoul: kst, korea, south korea
Asia/Dubai: abu dhabi, uae; Australia/Sydney: aest, aedt, canberra; Africa/Johannesburg: cape town
Pacific/Auckland: new zealand, wellington
"""
_END = r"(?: right now| now| please| currently| at the moment)? ?(?:[?.!]|$)"
_NOW = (
    r"(?:what time (?:is it|it is)|(?:what(?:'?s| is)|tell me) the (?:current |local )?time"
    rf"|^(?:current |local )?time)(?: right now| now)?(?: in (?:the )?Z)?{_END}|^Z time now"
)
_WHAT_TIME = (
    r"time|when|convert|(?:that|it|Z) (?:in|to|for) (?:the )?Z|T ?(?:\+|-|plus|minus) ?Q|Q \w+ T"
)
_BACKWARDS = (
    r"Q (?:before|earlier|ago|early)|minus|T ?- ?Q|did (?:\w+ ){1,2}(?:start|begin|leave)"
    r"|(?:should|need to|have to|must|do i)(?: \w+){0,2} (?:leave|start|put|set off|go|begin|be in)"
)
_IN_MINUTES = {Unit("hours"): 60, Unit("minutes"): 1}
_DAY = 24 * 60
_Zone = tuple[str, tzinfo | None]  # None is this computer's


def on_clock(question: Mentions, now: datetime) -> Working | None:
    if not (question.times or question.says("time|ahead|behind")):
        return None
    question, zones = _with_zones(question)
    times, spans = question.times, [each for each in question.amounts if each.unit in _IN_MINUTES]
    if len(spans) < len(question.amounts) or len(times) > 2:
        return None
    minutes = sum((each.value * _IN_MINUTES[each.unit] for each in spans if each.unit), Fraction())
    if len(times) == 2:
        return None if len(zones) > 1 else _between(question, minutes)
    if not times:
        return _from_now(question, zones, minutes, now)
    if not question.says(_WHAT_TIME) or question.says("how (?:many|much|long)|every|each"):
        return None
    if len(zones) == 1 and question.says("my (?:local )?time|local time|here|for me"):
        is_theirs = question.says(r"T,? (?:in |from )?(?:the )?Z|Z.* T(?! (?:my|here))")
        zones.insert(is_theirs, ("here", None))
    elif len(zones) == 2 and question.says(r"Z.*T (?:in |from )?(?:the )?Z") and not spans:
        zones.reverse()
    if len(zones) > 2 or not (spans or len(zones) == 2):
        return None
    day = next((each.in_year(each.year or now.year) for each in question.days), now.date())
    sign = -1 if question.says(_BACKWARDS) else 1
    shifts = "".join(f" {'+' if sign > 0 else '-'} {as_asked(question, each)}" for each in spans)
    return _moved(times[0], day, shifts, timedelta(minutes=float(sign * minutes)), zones)


def _moved(time: Time, day: date, shifts: str, shift: timedelta, zones: list[_Zone]) -> Working:
    start = datetime(day.year, day.month, day.day) + timedelta(minutes=time.minutes)
    end, source, target = start + shift, "", ""
    if len(zones) == 2:
        (source, here), (target, there) = zones
        end = (start.replace(tzinfo=here).astimezone(UTC) + shift).astimezone(there)
    value = time._replace(minutes=60 * end.hour + end.minute)
    later = (end.date() - day).days * (not time.is_open)
    note = {0: "", 1: ", the next day", -1: ", the day before"}.get(later, f", {later:+} days")
    left, right = f"{_shown(time)} {source}".strip(), f"{_shown(value)} {target}".strip()
    return Working(f"{left}{shifts} = {right}{note}", _shown(value), value)


def _between(question: Mentions, pause: Fraction) -> Working | None:
    unit = question.unit_at("(?:how many|in) U") or Unit("hours")
    if not question.says("how long|how many U|how much time|^U between") or unit not in _IN_MINUTES:
        return None
    if pause and not question.says("break|lunch"):
        return None
    start, end = question.times
    minutes = (end.minutes - start.minutes) % (_DAY // 2 if start.is_open or end.is_open else _DAY)
    sum_ = f"{_shown(start)} to {_shown(end)}"
    if pause:
        sum_ += f" - {in_words(pause, Unit('minutes'))}"
    if len(question.days) + len(question.weekdays) > 1 or question.says("each|every|per|to W"):
        return None
    return measured(sum_, (minutes - pause) / _IN_MINUTES[unit], unit)


def _from_now(
    question: Mentions, zones: list[_Zone], minutes: Fraction, now: datetime
) -> Working | None:
    if len(zones) == 2 and not minutes and question.says("time difference|U (?:ahead|behind)"):
        first, second = (now.astimezone(zone).replace(tzinfo=None) for _, zone in zones)
        hours = Fraction(abs(first - second) // timedelta(minutes=1), 60)
        ahead, behind = (name for name, _ in (zones if first > second else zones[::-1]))
        result = in_words(hours, Unit("hours"))
        return Working(
            f"Today, the time {ahead} is ahead of the time {behind} by {result}",
            result,
            hours,
            Unit("hours"),
        )
    is_later = question.says("what time (?:will it be|is it) (?:in Q|Q from now)")
    if not (is_later if minutes else question.says(_NOW)):
        return None
    name, zone = zones[0] if zones else ("here", None)
    then = (now + timedelta(minutes=float(minutes))).astimezone(zone)
    value = Time(0, 0, 60 * then.hour + then.minute, False, False)
    text = f"It {'will be' if minutes else 'is'} {_shown(value)} {name}, on {in_full(then.date())}"
    return Working(text, _shown(value), value)


def _shown(time: Time) -> str:
    hour, minute = divmod(time.minutes, 60)
    if time.has_half:
        return f"{hour % 12 or 12}:{minute:02} {'pm' if hour >= 12 else 'am'}"
    return f"{hour}:{minute:02}" if time.is_open else f"{hour:02}:{minute:02}"


def _with_zones(question: Mentions) -> tuple[Mentions, list[_Zone]]:
    """With Z for each in its outline. "Paris, France" is one. An offset as in "UTC+2" is a number,
    so that question is left alone.
    """
    names = sorted((name for name in _zones() if name in question.outline), key=len, reverse=True)
    found: list[_Zone] = []

    def noted(match: re.Match[str]) -> str:
        key = _zones()[match[1]]
        is_short = re.fullmatch(r"(?!rio)\w{2,3}|\w\w[sd]t", match[1])
        found.append((f"in {match[1].upper() if is_short else match[1].title()}", ZoneInfo(key)))
        return "Z"

    name = "|".join(map(re.escape, names)) or "(?!)"
    outline = re.sub(rf"\b({name})\b(?:, (?:{name})\b(?! (?:is|time)))?", noted, question.outline)
    return replace(question, outline=outline), found


@cache
def _zones() -> dict[str, str]:
    """By a city's name, or by that of a country that has only one."""

    def rows(name: str) -> list[list[str]]:
        lines = files("tzdata").joinpath("zoneinfo", name).read_text("utf-8").splitlines()
        return [line.split("\t") for line in lines if not line.startswith("#")]

    table, countries = rows("zone.tab"), dict(row[:2] for row in rows("iso3166.tab"))
    codes = [row[0] for row in table]
    zones = {key.rpartition("/")[2].replace("_", " ").lower(): key for _, _, key, *_ in table}
    zones |= {countries[code].lower(): key for code, _, key, *_ in table if codes.count(code) == 1}
    for key, names in re.findall(r"(\S+): ([^;\n]+)", _OTHER_NAMES):
        zones |= dict.fromkeys(names.split(", "), key)
    del zones["georgia"]  # more often the state
    return zones
