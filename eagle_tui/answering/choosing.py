"""The one rule that chooses among attempts, and lowers the winner's number for having been chosen.

Samples of one setting vote, and the profile rates each in the light of the others. The settings'
leaders then compete by their numbers. Of leaders that disagree, at most one is right, so they share
their odds; unless a second opinion has already weighed each against the other.
"""

from collections.abc import Sequence
from dataclasses import replace

from eagle_tui.answering.query import Attempt
from eagle_tui.claims.agreement import agreeing_groups
from eagle_tui.claims.declining import declines, says_document_lacks_it
from eagle_tui.confidence.exchange import Exchange
from eagle_tui.confidence.meter import Meter
from eagle_tui.confidence.reasons import not_validated
from eagle_tui.confidence.result import Candidate
from eagle_tui.messages import RATING_PENDING

_WITHOUT_A_NUMBER = _LEADS_FROM = 0.5
# Saying that the files gave no answer beats any answer from them that is less likely than this.
GUESS_BELOW = 0.15


def choose(
    meter: Meter, attempts: Sequence[Attempt], *, ties_to_latest: bool = False
) -> tuple[tuple[Attempt, ...], int]:
    """The attempts, judged anew from what is stored of them; and the winner."""
    judged, settings = list(attempts), dict[object, list[int]]()
    for index, attempt in enumerate(attempts):
        key = attempt.setting if _can_be_judged(attempt) else index
        settings.setdefault(key, []).append(index)

    leaders: dict[int, list[int]] = {}
    for members in settings.values():
        candidates, leader = _among_samples(meter, [attempts[index] for index in members])
        for index, candidate in zip(members, candidates, strict=True):
            judged[index] = replace(attempts[index], candidate=candidate)
        leaders[members[leader]] = members

    def strength(leader: int) -> tuple[bool, bool, float]:
        if judged[leader].candidate.author == "library":
            return not judged[leader].is_outdated, True, GUESS_BELOW
        if not _may_lead(judged[leader]):
            return False, False, -1
        numbers = (judged[index].candidate.confidence.probability for index in leaders[leader])
        is_stale = judged[leader].candidate.confidence.is_unknowable
        unrated = GUESS_BELOW if is_stale else _WITHOUT_A_NUMBER
        best = max((each for each in numbers if each is not None), default=unrated)
        return not judged[leader].is_outdated, says_something(judged[leader]), best

    winner = max(reversed(leaders) if ties_to_latest else leaders, key=strength)
    shared = list(judged)
    for leader, members in leaders.items():
        current = (judged[other] for other in leaders if other != leader)
        others = [each.candidate for each in current if _counts_against(each, judged[leader])]
        for index in members if others else ():
            shared[index] = _sharing_odds(meter, judged[index], others)
    return tuple(shared), winner


def _can_be_judged(attempt: Attempt) -> bool:
    """An earlier release stored no measurements. Such an answer keeps the number that it had."""
    answer = attempt.candidate
    return answer.author != "library" and (answer.is_measured or answer.rating != RATING_PENDING)


def _may_lead(attempt: Attempt) -> bool:
    """An outsider's answer leads only if it was measured to be right more often than not."""
    answer = attempt.candidate
    return answer.author == "model" or (answer.confidence.probability or 0) >= _LEADS_FROM


def _counts_against(other: Attempt, attempt: Attempt) -> bool:
    authors = {other.candidate.author, attempt.candidate.author}
    return not other.is_outdated and (authors == {"model"} or other.sources != attempt.sources)


def says_something(attempt: Attempt) -> bool:
    answer = attempt.candidate.answer
    lacks_it = bool(attempt.sources) and says_document_lacks_it(answer)
    is_guess = attempt.candidate.confidence.reason_code == "cannot_know"
    return bool(answer) and not (
        attempt.candidate.finish == "cancelled" or declines(answer) or lacks_it or is_guess
    )


def _among_samples(meter: Meter, samples: list[Attempt]) -> tuple[list[Candidate], int]:
    context, before = samples[0].context, [each.candidate for each in samples]
    if not _can_be_judged(samples[0]):
        return before, 0
    together, leader = meter.judge(context, before)
    candidates = list(together)
    for index, old in enumerate(before):
        # Where the profile cannot rate rerolls, they take no number from the careful first answer.
        is_first = index == 0 and len(samples) > 1 and bool(samples[0].sources or old.grounds)
        if (_is_rated(old) or is_first) and (old.grounds or not _is_rated(together[index])):
            (candidates[index],), _ = meter.judge(context, [old])
    if any(each.is_manual for each in samples[0].sources):
        candidates = [_on_grounds_alone(meter, Exchange(context), each) for each in candidates]
    if on_grounds := _rerolls_on_grounds(meter, samples):
        candidates = [on_grounds.get(index, each) for index, each in enumerate(candidates)]
        leader = max(on_grounds, key=lambda index: candidates[index].confidence.probability or 0)
    if not _is_rated(candidates[leader]):
        alike = (
            index
            for index, each in enumerate(candidates)
            if _is_rated(each) and _agree(samples[0], each, candidates[leader])
        )
        leader = next(alike, leader)
    return candidates, leader


def _rerolls_on_grounds(meter: Meter, samples: list[Attempt]) -> dict[int, Candidate]:
    """A second opinion on each sample says more than their vote, where that was validated."""
    exchange, answers = Exchange(samples[0].context), [each.candidate for each in samples]
    hottest = max(each.temperature for each in answers)
    if len(answers) < 2 or not meter.rates_rerolls_on_grounds(hottest, answers[-1]):
        return {}
    judged = (meter.on_grounds(exchange, each) for each in answers)
    return {index: each for index, each in enumerate(judged) if each and _is_rated(each)}


def _on_grounds_alone(meter: Meter, exchange: Exchange, candidate: Candidate) -> Candidate:
    """Only a record of its own was validated on answers from a man page."""
    confidence = candidate.confidence
    if not _is_rated(candidate) or any(p.on_grounds(exchange, candidate) for p in meter.profiles):
        return candidate
    return replace(candidate, confidence=replace(not_validated("commands"), eagle=confidence.eagle))


def _sharing_odds(meter: Meter, attempt: Attempt, others: list[Candidate]) -> Attempt:
    own = attempt.candidate
    against = sum(
        chance / (1 - chance)
        for each in others
        if (chance := each.confidence.probability) is not None and not _agree(attempt, own, each)
    )
    if (chance := own.confidence.probability) is None or not (against and own.is_measured):
        return attempt
    lowered = chance / (1 + (1 - chance) * against)
    return replace(attempt, candidate=meter.lowered(attempt.context, own, lowered))


def _is_rated(candidate: Candidate) -> bool:
    return candidate.confidence.probability is not None


def _agree(attempt: Attempt, first: Candidate, second: Candidate) -> bool:
    return len(agreeing_groups(attempt.context[-1].typed, [first.answer, second.answer])) == 1
