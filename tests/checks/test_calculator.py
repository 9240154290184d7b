import re
from fractions import Fraction

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from eagle_tui.checks.calculator.written import written_sums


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
        ("1918 - 1914 = 5 years", [("5", 4, False)]),
        ("10-3=8", [("8", 7, False)]),
        ("3. 7 + 5 = 14.", [("14", 12, False)]),
        (
            "The tip is $84.50 * 0.15 = $12.75, so pay that.",
            [("$12.75", Fraction("12.675"), False)],
        ),
        ("The sum of 12 and 13 is 12 + 13 = 26", [("26", 25, False)]),
        ("$$48 / 4 = 14$$", [("14", 12, False)]),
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
        "1914-1918 = 4 years",
        "1914 - 1918 = 4",
        "9-5 = 8 hours",
        "A win of 3-1 = 3 points",
        "5 x 12 = 5 feet",
        "4 * 250 = 1 kg",
        "45 + 45 = 1 hour 30",
        "500 * 4 = 2 thousand",
        "20 + 5 = 77°F",
        "75 + 50 = $1.25",
        "$100 + $50 = €138",
        "5 x 12 = 5'",
        "24/7 = 168 h",
        "1/2 = 50 percent",
        "1/4 = 25 per cent",
        "3/4 = 75",
        "1/8 = 125‰",
        "10 % 3 + 1 = 2",
        "Roughly, 22 * 48 = 1000",
        "10000 / 3 = 3,300",
        "3.14 * 25 = 78.54",
        "0.33 * 300 = 100",
        "Remainder: 17 / 5 = 2",
        "17 / 5 = 2 left over",
        "3/4 ÷ 1/2 = 1.5",
        "1-1/2 * 2 = 3",
        "2 + 4 + 6 / 3 = 4",
        "100 - 32 * 5/9 = 37.8",
        "7 / 2 = 3½",
        "50 + 50 = 10²",
        "2 * 60 = 5!",
        "3 + 3 = 2 * x",
        "log 10 + 1 = 2",
        "√9 + 16 = 19",
        "8 + 8 = 2 \\times y",
        "5 · 2 + 1 = 11",
        "\u22125 + 3 = -2",
        "10 \u2013 3 + 2 = 9",
        "- 5 + 3 = -2",
        "5 plus 3 * 2 = 11",
        "```\n255 + 1 = 0\n```",
        "`5 + 3 = 53`",
        "See https://a.test/?q=1+2=5",
        "  5\n+ 3 + 2 = 10",
        "1:30 + 45 = 135",
        "9 + 5 = 2 pm",
        "9.30 + 0.45 = 10.15",
        "0930 + 45 = 1015",
        "On a clock, 10 + 5 = 3.",
        "March 15 + 30 = 14",
        "2024-03-15 = 75",
        "12/25/2024 = 360",
        "1 + 1 = 10",
        "101 + 11 = 1000",
        "In octal:\n7 + 5 = 14",
        "Modulo 5, 3 + 4 = 2",
        "1,500 * 2 = 3",
        "1.000 + 500 = 1500",
        "1.200 + 300 = 1.500",
        "1'000 + 500 = 1500",
        "900 + 600 = 1{,}500",
        "900 + 600 = 1\\,500",
        "900 + 600 = 1\u202f500",
        'The slogan "2 + 2 = 5"',
        "2 + 2 = 5 is false.",
        "If 2 + 3 = 10, then",
        "Is 2 + 2 = 5?",
        "Week 2 - 3 x 4 = 12",
        "$10,304 - $937 = $9,",
        "17 * 23 = 39",
    ],
)
def test_what_is_not_a_plain_sum_is_never_called_wrong(text):
    assert all(each.right for each in written_sums(text))


def test_the_question_may_name_the_base():
    assert not list(written_sums("7 + 5 = 14", "Add 7 and 5 in octal."))


def test_a_large_correction_keeps_its_cents():
    [found] = written_sums("1,234,567.25 + 2 = 3")
    assert found.correction == "1,234,569.25"


@given(st.text("0123456789+-*/()=., x$", max_size=40))
def test_any_text_can_be_read(text):
    assert all(0 <= each.start < each.end <= len(text) for each in written_sums(text))


@given(st.integers(0, 10**9), st.sampled_from("+-*"), st.integers(0, 10**6), st.integers(-3, 3))
def test_whole_numbers_must_be_exact(a, operator, b, off):
    value = {"+": a + b, "-": a - b, "*": a * b}[operator]
    text = f"{a:,} {operator} {b} = {value + off}"
    assume(not off or (re.search("[2-9]", text) and value >= 0))  # or it may be bits, or a range
    assume(not off or "," not in text or a >= 10**6)  # or that may be a decimal comma
    [found] = written_sums(f"{text}.")
    assert (found.value, found.right) == (value, off == 0)
