"""The methods that ask the model about each answer again."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from eagle_tui.engine.client import Engine
from eagle_tui.engine.protocol import Request
from eagle_tui.errors import CancelledError, TooLongError
from eagle_tui.evaluation.methods.csl import head_scores
from eagle_tui.messages import SelfRating
from eagle_tui.runs.experiment import Experiment
from eagle_tui.runs.folder import RunFolder
from eagle_tui.runs.format import Record
from eagle_tui.runs.records import question_of
from eagle_tui.runs.runner import Advanced
from eagle_tui.settings.schema import DEFAULT_SCORE_PROMPT
from eagle_tui.settings.score_prompt import (
    SCORE_MAXIMA,
    ScorePrompt,
    built_in_prompts,
    load_score_prompt,
)
from eagle_tui.system.jobs import Job


def prompt_variants(methods: frozenset[str]) -> dict[str, ScorePrompt]:
    """The scoring prompts that these methods compare, by the name of their score."""
    variants: dict[str, ScorePrompt] = {}
    if "prompts" in methods:
        variants |= {f"prompt_{name}": load_score_prompt(name) for name in built_in_prompts()}
    if "ranges" in methods:
        variants |= {f"range_{n}": load_score_prompt(DEFAULT_SCORE_PROMPT, n) for n in SCORE_MAXIMA}
    return variants


def measure(
    methods: frozenset[str],
    experiment: Experiment,
    records: list[Record],
    engine: Engine,
    run: RunFolder,
    job: Job,
) -> None:
    """Add what the run lacks. One answer at a time, so that its methods share the reading of it."""
    quiet = Job(cancelled=job.cancelled)  # the engine's own events are not progress

    def subject(record: Record) -> Request:
        return replace(experiment.request(question_of(record)), given=record.answer, count=1)

    def digit_logits(prompt: ScorePrompt, record: Record) -> object:
        if prompt == experiment.scoring.prompt:
            return run.layer_logits(record).tolist()
        request = replace(subject(record), scoring=replace(experiment.scoring, prompt=prompt))
        rating = engine.run(request, quiet).observations[0].rating
        return rating.layer_logits.tolist() if isinstance(rating, SelfRating) else None

    def csl(record: Record) -> object:
        attention = engine.attention(question_of(record).prompt, record.answer, quiet)
        return head_scores(attention, run.chosen(record)) if attention else None

    probes: dict[str, Callable[[Record], object]] = {
        name: partial(digit_logits, prompt) for name, prompt in prompt_variants(methods).items()
    }
    if "p_true" in methods:
        probes["p_true"] = lambda r: engine.probability_true(subject(r), quiet)
    if "csl" in methods:
        probes["csl"] = csl
    scored = [record for record in records if record.scores["eagle"] is not None]
    measure_each("examined", probes, scored, run, job)


def measure_each(
    stage: str,
    probes: Mapping[str, Callable[[Record], object]],
    records: list[Record],
    run: RunFolder,
    job: Job,
) -> None:
    remaining = [r for r in records if not all(run.has_measurement(r, name) for name in probes)]
    for done, record in enumerate(remaining, len(records) - len(remaining)):
        job.emit(Advanced(stage, done, len(records)))
        for name, probe in probes.items():
            if not run.has_measurement(record, name):
                try:
                    value = probe(record)
                except TooLongError:
                    value = None
                if job.cancelled():
                    raise CancelledError
                run.add_measurement(record, name, value)
    if remaining:
        job.emit(Advanced(stage, len(records), len(records)))
