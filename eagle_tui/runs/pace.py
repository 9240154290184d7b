"""How long the rest of some work will take."""

import time
from collections.abc import Callable

_SHORTEST_SAMPLE_SECONDS = 5.0
_BURST_SECONDS = 0.5
_FEWEST_RESULTS = 16  # a batch gives its first few in a trickle


class Pace:
    """Times from the first results on: until then, a whole batch is being filled."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._observed = False
        self._results = 0
        self._start: tuple[float, float] | None = None
        self.seconds_each: float | None = None

    def observe(self, work_left: float) -> None:
        """Call it as the work begins, and after each result."""
        now = self._clock()
        if not self._observed:
            self._observed = True
        elif self._start is None or now - self._start[0] < _BURST_SECONDS:
            self._start = self._start[0] if self._start else now, work_left
            self._results = 0
        else:
            self._results += 1
            seconds, work = now - self._start[0], self._start[1] - work_left
            enough = self._results >= _FEWEST_RESULTS and seconds >= _SHORTEST_SAMPLE_SECONDS
            if enough and work > 0:
                self.seconds_each = seconds / work

    def interrupt(self) -> None:
        """The time until the next observation is not spent on the work."""
        self._observed, self._start = False, None

    def time_for(self, work: float) -> str | None:
        """Rounded, in words."""
        if self.seconds_each is None:
            return None
        minutes = work * self.seconds_each / 60
        if minutes < 1:
            return "under a minute"
        return f"about {minutes:.0f} min" if minutes < 100 else f"about {minutes / 60:.1f} hours"
