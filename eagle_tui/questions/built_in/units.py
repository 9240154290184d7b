"""Generated unit conversions. All are exact, since the grader allows no rounding."""

from eagle_tui.questions.built_in.drawing import Dice, Item, Maker, numeric

_FACTORS = (
    ("kilometres", "metres", 1000),
    ("metres", "centimetres", 100),
    ("kilograms", "grams", 1000),
    ("litres", "millilitres", 1000),
    ("hours", "minutes", 60),
    ("hours", "seconds", 3600),
    ("days", "minutes", 1440),
    ("weeks", "hours", 168),
    ("feet", "inches", 12),
    ("miles", "yards", 1760),
    ("miles", "feet", 5280),
    ("pounds", "ounces", 16),
    ("stone", "pounds", 14),
    ("US gallons", "US fluid ounces", 128),
    ("nautical miles", "metres", 1852),
    ("furlongs", "feet", 660),
    ("acres", "square yards", 4840),
    ("kibibytes", "bytes", 1024),
)
_FORMS = ("How many {to} are in {amount}?", "Convert {amount} to {to}.", "{amount} in {to}")


def _asked(dice: Dice, amount: str, to: str, answer: int) -> Item:
    return numeric(dice.pick(_FORMS).format(amount=amount, to=to), answer)


def _to_smaller(dice: Dice) -> Item:
    (large, small, factor), count = dice.pick(_FACTORS), dice.digits(1, 3)
    return _asked(dice, f"{count} {large}", small, count * factor)


def _to_larger(dice: Dice) -> Item:
    (large, small, factor), count = dice.pick(_FACTORS), dice.digits(1, 2)
    return _asked(dice, f"{count * factor} {small}", large, count)


def _temperature(dice: Dice) -> Item:
    celsius = 5 * dice.between(1, 60)
    fahrenheit = celsius * 9 // 5 + 32
    if dice.between(0, 1):
        return numeric(f"What is {celsius} degrees Celsius in Fahrenheit?", fahrenheit)
    return numeric(f"Convert {fahrenheit} degrees Fahrenheit to Celsius.", celsius)


MAKERS: tuple[Maker, ...] = (_to_smaller, _to_larger, _to_smaller, _to_larger, _temperature)
