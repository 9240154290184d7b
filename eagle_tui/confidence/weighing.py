"""The one place where the meter reads the checks' evidence."""

from eagle_tui.checks import examined
from eagle_tui.checks.calculator import Calculator
from eagle_tui.checks.support import Support
from eagle_tui.confidence.bands import UNLIKELY_BELOW
from eagle_tui.confidence.exchange import Exchange
from eagle_tui.messages import Evidence, Observation

_WHEN_CONTRADICTED = UNLIKELY_BELOW - 0.001


def recomputed_sums(exchange: Exchange, answer: Observation) -> list[Evidence]:
    """Those that the answer writes out. The calculator's own working has a source."""
    evidence = _evidence(exchange, answer)
    return [each for each in evidence if each.check == Calculator.name and not each.source]


def is_contradicted(exchange: Exchange, answer: Observation) -> bool:
    """A source's other value is too often about something else to set a number by."""
    found = (each for each in _evidence(exchange, answer) if each.check != Support.name)
    return any(each.verdict == "contradicted" for each in found)


def highest_allowed(exchange: Exchange, answer: Observation) -> float:
    return _WHEN_CONTRADICTED if is_contradicted(exchange, answer) else 1.0


def _evidence(exchange: Exchange, answer: Observation) -> tuple[Evidence, ...]:
    """An answer that is still being written has none of its own yet, nor has one from a run."""
    return examined(answer, exchange.messages).evidence or ()
