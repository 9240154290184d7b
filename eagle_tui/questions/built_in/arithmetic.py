"""Generated sums and word problems. Every answer is a whole number."""

from math import gcd

from eagle_tui.questions.built_in.drawing import Dice, Item, Maker, numeric

_FORMS = ("What is {}?", "Calculate {}.", "{} = ?", "what's {}", "Just the result, please: {}")
_GOODS = ("pencils", "eggs", "tiles", "stamps", "candles", "bolts", "postcards", "buttons")


def _asked(dice: Dice, expression: str, answer: int) -> Item:
    return numeric(dice.pick(_FORMS).format(expression), answer)


def _sum(dice: Dice) -> Item:
    a, b = dice.digits(1, 6), dice.digits(1, 5)
    return _asked(dice, f"{a} {dice.pick(('+', 'plus'))} {b}", a + b)


def _difference(dice: Dice) -> Item:
    rest, b = dice.digits(1, 5), dice.digits(1, 5)
    return _asked(dice, f"{rest + b} {dice.pick(('-', 'minus'))} {b}", rest)


def _product(dice: Dice) -> Item:
    a, b = dice.digits(1, 4), dice.digits(1, 4)
    return _asked(dice, f"{a} {dice.pick(('*', '×', 'times'))} {b}", a * b)


def _quotient(dice: Dice) -> Item:
    result, b = dice.digits(1, 4), dice.digits(1, 2)
    return _asked(dice, f"{result * b} {dice.pick(('/', 'divided by'))} {b}", result)


def _remainder(dice: Dice) -> Item:
    a, b = dice.digits(2, 6), dice.between(3, 29)
    return _asked(dice, f"{a} mod {b}", a % b)


def _percentage(dice: Dice) -> Item:
    rate, whole = 5 * dice.between(1, 19), 20 * dice.digits(1, 3)
    return _asked(dice, f"{rate}% of {whole}", rate * whole // 100)


def _power(dice: Dice) -> Item:
    base, exponent = dice.digits(1, 2), dice.between(2, 4)
    return _asked(dice, f"{base} to the power of {exponent}", base**exponent)


def _root(dice: Dice) -> Item:
    root = dice.digits(1, 3)
    return _asked(dice, f"the square root of {root * root}", root)


def _mixed(dice: Dice) -> Item:
    a, b, c = dice.digits(1, 3), dice.digits(1, 2), dice.digits(1, 2)
    return _asked(dice, f"{a} + {b} * {c}", a + b * c)


def _common_divisor(dice: Dice) -> Item:
    factor = dice.between(2, 24)
    a, b = (factor * multiple for multiple in dice.sample(range(2, 40), 2))
    return _asked(dice, f"the greatest common divisor of {a} and {b}", gcd(a, b))


def _stock(dice: Dice) -> Item:
    boxes, each, goods = dice.between(3, 30), dice.between(4, 48), dice.pick(_GOODS)
    sold = dice.between(2, boxes * each - 2)
    return numeric(
        f"A shop has {boxes} boxes of {each} {goods} and sells {sold} {goods}. How many are left?",
        boxes * each - sold,
    )


def _gift(dice: Dice) -> Item:
    had, given, goods = dice.digits(1, 2), dice.digits(1, 2), dice.pick(_GOODS)
    return numeric(f"I have {had} {goods} and get {given} more. How many is that?", had + given)


def _change(dice: Dice) -> Item:
    count, price = dice.between(2, 7), dice.between(2, 14)
    return numeric(
        f"I buy {count} tickets at ${price} each and pay with $100. How much change do I get?",
        100 - count * price,
    )


def _journey(dice: Dice) -> Item:
    speed, minutes = 12 * dice.between(3, 15), 5 * dice.between(3, 40)
    return numeric(
        f"A train runs at {speed} km/h for {minutes} minutes. How many kilometres does it cover?",
        speed * minutes // 60,
    )


def _discount(dice: Dice) -> Item:
    price, rate = 20 * dice.between(2, 40), 5 * dice.between(1, 12)
    return numeric(
        f"After a {rate}% discount a coat costs ${price * (100 - rate) // 100}. "
        "What did it cost before?",
        price,
    )


def _buses(dice: Dice) -> Item:
    people, seats = dice.between(60, 900), dice.between(14, 56)
    return numeric(
        f"How many buses with {seats} seats each are needed to seat {people} people?",
        -(-people // seats),
    )


def _legs(dice: Dice) -> Item:
    hens, goats = dice.between(3, 40), dice.between(3, 40)
    return numeric(
        f"The hens and goats on a farm have {hens + goats} heads and {2 * hens + 4 * goats} legs. "
        "How many goats are there? Give only the number.",
        goats,
    )


def _handshakes(dice: Dice) -> Item:
    people = dice.between(4, 60)
    return numeric(
        f"If {people} people all shake hands with each other once, how many handshakes is that?",
        people * (people - 1) // 2,
    )


SUMS: tuple[Maker, ...] = (
    _sum,
    _difference,
    _product,
    _quotient,
    _remainder,
    _percentage,
    _power,
    _root,
    _mixed,
    _common_divisor,
)
PROBLEMS: tuple[Maker, ...] = (
    _stock,
    _gift,
    _change,
    _journey,
    _discount,
    _buses,
    _legs,
    _handshakes,
)
