"""The work of `eagle score FILE`."""

import json
from collections import deque
from dataclasses import asdict
from pathlib import Path

from eagle_tui.child import Job
from eagle_tui.cli import options
from eagle_tui.cli.long_runs import ProgressLines
from eagle_tui.cli.one_shot import loaded
from eagle_tui.cli.terminal import say, show
from eagle_tui.confidence.reading import unavailable
from eagle_tui.confidence.wording import headline
from eagle_tui.engine.messages import Candidate, ScoreBatchRequest, ScoreRequest
from eagle_tui.errors import CancelledError, UsageError
from eagle_tui.questions.question import Question
from eagle_tui.questions.question_files import read_questions
from eagle_tui.questions.runner import Advanced
from eagle_tui.settings.schema import MAX_CANDIDATES

_NO_PROBABILITY = (
    "These are the model's self-ratings, not probabilities: a profile does not apply to answers "
    "that the model did not write."
)
_EMPTY = Candidate("", None, "stop", None, unavailable("no_answer", "The answer is empty."))


def score_file(path: Path, given: options.Given) -> bool:
    """Print a line for each pair as it is scored. Returns whether every answer got a score."""
    if given["trace"] and not given["as_json"]:
        raise UsageError("With a FILE, --trace needs --json.")
    pairs = read_questions([path], verbatim=True)
    system, scoring = given["system"], options.score_settings(given)
    requests = tuple(
        ScoreRequest(pair.prompt, pair.answers[0], system, scoring)
        for pair in pairs
        if pair.answers
    )
    if several := sum(len(pair.answers) > 1 for pair in pairs):
        say(f"{several:,} of the questions have several answers. The first of each is scored.")
    lines, waiting, failed = ProgressLines(), deque(pairs), 0

    with loaded(given, MAX_CANDIDATES) as (assistant, cancelled):
        meter = assistant.meter(system, scoring)

        def report(candidates: tuple[Candidate, ...]) -> None:
            """Print the pairs in their order, up to the next one that the engine still has."""
            nonlocal failed
            scored = deque(candidates)
            while waiting and (scored or not waiting[0].answers):
                pair, judged = waiting.popleft(), _EMPTY
                if pair.answers:
                    (judged,), _ = meter.read(pair.prompt, [scored.popleft()])
                    failed += judged.confidence.eagle is None
                show(_line(pair, judged, given))
            lines.report(Advanced("scored", len(pairs) - len(waiting), len(pairs)))

        say(_NO_PROBABILITY)
        report(())
        assistant.engine.run_batch(ScoreBatchRequest(requests), Job(report, cancelled))
    if cancelled():
        raise CancelledError
    if unscored := failed + len(pairs) - len(requests):
        say(f"{unscored:,} of {len(pairs):,} got no score. Their lines say why.")
    return not failed


def _line(pair: Question, judged: Candidate, given: options.Given) -> str:
    confidence = judged.confidence
    if not given["as_json"]:
        why = f": {confidence.reason}" if confidence.eagle is None else ""
        return f"{headline(confidence)}{why} · {' '.join(pair.id.split())}"
    fields = {"id": pair.id, "question": pair.prompt, "answer": judged.answer}
    trace = {"trace": asdict(judged.trace) if judged.trace else None} if given["trace"] else {}
    return json.dumps({**fields, "confidence": asdict(confidence), **trace})
