"""What `ask` and `score` share: run one request, and report its reply."""

import json
from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from eagle_tui.child import Job
from eagle_tui.cli import options
from eagle_tui.cli.terminal import EXIT_INTERRUPTED, ctrl_c_cancels, fetch_with_progress, say, show
from eagle_tui.engine.client import Engine
from eagle_tui.engine.messages import AnswerRequest, Candidate, Event, Reply, ScoreRequest, Trace
from eagle_tui.engine.settings import EngineSettings, ScoreSettings
from eagle_tui.errors import ChildDiedError, EagleError
from eagle_tui.models.reference import parse_reference
from eagle_tui.models.store import Installed, default_model

if TYPE_CHECKING:
    from eagle_tui.engine.meter import Meter


def run_request(
    request: AnswerRequest | ScoreRequest,
    given: options.Given,
    print_plain: Callable[[Reply], None],
    on_event: Callable[[Event], None] = lambda _event: None,
) -> Reply:
    """Print the reply as JSON or through `print_plain`. After Ctrl-C, print it and exit."""
    count = request.count if isinstance(request, AnswerRequest) else 1
    settings = options.engine_settings(given, max_candidates=count)
    model = chosen_model(given)
    with closing(Engine(model.path, settings)) as engine, ctrl_c_cancels() as cancelled:
        job = Job(on_event, cancelled)
        info = engine.load(job)
        for warning in info.warnings:
            say(warning)
        meter = meter_for(model, settings, given["system"], request.scoring)
        try:
            reply = engine.run(request, job)
        except ChildDiedError as error:
            raise EagleError(f"{error} Run it again, or choose a smaller model.") from error
    reply = meter.judge(request.question, reply)

    if given["as_json"]:
        result = _candidate_fields(reply.best)
        result["model"] = {"name": model.name, "backend": info.backend} | {
            name: getattr(info, name) for name in ("gpu_layers", "threads", "window")
        }
        if given.get("best_of"):
            result["candidates"] = [_candidate_fields(c) for c in reply.candidates]
            result["chosen"] = reply.chosen
        result["timing"] = {"load_s": engine.load_seconds, **asdict(reply.timing)}
        if given["trace"]:
            result["trace"] = asdict(reply.best.trace) if reply.best.trace else None
        show(json.dumps(result))
    else:
        print_plain(reply)
        if given["trace"] and reply.best.trace:
            say(_trace_table(reply.best.trace))
    if cancelled():
        raise click.exceptions.Exit(EXIT_INTERRUPTED)
    return reply


def meter_for(
    model: Installed, engine: EngineSettings, system: str, scoring: ScoreSettings
) -> "Meter":
    # It brings in numpy, which `--help` and a refusal can do without.
    from eagle_tui.engine.meter import find_meter
    from eagle_tui.engine.profiles import setup_of

    return find_meter(setup_of(model.weights, engine, system, scoring.prompt), scoring.layers)


def chosen_model(given: options.Given) -> Installed:
    if given["model"] is not None:
        return fetch_with_progress(parse_reference(given["model"]), offline=given["offline"])
    if model := default_model():
        return model
    raise EagleError(
        "There is no model on disk yet. Run `eagle` to choose one, or name one with -m; "
        "`eagle models list` shows the names."
    )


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
