"""What `ask` and `score` share: run one request, and report its reply."""

import json
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import asdict

import click

from eagle_tui.assistant import Assistant, Reply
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
from eagle_tui.engine.protocol import Event, Request
from eagle_tui.errors import ChildDiedError, EagleError
from eagle_tui.jobs import Job
from eagle_tui.library.wording import NOTHING_FOUND, describe_sources
from eagle_tui.look_up import Outcome, answer_with_library
from eagle_tui.messages import Trace
from eagle_tui.models.reference import parse_reference
from eagle_tui.models.store import ModelFile, require_default_model


def run_request(
    request: Request,
    given: options.Given,
    print_plain: Callable[[Reply], None],
    on_event: Callable[[Event], None] = lambda _event: None,
    saved: SavedQuestion | None = None,
) -> Reply:
    """Print the reply as JSON or through `print_plain`. After Ctrl-C, print it and exit."""

    def note(event: Event) -> None:
        if saved:
            saved.update(event)
        on_event(event)

    with (
        exit_on_signals(),
        loaded(given, request.count) as (assistant, cancelled),
        saved.saving(assistant) if saved else nullcontext(),
    ):
        info = assistant.engine.load(Job())
        mode = given.get("look_up", "never")
        earlier = saved.earlier if saved else None
        outcome = answer_with_library(assistant, request, mode, Job(note, cancelled), earlier)
        reply = outcome.reply
        if saved:
            saved.settle(outcome)

    if given["as_json"]:
        result = _candidate_fields(reply.best)
        result["model"] = {"name": assistant.model.name, "backend": info.backend} | {
            name: getattr(info, name) for name in ("gpu_layers", "threads", "window")
        }
        result["sources"] = list(map(asdict, outcome.sources))
        if outcome.other:
            result["other"] = _candidate_fields(outcome.other.best)
        if given.get("best_of"):
            result["candidates"] = [_candidate_fields(c) for c in reply.candidates]
            result["chosen"] = reply.chosen
        seconds = {"load_s": assistant.engine.load_seconds, "meter_s": reply.meter_s}
        result["timing"] = seconds | asdict(reply.timing)
        if given["trace"]:
            result["trace"] = asdict(reply.best.trace) if reply.best.trace else None
        show(json.dumps(result))
    else:
        print_plain(reply)
        _tell_of_look_up(outcome)
        if given["trace"] and reply.best.trace:
            say(_trace_table(reply.best.trace))
    if saved and saved.saver.problem:
        raise saved.saver.problem
    if cancelled():
        raise click.exceptions.Exit(EXIT_INTERRUPTED)
    return reply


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


def _tell_of_look_up(outcome: Outcome) -> None:
    if outcome.sources:
        say(describe_sources(outcome.sources))
    if outcome.other:
        other, lead = outcome.other.best, "Without it" if outcome.sources else "From your library"
        say(f"{lead}, the answer was: {other.answer}\n{headline(other.confidence)}")
    if outcome.found_nothing:
        say(NOTHING_FOUND)


def _candidate_fields(candidate: Candidate) -> dict[str, object]:
    return {
        "answer": candidate.answer,
        "thinking": candidate.thinking,
        "finish": candidate.finish,
        "seed": candidate.seed,
        "confidence": asdict(candidate.confidence),
    }


def _trace_table(trace: Trace) -> str:
    lines = ["layer" + "".join(f"{digit:7}" for digit in range(len(trace.digit_tokens)))]
    for layer, logits in enumerate(trace.layer_logits):
        lines.append(f"{layer:5}" + "".join(f"{logit:7.2f}" for logit in logits))
    return "\n".join(lines)
