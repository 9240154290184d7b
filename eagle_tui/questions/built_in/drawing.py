"""Drawing generated questions from a seed."""

from collections.abc import Callable, Sequence
from itertools import cycle
from random import Random
from typing import NamedTuple, TypeVar

from eagle_tui.questions.grading import is_correct
from eagle_tui.questions.question import Question

T = TypeVar("T")


class Item(NamedTuple):
    """A question that has no id yet."""

    question: str
    answers: tuple[str, ...]
    choices: tuple[str, ...] = ()


class Dice:
    """Built on `random()` alone, the one method whose sequence Python promises to keep."""

    def __init__(self, seed: int) -> None:
        self._random = Random(seed).random

    def between(self, low: int, high: int) -> int:
        """Both ends are included."""
        return low + int(self._random() * (high - low + 1))

    def digits(self, fewest: int, most: int) -> int:
        """Each length is as likely as the next, which spreads questions from easy to hard."""
        length = self.between(fewest, most)
        return self.between(max(2, 10 ** (length - 1)), 10**length - 1)

    def pick(self, options: Sequence[T]) -> T:
        return options[self.between(0, len(options) - 1)]

    def sample(self, options: Sequence[T], count: int) -> list[T]:
        return sorted(options, key=lambda _: self._random())[:count]


Maker = Callable[[Dice], Item]


def numeric(question: str, answer: int) -> Item:
    return Item(question, (str(answer),))


def draw(makers: Sequence[Maker], count: int) -> list[Item]:
    """`count` different items, from each maker in turn."""
    dice, turns = Dice(count), cycle(makers)
    items: dict[str, Item] = {}
    while len(items) < count:
        item = next(turns)(dice)
        if _can_be_graded(item):
            items.setdefault(item.question, item)
    return list(items.values())


def _can_be_graded(item: Item) -> bool:
    """An answer that also stands in the question cannot be told from an echo."""
    question = Question("", *item)
    return bool(item.choices) or (
        is_correct(question, item.answers[0]) and not is_correct(question, item.question)
    )
