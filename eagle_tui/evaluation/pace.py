"""How long the rest of some work will take."""

import time

_LEAST_WORK = 8  # answers end in bursts, so the first few say little


class Pace:
    def __init__(self) -> None:
        self._start: tuple[float, float] | None = None
        self.seconds_each: float | None = None

    def observe(self, work_left: float) -> None:
        now = time.monotonic()
        began, work_then = self._start = self._start or (now, work_left)
        if work_then - work_left >= _LEAST_WORK:
            self.seconds_each = (now - began) / (work_then - work_left)

    def interrupt(self) -> None:
        """The time until the next observation is not spent on the work."""
        self._start = None

    def time_for(self, work: float) -> str | None:
        """Rounded, in words."""
        if self.seconds_each is None:
            return None
        minutes = work * self.seconds_each / 60
        if minutes < 1:
            return "under a minute"
        return f"about {minutes:.0f} min" if minutes < 100 else f"about {minutes / 60:.1f} hours"
