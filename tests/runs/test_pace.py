import pytest

from eagle_tui.runs.pace import Pace


def test_neither_filling_the_batch_nor_a_pause_counts_towards_the_pace():
    now = 0
    pace, left = Pace(lambda: now), 1000
    for began in (0, 5000):
        now = began
        pace.interrupt()
        pace.observe(left)
        for now in (began + 100, began + 124, began + 148):  # noqa: B007 (the clock reads it)
            for _ in range(8):
                left -= 1
                pace.observe(left)
        assert pace.seconds_each == pytest.approx(3)
    assert [pace.time_for(work) for work in (10, 400, 3000)] == [
        "under a minute",
        "about 20 min",
        "about 2.5 hours",
    ]


def test_a_first_trickle_of_results_gives_no_estimate():
    times = iter((0, 30, 45, 60))
    pace = Pace(lambda: next(times))
    for left in (1000, 999, 998, 997):
        pace.observe(left)
    assert pace.time_for(997) is None
