"""Generated puzzles about sequences, order and spelling, some with choices."""

from collections.abc import Sequence
from itertools import pairwise
from string import ascii_uppercase

from eagle_tui.questions.built_in.drawing import Dice, Item, Maker, numeric

_WORDS = (
    "cat lamp river apple garden pepper balloon giraffe cinnamon umbrella tomorrow necessary "
    "committee raspberry assessment bookkeeper millennium possession embarrassed accommodation "
    "parallelogram refrigerator indivisibility onomatopoeia"
)
_COLOURS = ("red", "blue", "green", "white", "black", "yellow")


def _next_term(terms: Sequence[int]) -> Item:
    shown = ", ".join(map(str, terms[:-1]))
    return numeric(f"What number comes next: {shown}?", terms[-1])


def _growing_steps(dice: Dice) -> Item:
    start, step, growth = dice.digits(1, 2), dice.between(2, 15), dice.pick((0, 0, 1, 2, 3))
    return _next_term([start + step * n + growth * n * (n - 1) // 2 for n in range(6)])


def _multiplying(dice: Dice) -> Item:
    terms, ratio, extra = [dice.between(1, 9)], dice.between(2, 4), dice.pick((0, 0, 1, 3))
    for _ in range(5):
        terms.append(terms[-1] * ratio + extra)
    return _next_term(terms)


def _letter_count(dice: Dice) -> Item:
    word = dice.pick(_WORDS.split())
    letter = dice.pick(word)
    return numeric(f'How many times is the letter {letter} in "{word}"?', word.count(letter))


def _length(dice: Dice) -> Item:
    word = dice.pick(_WORDS.split())
    return numeric(f'How many letters does the word "{word}" have?', len(word))


def _backwards(dice: Dice) -> Item:
    word = dice.pick(_WORDS.split())
    reverse = word[::-1]
    return Item(f'Write "{word}" backwards.', (reverse, "-".join(reverse)))


def _spread(dice: Dice) -> Item:
    numbers = dice.sample(range(10, 1000, 7), dice.between(4, 8))
    ordered = sorted(numbers)
    return numeric(
        f"How much greater is the largest of {', '.join(map(str, numbers))} than the smallest?",
        ordered[-1] - ordered[0],
    )


def _queue(dice: Dice) -> Item:
    front, back = dice.between(4, 19), dice.between(4, 19)
    return numeric(
        f"In a queue I am {front}th from the front and {back}th from the back. "
        "How many people are in it?",
        front + back - 1,
    )


def _binary(dice: Dice) -> Item:
    number = dice.digits(1, 3)
    return numeric(f"What is the binary number {number:b} in decimal?", number)


def _with_choices(question: str, right: str, options: Sequence[str]) -> Item:
    return Item(question, (ascii_uppercase[options.index(right)],), tuple(options))


def _ordering(dice: Dice) -> Item:
    """With choices, since a reply in words tends to name every box."""
    boxes = dice.sample(_COLOURS, dice.between(3, 5))
    clues = [f"The {a} box is heavier than the {b} box." for a, b in pairwise(boxes)]
    rank, index = dice.pick((("heaviest", 0), ("lightest", -1), ("second heaviest", 1)))
    question = f"{' '.join(dice.sample(clues, len(clues)))} Which box is the {rank}?"
    return _with_choices(question, boxes[index], dice.sample(boxes, len(boxes)))


def _multiple(dice: Dice) -> Item:
    divisor = dice.between(5, 40)
    offsets = [0, *dice.sample(range(1, divisor), 3)]
    numbers = [str(divisor * dice.digits(1, 3) + offset) for offset in offsets]
    question = f"Which of these is a multiple of {divisor}?"
    return _with_choices(question, numbers[0], dice.sample(numbers, 4))


MAKERS: tuple[Maker, ...] = (
    _growing_steps,
    _multiplying,
    _letter_count,
    _length,
    _backwards,
    _spread,
    _queue,
    _binary,
)
CHOICES: tuple[Maker, ...] = (_ordering, _multiple)
