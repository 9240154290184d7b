from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eagle_tui.confidence.arithmetic import written_sums


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("17 * 23 = 401", [("401", 391, False)]),
        ("So 17 × 23 = 391.", [("391", 391, True)]),
        ("$1,200 - $350 = $850 is left", [("$850", 850, True)]),
        ("(2 + 3) x 4 = 20, and 2 + 3 * 4 = 20", [("20", 20, True), ("20", 14, False)]),
        (r"\(12 \times 12 = 124\)", [("124", 144, False)]),
        ("10 / 3 = 3.33", [("3.33", Fraction(10, 3), True)]),
        ("10 / 3 = 3.5", [("3.5", Fraction(10, 3), False)]),
        ("3 - 5 = -2", [("-2", -2, True)]),
        ("Total = 4 * 5 = 21 apples", [("21", 20, False)]),
        ("- 4 * 5 = 21", [("21", 20, False)]),
    ],
)
def test_written_sums_are_recomputed(text, found):
    assert [(text[s.start : s.end], s.value, s.right) for s in written_sums(text)] == found


@pytest.mark.parametrize(
    "text",
    [
        "2x + 3 * 4 = 20",
        "x + 3 * 4 = 20",
        "2^3 + 1 = 9",
        "6 / 8 = 3/4",
        "2 + 3 = 1 + 4",
        "1 / 4 = 25%",
        "7 / 2 = 3 1/2",
        "17 / 5 = 3 remainder 2",
        "20% of 50 + 5 = 15",
        "5 apples + 3 * 2 = 11",
        "sqrt(9 + 16) = 5",
        "1 / 0 = 0",
        "(1 + 2 = 3",
        "1 + 2) = 4",
        "2 + 2 = 10 in base 4",
        "```\nassert 7 / 2 == 3\n```",
    ],
)
def test_what_is_not_a_plain_sum_is_never_called_wrong(text):
    assert all(each.right for each in written_sums(text))


@given(st.text("0123456789+-*/()=., x$", max_size=40))
def test_any_text_can_be_read(text):
    assert all(0 <= each.start < each.end <= len(text) for each in written_sums(text))


@given(st.integers(0, 10**9), st.sampled_from("+-*"), st.integers(0, 10**6), st.integers(-3, 3))
def test_whole_numbers_must_be_exact(a, operator, b, off):
    value = {"+": a + b, "-": a - b, "*": a * b}[operator]
    [found] = written_sums(f"{a:,} {operator} {b} = {value + off}")
    assert (found.value, found.right) == (value, off == 0)
