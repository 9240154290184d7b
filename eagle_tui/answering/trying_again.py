"""When an answer is worth another attempt: from the library, or by sampling more."""

from eagle_tui.answering.query import Query, Result
from eagle_tui.claims.agreement import agreeing_groups
from eagle_tui.claims.declining import declines
from eagle_tui.confidence.bands import UNLIKELY_BELOW
from eagle_tui.confidence.result import Candidate
from eagle_tui.library.retrieval import Finding
from eagle_tui.settings.schema import LookUpMode

_SETTLING_AGREEMENT = 3


def may_look_up(query: Query) -> bool:
    """A question that comes with files is about those."""
    request = query.request
    is_open = not (request.question.files or request.given or query.sources)
    by_policy = query.origin == "question" and query.policy.look_up != "never" and is_open
    return by_policy or query.origin == "look_up"


def wants_look_up(mode: LookUpMode, first: Candidate, finding: Finding) -> bool:
    confidence = first.confidence
    if first.finish == "cancelled" or confidence.kind in ("fiction", "challenges"):
        return False
    is_low = confidence.probability is not None and confidence.probability < UNLIKELY_BELOW
    unlikely = is_low or confidence.is_unknowable
    doubts = any(fact.doubtful for fact in confidence.facts)
    has_none = declines(first.answer) or confidence.reason_code == "not_in_document"
    return mode == "always" or finding.is_strong or unlikely or doubts or has_none


def automatic_reroll(query: Query, result: Result, spent: int) -> tuple[int, str]:
    """How many more answers to sample; or, with none, what the user must be told."""
    threshold, best, meter = query.policy.reroll_below, result.best, result.meter
    if threshold is None:
        return 0, ""
    if (probability := best.confidence.probability) is None:
        return 0, "Not rerolled further: this answer has no probability to hold to your threshold."
    if probability >= threshold:
        return 0, ""
    hot = query.request.settings.sampling(2, hot=meter.reroll_temperature).temperature
    if not meter.rates_rerolls(hot, best):
        return 0, "Under your threshold, but not rerolled: the profile cannot rate such rerolls."
    texts = [best.answer, *(each.answer for each in result.candidates if each is not best)]
    groups = agreeing_groups(query.request.question.typed, texts)
    if (agreeing := next(len(group) for group in groups if 0 in group)) >= _SETTLING_AGREEMENT:
        return 0, f"Under your threshold, but {agreeing} answers agree, so more would not help."
    if left := max(query.policy.reroll_budget - spent, 0):
        return min(left, _SETTLING_AGREEMENT - 1), ""
    count = len(result.attempts)
    return 0, f"None of the {count} answers is good enough: all are under {threshold:.0%}."
