"""Comparing JSON with what the release gave. Any object may have gained fields since."""

from dataclasses import dataclass
from datetime import datetime
from types import UnionType

import pytest


@dataclass
class Each:
    """A list that is not empty, all of whose items match."""

    item: object


@dataclass
class OrNull:
    shape: object


class OneOf:
    def __init__(self, *values):
        self.values = values


def check(actual, expected, at="$"):
    """`expected` is JSON, in which a type or one of the classes above may stand for a value."""
    fault = f"{at} is {actual!r}, and the release promises {expected!r}"
    match expected:
        case dict():
            assert isinstance(actual, dict), fault
            for name, value in expected.items():
                assert name in actual, f"{at} has lost the field {name!r}"
                check(actual[name], value, f"{at}.{name}")
        case list():
            assert isinstance(actual, list), fault
            assert len(actual) == len(expected), fault
            for index, value in enumerate(expected):
                check(actual[index], value, f"{at}[{index}]")
        case Each(item):
            assert actual, fault
            check(actual, [item] * len(actual), at)
        case OrNull(shape):
            if actual is not None:
                check(actual, shape, at)
        case OneOf():
            assert actual in expected.values, fault
        case type() | UnionType():
            assert isinstance(actual, expected), fault
            assert isinstance(actual, bool) == (expected is bool), fault
        case datetime():  # the same instant, in any time zone
            assert datetime.fromisoformat(actual) == expected, fault
        case float():  # processors round differently
            assert actual == pytest.approx(expected, abs=1e-4), fault
        case _:
            assert (type(actual), actual) == (type(expected), expected), fault
