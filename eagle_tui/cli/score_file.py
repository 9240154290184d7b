"""The work of `eagle score FILE`."""

import json
from dataclasses import asdict, replace
from pathlib import Path

from eagle_tui.answering.query import Policy, Query, Result
from eagle_tui.cli import options
from eagle_tui.cli.long_runs import ProgressLines
from eagle_tui.cli.one_shot import loaded
from eagle_tui.cli.terminal import say, show
from eagle_tui.confidence.profiles.by_kind import COVERS_GIVEN
from eagle_tui.confidence.result import Candidate, unavailable
from eagle_tui.confidence.wording import headline
from eagle_tui.engine.protocol import score_request
from eagle_tui.errors import EagleError, TooLongError, UsageError
from eagle_tui.messages import Unrated
from eagle_tui.questions.question import Question
from eagle_tui.questions.question_files import read_questions
from eagle_tui.runs.runner import Advanced
from eagle_tui.settings.schema import MAX_CANDIDATES, AnswerSettings
from eagle_tui.system.jobs import Job

_NO_PROBABILITY = (
    "These are the model's self-ratings, not probabilities: it has no profile that was checked "
    "on answers from elsewhere."
)
_EMPTY = Unrated("no_answer", "The answer is empty.")


def score_file(path: Path, given: options.Given) -> bool:
    """Print a line for each pair as it is scored. Returns whether every answer got a score."""
    if given["trace"] and not given["as_json"]:
        raise UsageError("With a FILE, --trace needs --json.")
    pairs = read_questions([path], verbatim=True)
    settings, scoring = AnswerSettings(given["system"]), options.score_settings(given)
    rows = [row for row, pair in enumerate(pairs) if pair.answers]
    requests = [
        score_request(pairs[r].prompt, pairs[r].answers[0], settings, scoring) for r in rows
    ]
    if several := sum(len(pair.answers) > 1 for pair in pairs):
        say(f"{several:,} of the questions have several answers. The first of each is scored.")
    ready = {row: _unscored("", _EMPTY) for row, pair in enumerate(pairs) if not pair.answers}
    lines, printed, failed = ProgressLines(), 0, 0

    def print_ready() -> None:
        """In their order, up to the next pair that the engine still has."""
        nonlocal printed
        while printed in ready:
            show(_line(pairs[printed], ready.pop(printed), given))
            printed += 1
        lines.report(Advanced("scored", printed, len(pairs)))

    def take(index: int, outcome: Result | EagleError) -> None:
        nonlocal failed
        if isinstance(outcome, TooLongError):
            judged = _unscored(requests[index].given or "", Unrated("window_full", str(outcome)))
        elif isinstance(outcome, EagleError):
            raise outcome
        else:
            judged = outcome.best
            for notice in outcome.notices:
                say(f"{pairs[rows[index]].id}: {notice}")
        failed += judged.confidence.eagle is None
        ready[rows[index]] = judged
        print_ready()

    with loaded(given, MAX_CANDIDATES) as (assistant, cancelled):
        assistant.recognise(Job(cancelled=cancelled))
        meter = assistant.meter(settings.system, scoring)
        say(COVERS_GIVEN if meter.rates_given else _NO_PROBABILITY)
        print_ready()
        queries = [
            Query(replace(request, messages=pairs[row].messages), Policy(check=True))
            for row, request in zip(rows, requests, strict=True)
        ]
        assistant.run_many(queries, meter, take, Job(cancelled=cancelled))
    if unscored := failed + len(pairs) - len(requests):
        say(f"{unscored:,} of {len(pairs):,} got no score. Their lines say why.")
    return not failed


def _unscored(answer: str, why: Unrated) -> Candidate:
    return Candidate(answer, confidence=unavailable(why))


def _line(pair: Question, judged: Candidate, given: options.Given) -> str:
    confidence = judged.confidence
    if not given["as_json"]:
        why = f": {confidence.reason}" if confidence.eagle is None else ""
        return f"{headline(confidence)}{why} · {' '.join(pair.id.split())}"
    fields = {"id": pair.id, "question": pair.prompt, "answer": judged.answer}
    trace = {"trace": asdict(judged.trace) if judged.trace else None} if given["trace"] else {}
    checks = [asdict(each) for each in judged.evidence or () if each.verdict]
    return json.dumps({**fields, "confidence": asdict(confidence), "checks": checks, **trace})
