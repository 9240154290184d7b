"""What `ask` and `score` share: run one query, and report its result."""

import json
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import asdict

import click

from eagle_tui.answering.assistant import Assistant
from eagle_tui.answering.query import Query, Result, Told
from eagle_tui.answering.summarising import Summarising
from eagle_tui.answering.wording import lines_under, overruled
from eagle_tui.chat.saved_question import SavedQuestion
from eagle_tui.cli import options
from eagle_tui.cli.terminal import (
    EXIT_INTERRUPTED,
    ctrl_c_cancels,
    exit_on_signals,
    fetch_with_progress,
    say,
    show,
)
from eagle_tui.confidence.result import Candidate
from eagle_tui.confidence.wording import headline
from eagle_tui.engine.protocol import Delta
from eagle_tui.errors import ChildDiedError, EagleError
from eagle_tui.messages import Trace
from eagle_tui.models.reference import parse_reference
from eagle_tui.models.store import ModelFile, require_default_model
from eagle_tui.system.jobs import Job


def run_query(
    query: Query,
    given: options.Given,
    print_plain: Callable[[Candidate], None],
    on_event: Callable[[object], None] = lambda _event: None,
    saved: SavedQuestion | None = None,
) -> Result:
    """Print the result as JSON or through `print_plain`. After Ctrl-C, print it and exit."""
    has_begun, held = False, list[str]()

    def note(event: object) -> None:
        nonlocal has_begun
        if saved:
            saved.update(event)
        has_begun |= isinstance(event, Delta)
        if isinstance(event, Told):  # never in the middle of the answer's line
            (held.append if has_begun else say)(event.notice)
        elif isinstance(event, Summarising):
            say(f"{event.activity}…")
        on_event(event)

    with (
        exit_on_signals(),
        loaded(given, query.request.count) as (assistant, cancelled),
        saved.saving(query, assistant.model) if saved else nullcontext(query) as posed,
    ):
        info = assistant.engine.load(Job())
        result = assistant.run(posed, Job(note, cancelled))

    best = result.best
    if given["as_json"]:
        fields = _candidate_fields(best, result)
        fields["model"] = {"name": assistant.model.name, "backend": info.backend} | {
            name: getattr(info, name) for name in ("gpu_layers", "threads", "window")
        }
        fields["sources"] = list(map(asdict, result.winner.sources))
        fields["notices"] = result.notices
        if result.other:
            fields["other"] = _candidate_fields(result.other.candidate, result)
        if given.get("best_of"):
            fields["candidates"] = [_candidate_fields(each, result) for each in result.candidates]
            fields["chosen"] = result.chosen_candidate
        seconds = {"load_s": assistant.engine.load_seconds, "meter_s": result.winner.meter_s}
        fields["timing"] = seconds | asdict(result.timing)
        if given["trace"]:
            fields["trace"] = asdict(best.trace) if best.trace else None
        show(json.dumps(fields))
    else:
        print_plain(best)
        for line in (*_of_evidence(result), *held):
            say(line)
        if given["trace"] and best.trace:
            say(_trace_table(best.trace))
    if saved and saved.saver.problem:
        raise saved.saver.problem
    if cancelled():
        raise click.exceptions.Exit(EXIT_INTERRUPTED)
    return result


@contextmanager
def loaded(
    given: options.Given, max_candidates: int
) -> Iterator[tuple[Assistant, Callable[[], bool]]]:
    """The model, with its warnings said, and a flag that Ctrl-C sets."""
    settings = options.engine_settings(given, max_candidates)
    with closing(Assistant(chosen_model(given), settings)) as assistant, ctrl_c_cancels() as stop:
        for warning in assistant.engine.load(Job(cancelled=stop)).warnings:
            say(warning)
        try:
            yield assistant, stop
        except ChildDiedError as error:
            raise EagleError(f"{error} Run it again, or choose a smaller model.") from error


def chosen_model(given: options.Given) -> ModelFile:
    if given["model"] is not None:
        return fetch_with_progress(parse_reference(given["model"]), offline=given["offline"])
    return require_default_model()


def _of_evidence(result: Result) -> Iterator[str]:
    sources = result.winner.sources
    yield from lines_under(result.best, sources)
    if (other := result.other) and result.best.author in ("calculator", "reader"):
        yield overruled(result.best, other.candidate)
    elif other and other.sources != sources:
        lead = "Without it" if sources else "From your library"
        yield f"{lead}, the answer was: {other.candidate.answer}"
        yield headline(other.candidate.confidence)


def _candidate_fields(candidate: Candidate, result: Result) -> dict[str, object]:
    return {
        "answer": candidate.answer,
        "author": candidate.author,
        "thinking": candidate.thinking,
        "finish": candidate.finish,
        "shortened": candidate.shortened,
        "seed": candidate.seed,
        "confidence": asdict(candidate.confidence),
        "checks": list(map(asdict, result.checks_of(candidate))),
    }


def _trace_table(trace: Trace) -> str:
    lines = ["layer" + "".join(f"{digit:7}" for digit in range(len(trace.digit_tokens)))]
    for layer, logits in enumerate(trace.layer_logits):
        lines.append(f"{layer:5}" + "".join(f"{logit:7.2f}" for logit in logits))
    return "\n".join(lines)
