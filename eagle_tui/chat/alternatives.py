"""What else the model considered in a fact's place, as whole names or numbers."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

from eagle_tui.claims.spans import find_spans
from eagle_tui.confidence.signals.facts import are_alike
from eagle_tui.engine.client import Engine
from eagle_tui.engine.protocol import Request
from eagle_tui.messages import Fact, Observation
from eagle_tui.system.jobs import Job

_MOST_FORKS, _MOST_SHOWN = 5, 3
_TOKENS_TO_FINISH = 10


class Alternative(NamedTuple):
    """`opening` is the answer up to its end."""

    text: str
    opening: str


def find_alternatives(
    engine: Engine, request: Request, answer: Observation, fact: Fact, job: Job
) -> list[Alternative]:
    """The likeliest first. A rival is only part of a word, so the model writes each to its end."""
    greedy = replace(request.settings, temperature=0.0, max_tokens=_TOKENS_TO_FINISH)
    quiet = Job(cancelled=job.cancelled)

    def write_on(opening: str, *, measured: bool = False) -> Observation:
        scoring = replace(request.scoring, enabled=measured, self_rating=False)
        settings = replace(greedy, max_tokens=1) if measured else greedy
        fork = replace(request, settings=settings, scoring=scoring, prefill=opening)
        return engine.run(fork, quiet).observations[0]

    if not answer.tokens:  # an earlier release stored none
        answer = write_on(answer.answer[: fact.end], measured=True)
    with ThreadPoolExecutor(_MOST_FORKS) as threads:
        written = list(threads.map(write_on, _forks(answer, fact)))
    found = {fact.text.casefold(): None} | dict[str, Alternative | None]()
    for each in written:
        spans = (span for span in find_spans(each.answer, set()) if span.end > fact.start)
        span = next(spans, None)
        is_whole = span and (each.finish == "stop" or span.end < len(each.answer))
        if span and is_whole and span.start <= fact.start and are_alike(span.text, fact.text):
            found.setdefault(span.text.casefold(), Alternative(span.text, each.answer[: span.end]))
    return [each for each in found.values() if each][:_MOST_SHOWN]


def _forks(answer: Observation, fact: Fact) -> list[str]:
    """The answer up to one of the fact's tokens, with a rival in that token's place."""
    forks, start, so_far = list[tuple[float, str]](), 0, 0.0
    for token in answer.tokens:
        if token.end > fact.start and start < fact.end:
            forks += [
                (so_far + logprob, answer.answer[:start] + text)
                for text, logprob in token.rivals
                if text.strip() and "\ufffd" not in text
                if start > fact.start or are_alike(text.strip(), fact.text)
            ]
            so_far += token.logprob
        start = token.end
    return [opening for _, opening in sorted(forks, reverse=True)[:_MOST_FORKS]]
