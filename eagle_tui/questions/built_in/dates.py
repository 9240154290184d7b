"""Generated questions about the calendar."""

from datetime import date, timedelta

from eagle_tui.checks.calculator.mentions import MONTHS, WEEKDAYS
from eagle_tui.questions.built_in.drawing import Dice, Item, Maker, numeric


def _month(index: int) -> str:
    return MONTHS[index % 12]


def _day(dice: Dice) -> date:
    return date(1950, 1, 1) + timedelta(dice.between(0, 27_000))


def _written(day: date) -> str:
    return f"{day.day} {_month(day.month - 1)} {day.year}"


def _weekday(dice: Dice) -> Item:
    day = _day(dice)
    form = dice.pick(("What day of the week was {}?", "On which weekday did {} fall?"))
    return Item(form.format(_written(day)), (WEEKDAYS[day.weekday()],))


def _days_between(dice: Dice) -> Item:
    start, gap = _day(dice), dice.digits(1, 3)
    end = start + timedelta(gap)
    return numeric(f"How many days after {_written(start)} is {_written(end)}?", gap)


def _weekday_ahead(dice: Dice) -> Item:
    today, gap = dice.between(0, 6), dice.digits(1, 3)
    return Item(
        f"If today is {WEEKDAYS[today]}, what day will it be in {gap} days? Name only the day.",
        (WEEKDAYS[(today + gap) % 7],),
    )


def _month_ahead(dice: Dice) -> Item:
    month, gap = dice.between(0, 11), dice.digits(1, 2)
    return Item(
        f"Which month comes {gap} months after {_month(month)}? Name only the month.",
        (_month(month + gap),),
    )


MAKERS: tuple[Maker, ...] = (_weekday, _days_between, _weekday_ahead, _month_ahead)
