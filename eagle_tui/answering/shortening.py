"""Samples of a plain fact stop once they have made their claim. Only one that is read is finished.

The vote goes by the first sentence anyway, and what follows it is a fifth of the time.
"""

from dataclasses import replace

from eagle_tui.answering.from_files import is_a_sum
from eagle_tui.confidence.exchange import Exchange
from eagle_tui.confidence.kinds import is_plainly_a_fact
from eagle_tui.confidence.meter import Meter
from eagle_tui.engine.protocol import Request
from eagle_tui.messages import Observation


def may_shorten(request: Request, meter: Meter) -> bool:
    is_plain = not (request.settings.thinking or request.schema or request.opening)
    if not (is_plain and request.scoring.enabled and (request.count > 1 or request.is_reroll)):
        return False
    exchange, hottest = Exchange(request.messages), request.sampling(1).temperature
    is_a_fact = is_plainly_a_fact(exchange) and not exchange.has_attachment
    return is_a_fact and meter.takes_shortened(hottest) and not is_a_sum(request.question)


def for_the_rest(request: Request, sample: Observation) -> Request:
    left = max(request.settings.max_tokens - len(sample.tokens), 1)
    settings = replace(
        request.settings, temperature=sample.temperature, seed=sample.seed, max_tokens=left
    )
    return replace(request, settings=settings, count=1, prefill=sample.answer, measured_answers=0)


def joined(sample: Observation, rest: Observation) -> Observation:
    """The opening was the model's own, so it keeps what was measured as it was written."""
    later = tuple(token for token in rest.tokens if token.end > len(sample.answer))
    return replace(
        rest,
        tokens=sample.tokens + later,
        question_state=sample.question_state,
        writing_state=sample.writing_state,
        earlier=sample.earlier,
        steered=False,
    )
