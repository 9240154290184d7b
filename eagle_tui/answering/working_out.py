"""The calculator's opinion on an answer, and the date for a question that needs it."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from eagle_tui.answering.query import Attempt
from eagle_tui.answering.steps import Ask, Opinion, Steps
from eagle_tui.checks.calculator import Calculator
from eagle_tui.checks.calculator.conversions import guessed_conversions
from eagle_tui.checks.calculator.dates import in_full
from eagle_tui.checks.calculator.formulas import Problem, as_problem
from eagle_tui.checks.calculator.mentions import Mentions, mentions_in
from eagle_tui.checks.calculator.plain import plain_workings, read_question
from eagle_tui.checks.calculator.working import Comparison, Working, compared
from eagle_tui.confidence.kinds import speaks_of_doses
from eagle_tui.engine.protocol import Rated, Request
from eagle_tui.errors import TooLongError
from eagle_tui.messages import Evidence, Grounds, Message, Observation, Source, from_user
from eagle_tui.settings.schema import AnswerSettings

_INSTRUCTION = "Write the formula that answers each question."
# A formula's doubt is the entropy of its tokens together. Under the first, 19 in 20 were right.
_SURE_BELOW, _DROPPED_FROM = 3.5, 12.0
_NEAR_MISS = 0.1
_REFERS_BACK = re.compile(
    r"(?i)^\W*(?:and|but|so|now|then|also|plus|minus|times|add|no|actually|same|(?:what|how) about"
    r"|what if)\b|\b(?:instead|again|too|as well|the (?:result|answer|rest|same)|previous|above)\b"
    r"|^\D*\b(?:that|those|it|them|this)\b.*\d"
)
_NEEDS_DATE = re.compile(
    r"(?i)\b(?:today'?s date|current (?:date|year|month)|date (?:today|tomorrow)|dated today"
    r"|(?:what|which) (?:day|date|month|year)(?: of the week)? (?:is it|it is|is today)(?! in \d))"
    r"|\bwhat(?:'?s| is) the date\W*$"
)


class _Doubts(NamedTuple):
    """Of a working. One that was read straight from the question has none."""

    doubt: float = 0.0
    misfits: int = 0
    strangeness: float = 0.0


class WorkingOut:
    def concerns(self, attempt: Attempt, *, checks: bool) -> bool:
        now = _now()
        if not (checks and (question := _question(attempt.context, now))):
            return False
        return bool(_without_model(question, attempt, now) or _problem(question, attempt))

    def opinion(self, request: Request, attempts: Sequence[Attempt]) -> Steps[Opinion | None]:
        now, doubts = _now(), _Doubts()
        if not (question := _question(attempts[0].context, now)):
            return None
        workings = _without_model(question, attempts[0], now)
        if not workings and (problem := _problem(question, attempts[0])):
            workings, doubts = yield from _by_model(problem, request)
        if not workings:
            return None
        found = []
        for attempt in attempts:
            answer = mentions_in(attempt.candidate.answer, now.date())
            pairs = [(compared(each, question, answer), each) for each in workings]
            found.append(next((pair for pair in pairs if pair[0].standing == "same"), pairs[0]))
        comparison, working = found[0]
        if comparison.standing != "same" and doubts.doubt >= _DROPPED_FROM:
            return None
        answers = [
            _with_evidence(attempt.candidate, *pair, doubts)
            for attempt, pair in zip(attempts, found, strict=True)
        ]
        if comparison.standing == "same":
            return Opinion(answers)
        signals = _signals(doubts) | {"near_miss": float(comparison.gap < _NEAR_MISS)}
        grounds = Grounds("calculator", signals)
        own = Observation(working.text, evidence=(), grounds=grounds, author="calculator")
        return Opinion(answers, own)


def with_date(messages: tuple[Message, ...]) -> tuple[Message, ...]:
    """Only the question that needs it gets it, so the cache and the profile hold for all else."""
    if not _NEEDS_DATE.search(messages[-1].typed):
        return messages
    return (*messages[:-1], from_user(f"(Today is {in_full(_now().date())}.)", *messages[-1].parts))


def _now() -> datetime:
    return datetime.now().astimezone()


def _question(context: Sequence[Message], now: datetime) -> Mentions | None:
    """None if its numbers may be in a file, or in an earlier turn."""
    asked = context[-1]
    if asked.files or (question := read_question(asked.typed, now)) is None:
        return None
    is_plain = len(context) == 1 or not _REFERS_BACK.search(asked.typed)
    return question if is_plain or plain_workings(question, now) else None


def _without_model(question: Mentions, attempt: Attempt, now: datetime) -> list[Working]:
    """A guessed conversion holds if the answer took the question for one too."""
    if found := plain_workings(question, now):
        return found
    if not (guessed := guessed_conversions(question)):
        return []
    answer = mentions_in(attempt.candidate.answer, now.date())
    is_near = compared(guessed[0], question, answer).gap < _NEAR_MISS
    return guessed if is_near or answer.says("convert(?:ed|s)?|equal to|equivalent to") else []


def _problem(question: Mentions, attempt: Attempt) -> Problem | None:
    """An answer without a number shows that none was asked for."""
    answer = attempt.candidate.answer
    if not re.search(r"\d", answer) or speaks_of_doses(f"{question.text}\n{answer}"):
        return None
    return as_problem(question)


def _by_model(problem: Problem, request: Request) -> Steps[tuple[list[Working], _Doubts]]:
    """Under the conversation's system prompt, which the cache holds."""
    aside = Request(
        (from_user(_INSTRUCTION),),
        AnswerSettings(request.settings.system, problem.most_tokens, seed=0, temperature=0),
        replace(request.scoring, enabled=False),
        stop=("\n",),
        prefill=problem.opening,
        side_grammar=problem.grammar,
    )
    try:
        rated: Rated = yield Ask(aside)
    except TooLongError:
        return [], _Doubts()
    (written,) = rated.observations
    formula = written.answer.removeprefix(aside.opening).strip()
    working = problem.working(formula) if written.finish == "stop_text" else None
    doubt = sum(token.entropy for token in written.tokens)
    misfits = problem.unfounded(formula)
    return [working] if working else [], _Doubts(doubt, misfits, 1 - problem.likeness)


def _signals(doubts: _Doubts) -> dict[str, float]:
    return {
        "formula_doubt": math.log1p(doubts.doubt),
        "misfit_numbers": min(doubts.misfits, 2),
        "strangeness": doubts.strangeness,
    }


def _with_evidence(
    answer: Observation, comparison: Comparison, working: Working, doubts: _Doubts
) -> Observation:
    standing, source = comparison.standing, Source(Calculator.name, "", working.text)
    found = Evidence(Calculator.name, comparison.start, comparison.end, "not_found", None, source)
    is_sure = not doubts.misfits and doubts.doubt < _SURE_BELOW
    if standing == "same":
        found = replace(found, verdict="confirmed")
    elif standing == "differs" and is_sure and answer.finish == "stop":
        found = replace(found, verdict="contradicted", correction=working.result)
    signals = {
        "same_value": float(standing == "same"),
        "near_value": float(standing == "near"),
        "weak_objection": math.log1p(doubts.doubt + doubts.misfits) * (standing != "same"),
    }
    evidence = (*(answer.evidence or ()), found)
    return replace(answer, evidence=evidence, grounds=Grounds("calculator", signals))
