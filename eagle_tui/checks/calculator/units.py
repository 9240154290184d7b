"""Units as people spell them, and their sizes, which are pint's."""

import re
from collections.abc import Mapping
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

# How it is shown = pint's name: its other spellings. Any of them may take a plural's s.
_TABLE = """
mm = mm: millimetre, millimeter; cm = cm: centimetre, centimeter; m = m: metre, meter
km = km: kilometre, kilometer; inches = inch: inch; ft = ft: foot, feet; yards = yard: yd
miles = mile: mi; nautical miles = nautical_mile: nmi; acres = 4840 * yard ** 2: acre
hectares = hectare: ha; mg = mg: milligram; g = g: gram, gramme; kg = kg: kilogram, kilo
oz = oz: ounce; lb = lb: pound; stone = stone: st; tonnes = metric_ton: metric ton
US tons = US_ton: ton; ml = ml: millilitre, milliliter, cc; cl = cl: centilitre, centiliter
dl = dl: decilitre, deciliter; litres = l: liter, l; tsp = teaspoon: teaspoon
tbsp = tablespoon: tablespoon; US cups = cup: cup; metric cups = 250 * ml: australian cup
US fl oz = floz: fl oz, fl. oz, floz, fluid ounce, fluid oz, us fluid ounce
US pints = pint: pint; UK pints = imperial_pint: imperial pint, british pint
US quarts = quart: quart, qt; US gallons = gallon: gallon, gal
UK gallons = imperial_gallon: imperial gallon, british gallon; milliseconds = ms: ms
seconds = s: sec, s; minutes = minute: min; hours = hour: hr, h; days = day: night
weeks = week: wk; fortnights = fortnight: fortnight; months = common_year / 12: month
years = common_year: yr; Julian years = year: julian year; decades = 10 * common_year: decade
°C = degC: c, celsius, celcius, centigrade; °F = degF: f, fahrenheit, farenheit, fahrenheight
K = kelvin: kelvin; bits = bit: bit; bytes = byte: byte; kB = kB: kilobyte; MB = MB: megabyte, meg
GB = GB: gigabyte, gig; TB = TB: terabyte; KiB = KiB: kibibyte; MiB = MiB: mebibyte
GiB = GiB: gibibyte; TiB = TiB: tebibyte; kbit = kbit: kilobit; Mbit = Mbit: megabit
Gbit = Gbit: gigabit; W = W: watt; kW = kW: kilowatt; hp = hp: horsepower
Wh = Wh: watt hour, watt-hour; kWh = kWh: kilowatt hour, kilowatt-hour; kJ = kJ: kilojoule
kcal = kcal: calorie, kilocalorie; psi = psi: psi; bar = bar: bar; kPa = kPa: kilopascal
atm = atm: atmosphere; knots = knot: knot
"""
_ROWS = re.findall(r"([°\w][^=;\n]*) = ([^:]+): ([^;\n]+)", _TABLE)
_FORMULAS = {name: formula for name, formula, _ in _ROWS}
_NAMES = {
    spelling: name
    for name, _, others in _ROWS
    for spelling in (name.lower().removesuffix("s"), *others.split(", "))
    if spelling != "k"  # which is a thousand
}
TEMPERATURES = ("°C", "°F", "K")
# The next smaller unit, as in "5 ft 11 in", and how many of it make one.
PARTS = {"ft": ("inches", 12), "stone": ("lb", 14), "lb": ("oz", 16), "years": ("months", 12)}
PARTS |= {"weeks": ("days", 7), "days": ("hours", 24), "hours": ("minutes", 60)}
PARTS |= {"minutes": ("seconds", 60)}


class Unit(NamedTuple):
    """Such as square feet, or litres `per` kilometres, for `each` 100 of them."""

    name: str
    power: int = 1
    per: str = ""
    each: int = 1

    def __str__(self) -> str:
        name = ("", "", "square ", "cubic ")[self.power] + self.name
        per = f"{self.each} {self.per}" if self.each > 1 else self.per.removesuffix("s")
        short = (spelling for spelling, unit in _RATES.items() if unit == self)
        return next(short, f"{name} per {per}" if per else name)

    def read_as(self, names: Mapping[str, str]) -> "Unit":
        return self._replace(
            name=names.get(self.name, self.name), per=names.get(self.per, self.per)
        )


_RATES = {"mph": Unit("miles", per="hours"), "mpg": Unit("miles", per="US gallons")}
_RATES |= dict.fromkeys(("km/h", "kph", "kmh", "kmph"), Unit("km", per="hours"))
_RATES |= {f"{size}bps": Unit(f"{size}bit", per="seconds") for size in "kMG"}
_NAME = f"(?!has)(?:{'|'.join(map(re.escape, sorted(_NAMES, key=len, reverse=True)))})s?"
_PARTS_OF_UNIT = (
    rf"(?:(?:°|º|deg(?:ree)?s?) ?)?(square |sq\.? ?|cubic |cu\.? )?"
    rf"({_NAME})(\^?[23]\b|[²³]| squared)?"
    rf"(?:(?: ?/ ?| per | an? | every )(100 ?)?({_NAME}))?"
)
UNIT = rf"(?:(?:{'|'.join(_RATES)})|{_PARTS_OF_UNIT})(?![^\W\d]|['\u2019][a-z])"


def unit_of(spelling: str) -> Unit:
    """Of a text that `UNIT` matches."""
    spelling = spelling.lower()
    if rate := next((unit for name, unit in _RATES.items() if name.lower() == spelling), None):
        return rate
    parts = re.fullmatch(_PARTS_OF_UNIT, spelling)
    assert parts is not None
    before, name, after, count, per = (part or "" for part in parts.groups())
    power = 3 if re.search("cu|[3³]", before + after) else 2 if before or after else 1
    name, per = (_NAMES.get(each) or _NAMES.get(each[:-1], "") for each in (name, per))
    return Unit(name, power, per, int(count or 1))


def size_of(unit: Unit) -> Any:
    """A quantity of pint's, in its root units. Those tell bits from plain numbers."""
    size = _registry()(f"1 * {_FORMULAS[unit.name]}").to_root_units() ** unit.power
    return size / (unit.each * size_of(Unit(unit.per))) if unit.per else size


def converted(value: Fraction, source: Unit, target: Unit) -> Fraction | None:
    """None if they measure different things."""
    if source == target:
        return value
    if is_temperature(source) or is_temperature(target):
        if not (is_temperature(source) and is_temperature(target)):
            return None
        degrees = _registry().Quantity(value, _FORMULAS[source.name])
        return Fraction(degrees.to(_FORMULAS[target.name]).magnitude)
    given, wanted = size_of(source), size_of(target)
    return Fraction(value * given.m / wanted.m) if given.units == wanted.units else None


def is_temperature(unit: Unit) -> bool:
    return unit.name in TEMPERATURES or unit.per in TEMPERATURES


@cache
def _registry() -> Any:
    import pint  # with its registry, a third of a second

    return pint.UnitRegistry(non_int_type=Fraction)
