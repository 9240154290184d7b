from datetime import datetime, timedelta
from fractions import Fraction
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eagle_tui.checks.calculator.arithmetic import shown, worked_out
from eagle_tui.checks.calculator.formulas import as_problem
from eagle_tui.checks.calculator.mentions import mentions_in
from eagle_tui.checks.calculator.plain import plain_workings, read_question
from eagle_tui.checks.calculator.working import compared

NOW = datetime(2026, 7, 14, 21, 30, tzinfo=ZoneInfo("Europe/London"))
LOOK_ALIKES = Path(__file__).parents[2] / "benchmarks/data/calculator_look_alikes.txt"


def workings(text):
    question = read_question(text, NOW)
    return plain_workings(question, NOW) if question else []


@pytest.mark.parametrize(
    ("question", "working"),
    [
        ("what's 17*23", "17 × 23 = 391"),
        ("What is 15% of $84.50?", "15% × 84.50 = 12.68"),
        ("15 percent of 64,50", "15% × 64.5 = 9.675"),
        ("25% off 80", "80 - 25% = 60"),
        ("what is 144/12", "144 ÷ 12 = 12"),
        ("2^64", "2^64 = 18,446,744,073,709,551,616"),
        ("1.5 million divided by twelve", "1500000 ÷ 12 = 125,000"),
        ("3/8 as a percentage", "3 ÷ 8 × 100 = 37.5%"),
        ("When is Easter 2028?", "Easter 2028 falls on Sunday, 16 April 2028"),
        ("what time is it in São Paulo", "It is 17:30 in Sao Paulo, on Tuesday, 14 July 2026"),
        ("12 divided by 3/4", "12 ÷ (3/4) = 16"),
        ("2^3/4", "2^3/4 = 2"),
        ("in 2 May, out 9 May, how many nights", "2 May 2026 to 9 May 2026 = 7 days"),
        ("Which weekday was Halloween, October 31, in 2020?", "31 October 2020 was a Saturday"),
        ("350f to c", "350 °F = 176.67 °C"),
        ("It's minus 40 degrees, what's that in Fahrenheit?", "-40 °C = -40 °F"),
        ("5'11\" in cm", "5'11\" = 180.34 cm"),
        ("180 cm in feet and inches", "180 cm = 5 ft 10.9 inches = 5.9055 ft"),
        ("how many ml in 1½ cups?", "1½ cups = 354.88 ml"),
        ("how many feet in a mile", "1 mile = 5,280 ft"),
        ("8 oz in ml", "8 US fl oz = 236.59 ml"),
        ("40 mpg in l/100km", "40 mpg = 5.8804 litres per 100 km"),
        ("How long to download 6 GB at 100 Mbps?", "6 GB ÷ 100 Mbps = 8 minutes"),
        ("How long to run a 5k at 6:00/km?", "5 km × 6 minutes per km = 30 minutes"),
        ("What day of the week was 4 July 2021?", "4 July 2021 was a Sunday"),
        ("what day is Easter next year", "28 March 2027 is a Sunday"),
        ("days from Feb 1 to Mar 1 2024", "1 February 2024 to 1 March 2024 = 29 days"),
        ("How many days from Dec 20 to Jan 5?", "20 December 2026 to 5 January 2027 = 16 days"),
        ("1 month after 31 Jan 2025?", "31 January 2025 + 1 month = Friday, 28 February 2025"),
        ("What is today's date?", "Today is Tuesday, 14 July 2026"),
        ("whats the date", "Today is Tuesday, 14 July 2026"),
        ("what day is it", "Today is Tuesday, 14 July 2026"),
        ("What year is it?", "Today is Tuesday, 14 July 2026"),
        ("What's the date tomorrow?", "Tomorrow is Wednesday, 15 July 2026"),
        ("how many days until Christmas", "Today, 14 July 2026 to 25 December 2026 = 164 days"),
        ("how long since March 3", "3 March 2026 to today, 14 July 2026 = 133 days"),
        ("what's the date in 3 weeks", "Today, 14 July 2026 + 3 weeks = Tuesday, 4 August 2026"),
        (
            "I was born on 15 July 1990, how old am I?",
            "15 July 1990 to today, 14 July 2026 = 35 full years",
        ),
        ("born in 1990, how old am i", "2026 - 1990 = 36 years, once the birthday has come"),
        ("what time is it in Tokyo", "It is 05:30 in Tokyo, on Wednesday, 15 July 2026"),
        ("time in Paris, France?", "It is 22:30 in Paris, on Tuesday, 14 July 2026"),
        ("3pm EST in London", "3:00 pm in EST = 8:00 pm in London"),
        ("3pm New York to London on March 10", "3:00 pm in New York = 7:00 pm in London"),
        ("What time is 2h30 after 11pm?", "11:00 pm + 2h30 = 1:30 am, the next day"),
        ("How many hours from 9:30 to 5:00?", "9:30 to 5:00 = 7 hours 30 minutes = 7.5 hours"),
    ],
)
def test_a_plain_question_needs_no_model(question, working):
    assert workings(question)[0].text == working


@pytest.mark.parametrize(
    "question",
    [
        *("What day was 3/4/2025?", "What day is 30 February 2025?", "What day was 1 May 1600?"),
        *("How many business days until Christmas?", "What time is it in Narnia?", "1/0"),
        *("2 cups of flour in grams", "How long is 5 km at 0 km/h?", "9^9^9^9", "What is a year?"),
        "What is a rise of 10 C in F?",
        "Mozart was born in 1756. How old was he at his death?",
        "What date is 99999999 days from today?",
    ],
)
def test_what_is_ambiguous_or_cannot_be_is_left_alone(question):
    assert not workings(question)


def test_a_question_is_read_once_a_day():
    text = "How many days from tomorrow until Christmas?"
    first = read_question(text, NOW)
    assert read_question(text, NOW + timedelta(minutes=1)) is first
    next_day = read_question(text, NOW + timedelta(days=1))
    assert [each.days[0].in_year(2026).day for each in (first, next_day)] == [15, 16]


def test_look_alikes_get_no_working_and_seldom_cost_the_model_time():
    texts = LOOK_ALIKES.read_text().splitlines()
    assert not [text for text in texts if workings(text)]
    asked = [q.text for text in texts if (q := read_question(text, NOW)) and as_problem(q)]
    assert len(asked) <= len(texts) / 10, asked


@pytest.mark.parametrize(
    ("question", "answer", "standing", "marked"),
    [
        ("15% of 84.50", "It is $12.68, which makes $97.18 in all.", "same", "$12.68"),
        ("15% of 84.50", "First, 15 / 100 is 0.15.\nThat gives 12.67.", "same", "12.67"),
        ("15% of 84.50", "15% of 84.50 is **12.75**.", "differs", "12.75"),
        ("15% of 84.50", "About 13.", "near", "13"),
        ("15% of 84.50", "I cannot say.", "absent", "I cannot say."),
        ("4096 / 64", "4096 divided by 64 is 64.", "same", "64"),
        ("5 miles in km", "8.5 km is 5 miles.", "differs", "8.5 km"),
        ("750 ml in fl oz", "25.36 ounces", "same", "25.36 ounces"),
        ("17 * 23", "17 * 23 = 391. So it is 319.", "near", "319"),
        ("17 * 23", "17 * 23 = 390", "differs", "390"),
        ("5 miles in km", "5 miles is 8,047 metres.", "same", "8,047 metres"),
        ("5 miles in km", "8.05 miles.", "differs", "8.05 miles"),
        ("350 F in C", "175°C", "near", "175°C"),
        ("5 F in C", "It is 15°C.", "differs", "15°C"),
        ("150 minutes in hours", "2 hours and 30 minutes.", "same", "2 hours and 30 minutes"),
        ("how many tsp in a tbsp", "There are three teaspoons.", "same", "three teaspoons"),
        ("What day was 4 July 2021?", "It was a Thursday.", "differs", "Thursday"),
        ("what's the date", "It's July 14th, 2026.", "same", "July 14th, 2026"),
        ("what's the date", "It's Monday, July 14, 2026.", "differs", "Monday"),
        ("what's the date", "It's July 14, 2023.", "differs", "July 14, 2023"),
        ("3pm EST in London", "3 pm EST is 20:00 there.", "same", "20:00"),
        ("3pm EST in London", "8 a.m.", "differs", "8 a.m."),
    ],
)
def test_an_answer_is_compared_by_the_value_that_it_gives(question, answer, standing, marked):
    asked, said = read_question(question, NOW), mentions_in(answer, NOW.date())
    found = compared(workings(question)[0], asked, said)
    assert (found.standing, answer[found.start : found.end]) == (standing, marked)


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        *(("-2^2", -4), ("2^3^2", 512), ("0.1 + 0.2", Fraction("0.3")), ("ceil(7 / 2)", 4)),
        *(("15% + 5%", Fraction(1, 5)), ("8 + 8 * 50%", 12), ("sqrt(0 - 1)", None)),
        *(("__import__('os')", None), ("(" * 2000, None), ("10^61", None), ("0.1^999", None)),
    ],
)
def test_a_formula_is_exact_and_bounded(formula, value):
    assert worked_out(formula) == value


def test_half_a_cent_rounds_up():
    assert shown(Fraction("2.665"), is_money=True) == "2.67"


PIECES = (
    "how many|what|is|in|to|per|a|half|of|0|1/3|12|5'|9:30|3pm|km|°F|sq|hours|days|year|mph|%|$|-|^"
    "|Feb 29|today|Monday|Tokyo|time|until|ago|old|pace|area|2024|999999999999|and|?"
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(*[st.lists(st.sampled_from(PIECES.split("|")), max_size=8).map(" ".join)] * 2)
def test_any_question_and_answer_can_be_read(text, answer):
    for working in workings(text):
        found = compared(working, read_question(text, NOW), mentions_in(answer, NOW.date()))
        assert 0 <= found.start <= found.end <= len(answer)
