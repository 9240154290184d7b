"""What can be said without a profile: how much the model hesitated. It is never a frequency."""

from dataclasses import replace

from eagle_tui.confidence import reasons
from eagle_tui.confidence.exchange import Exchange
from eagle_tui.confidence.kinds import Kind, asks_for_dose
from eagle_tui.confidence.result import Confidence, RoughGuide
from eagle_tui.confidence.signals.answers import BASE, earlier_signals, signals_of
from eagle_tui.confidence.signals.claim import claim_of, only_affirms
from eagle_tui.confidence.weighing import is_contradicted
from eagle_tui.messages import Observation

# Of the shared base's log-odds.
_SHAKY_BELOW, _STEADY_FROM = -0.6, 0.6
_FICTION_FROM = 0.35


def guess_kind(exchange: Exchange, answer: Observation) -> Kind:
    """By words alone, since it takes a profile to tell kinds by the model's state."""
    if asks_for_dose(exchange, [answer]):
        return "doses"
    if exchange.kinds_by_words["fiction"] >= _FICTION_FROM:
        return "fiction"
    if exchange.has_attachment:
        return "documents"
    return "follow_ups" if exchange.answers else "facts"


def with_rough_guide(verdict: Confidence, exchange: Exchange, answer: Observation) -> Confidence:
    kind = guess_kind(exchange, answer)
    if kind in ("doses", "fiction") or answer.steered or answer.structured or not answer.tokens:
        return verdict
    if answer.thinking:  # it then copies its conclusion, and is sure of that
        return reasons.THOUGHT if verdict == reasons.NO_PROFILE else verdict
    if (log_odds := _log_odds(exchange, answer, kind)) is None:
        return verdict
    guide: RoughGuide = "steady" if log_odds >= _STEADY_FROM else "wavering"
    guide = "shaky" if log_odds < _SHAKY_BELOW or is_contradicted(exchange, answer) else guide
    return replace(reasons.ROUGH if verdict == reasons.NO_PROFILE else verdict, rough_guide=guide)


def _log_odds(exchange: Exchange, answer: Observation, kind: Kind) -> float | None:
    """A model is sure of whatever it says again, so that counts for no more than the first time."""
    own = signals_of(exchange, answer, kind)[BASE]
    affirms = bool(exchange.answers) and only_affirms(answer.answer)
    if (back := 1 if affirms else claim_of(exchange, answer, kind).source) is None:
        return own
    first = earlier_signals(exchange, answer, back)
    return min(own, first[BASE]) if first else None
