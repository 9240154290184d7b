"""Answering "which option does this?" from the tool's man page.

The model's own guess and the likeness of each entry to the question pick up to three entries. The
model then answers from those, so that no unaided guess is ever shown.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from eagle_tui.answering.manual_questions import (
    FlagQuestion,
    asks_for_option,
    flag_question,
    may_be_flag_question,
)
from eagle_tui.answering.query import Attempt
from eagle_tui.answering.steps import Ask, Fetch, Opinion, Steps
from eagle_tui.checks.manual import options_in
from eagle_tui.checks.manual_commands import offered_flags
from eagle_tui.checks.manual_pages import Option, Page
from eagle_tui.engine.protocol import Rated, Request
from eagle_tui.errors import EagleError
from eagle_tui.helpers.client import helpers
from eagle_tui.library.passages import Passage
from eagle_tui.library.search import search_among
from eagle_tui.messages import Grounds, Observation, Source
from eagle_tui.system.jobs import Job

# Fitted on benchmarks/data/flag_questions.jsonl, beside a weight of 1 for the guess's logarithm,
# so that an entry's share is about the chance that it is the right one.
_MEANING_WEIGHT, _WORDS_WEIGHT, _UNGUESSED = 14.0, 5.0, 0.002
_MOST_ENTRIES, _LEAST_OF_BEST = 3, 0.25  # a less likely entry only misleads a small model
_GUESSES, _MOST_EMBEDDED, _MOST_WORD_HITS, _SEARCHED_CHARACTERS = 20, 256, 10, 400
_EMBEDDED = WeakKeyDictionary[Option, NDArray[np.float32]]()


class _Ranking(NamedTuple):
    """`shares` add up to 1, and have the best first."""

    page: Page
    shares: dict[Option, float]
    guesses: dict[Option, float]

    @property
    def best(self) -> list[Option]:
        least = max(self.shares.values()) * _LEAST_OF_BEST
        return [each for each, share in self.shares.items() if share >= least][:_MOST_ENTRIES]


class FromManual:
    """For one query. As a witness, it says how well the search bears the model's pick out."""

    def __init__(self) -> None:
        self._ranking: _Ranking | None = None

    def passages(self, request: Request) -> Steps[tuple[Source, ...]]:
        """None, unless a tool that has a page is asked about."""
        is_plain = not (request.opening or request.schema or request.question.files)
        if not (is_plain and (ranking := (yield from self._ranked(request)))):
            return ()
        # Without the backticks, a small model often leaves the dash out.
        entries = (
            f"`{'`, `'.join(each.tag.split(', '))}`: {each.summary}" for each in ranking.best
        )
        return (replace(ranking.page.source(), text="\n".join(entries)),)

    def concerns(self, attempt: Attempt, *, checks: bool) -> bool:
        """A question that only asks how may be answered rightly without any flag."""
        if not (checks and any(each.is_manual for each in attempt.sources)):
            return False
        is_about_flags = asks_for_option(attempt.context[-1].typed)
        return is_about_flags or bool(offered_flags(attempt.candidate.answer))

    def opinion(self, request: Request, attempts: Sequence[Attempt]) -> Steps[Opinion | None]:
        unaided = replace(request.question, parts=(request.question.typed,))
        asked = replace(request, messages=(*request.messages[:-1], unaided))
        if not (ranking := self._ranking or (yield from self._ranked(asked))):
            return None
        return Opinion([_with_grounds(ranking, each.candidate) for each in attempts])

    def _ranked(self, request: Request) -> Steps[_Ranking | None]:
        typed = request.question.typed
        if not may_be_flag_question(typed):
            return None
        asked: FlagQuestion | None = yield Fetch(lambda _job: flag_question(typed))
        if asked is None:
            return None
        options, guesses = asked.page.options, (yield from _guesses(request, asked))
        guessed = np.log([guesses[each] + _UNGUESSED for each in options])
        scores = guessed + _WORDS_WEIGHT * _matches(asked)
        with suppress(EagleError):  # the words will do
            near = np.argsort(-scores, kind="stable")[:_MOST_EMBEDDED]
            kept = tuple(options[index] for index in near)
            likeness = yield Fetch(lambda job: _likeness(asked.need, kept, job))
            if likeness is not None:
                options, scores = kept, guessed[near] + _MEANING_WEIGHT * likeness
        shares = np.exp(scores) / np.exp(scores).sum()
        order = np.argsort(-shares, kind="stable")
        self._ranking = _Ranking(asked.page, {options[i]: float(shares[i]) for i in order}, guesses)
        return self._ranking


def _guesses(request: Request, asked: FlagQuestion) -> Steps[dict[Option, float]]:
    """The chance that the model, unaided, begins each option after one dash or two."""
    chances = dict.fromkeys(asked.page.options, 0.0)
    settings = replace(request.settings, max_tokens=1, temperature=0, thinking=False)
    unscored = replace(request.scoring, enabled=False)
    probe = replace(request, settings=settings, scoring=unscored, count=1, top_tokens=_GUESSES)
    probe = replace(probe, stop=(), measured_answers=0, compares=False, is_reroll=False)
    for dashes in ("-", "--"):
        rated: Rated = yield Ask(replace(probe, prefill=f"Use `{asked.tool} {dashes}"))
        for token in rated.observations[0].tokens[-1:]:
            for piece, logprob in token.likeliest[1:]:
                meant = _begun_by(asked.page, dashes, piece.decode(errors="replace"))
                for option in meant:
                    chances[option] += math.exp(logprob) / len(meant) / 2
    return chances


def _begun_by(page: Page, dashes: str, piece: str) -> set[Option]:
    if not piece[:1].isalnum():
        return set()
    if (flag := dashes + piece) in page.by_flag:
        return {page.by_flag[flag]}
    longer = {each for name, each in page.by_flag.items() if piece[1:] and name.startswith(flag)}
    return longer or {each for _, each in options_in(page, flag) if each and len(piece) <= 3}


def _long_names(option: Option) -> str:
    return " ".join(flag.lstrip("-").replace("-", " ") for flag in option.flags if len(flag) > 2)


def _matches(asked: FlagQuestion) -> NDArray[np.float64]:
    options = asked.page.options
    entries = (Passage("", _long_names(each), each.text[:_SEARCHED_CHARACTERS]) for each in options)
    matches = np.zeros(len(options))
    with search_among(entries, asked.need) as search:
        for row in search.best(_MOST_WORD_HITS):
            matches[row] = search.strength(row)
    return matches


def _likeness(need: str, options: Sequence[Option], job: Job) -> NDArray[np.float32] | None:
    if (encoders := helpers()) is None:
        return None
    new = [each for each in options if each not in _EMBEDDED]
    asked, *rows = encoders.embed([need, *(f"{_long_names(o)}: {o.summary}" for o in new)], job)
    _EMBEDDED.update(zip(new, rows, strict=True))
    return np.array([_EMBEDDED[each] @ asked for each in options])


def _with_grounds(ranking: _Ranking, answer: Observation) -> Observation:
    """One with a missing flag gets none: such are too few to fit, and are unlikely anyway."""
    if any(each.verdict == "contradicted" for each in answer.evidence or ()):
        return answer
    words = offered_flags(answer.answer)
    offered = {each for word in words for _, each in options_in(ranking.page, word.text) if each}
    tokens = [token for word in words[:1] for token in answer.tokens_in(word.start, word.end)]
    signals = {
        "share_of_search": _log_odds(sum(ranking.shares.get(each, 0) for each in offered)),
        "unaided_guess": math.log(sum(ranking.guesses[each] for each in offered) + _UNGUESSED),
        "flag_tokens": _log_odds(math.exp(sum(each.logprob for each in tokens)) if tokens else 0),
    }
    return replace(answer, grounds=Grounds("manual", signals))


def _log_odds(chance: float) -> float:
    return math.log((chance + 0.01) / (1.01 - chance))
