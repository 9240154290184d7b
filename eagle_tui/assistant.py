"""The one place where the engine's observations meet the meter."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from eagle_tui.confidence.meter import Meter, find_meter
from eagle_tui.confidence.profile_files import setup_of
from eagle_tui.confidence.result import Candidate
from eagle_tui.engine.client import Engine
from eagle_tui.engine.protocol import BatchItem, Event, ModelInfo, Request, Timing, Written
from eagle_tui.errors import EagleError
from eagle_tui.jobs import Job
from eagle_tui.messages import Observation
from eagle_tui.models.store import ModelFile
from eagle_tui.settings.schema import EngineSettings, ScoreSettings

_METERS_KEPT = 8


@dataclass(frozen=True)
class Judged:
    """The event for a probability that did not have to wait for the self-rating."""

    best: Candidate


@dataclass(frozen=True)
class Reply:
    """`meter_s` is the time from the last token to the meter's verdict."""

    candidates: tuple[Candidate, ...]
    chosen: int
    meter: Meter
    timing: Timing
    meter_s: float

    @property
    def best(self) -> Candidate:
        return self.candidates[self.chosen]

    @property
    def window_used(self) -> int:
        return self.timing.prompt_tokens + len(self.best.all_tokens)

    @property
    def tokens_per_second(self) -> float:
        """Over all candidates; 0 if nothing was written."""
        return self.timing.answer_tokens / self.timing.answer_s if self.timing.answer_s else 0.0


class Assistant:
    """Any number of threads may ask at once. The model loads when it is first needed."""

    def __init__(
        self,
        model: ModelFile,
        settings: EngineSettings,
        on_load: Callable[[ModelInfo], None] = lambda _info: None,
    ) -> None:
        self.model, self._settings = model, settings
        self.engine = Engine(model.path, settings, on_load)
        self.meter = lru_cache(_METERS_KEPT)(self._find_meter)

    def answer(self, request: Request, job: Job, rivals: Sequence[Observation] = ()) -> Reply:
        """`rivals` are earlier answers to the same question, and come first in the candidates."""
        self.engine.load(job)
        meter = self.meter(request.settings.system, request.scoring)
        written_at, meter_s = time.perf_counter(), None

        def pass_on(event: Event) -> None:
            nonlocal written_at, meter_s
            job.emit(event)
            if isinstance(event, Written):
                written_at = time.perf_counter()
                if meter.needs_self_rating:
                    return
                candidates, chosen = meter.judge(request.question, (*rivals, *event.observations))
                if candidates[chosen].confidence.probability is not None:
                    meter_s = time.perf_counter() - written_at
                    job.emit(Judged(candidates[chosen]))

        rated = self.engine.run(request, Job(pass_on, job.cancelled))
        candidates, chosen = meter.judge(request.question, (*rivals, *rated.observations))
        meter_s = meter_s or time.perf_counter() - written_at
        return Reply(candidates, chosen, meter, rated.timing, meter_s)

    def answer_each(
        self,
        requests: Sequence[Request],
        meter: Meter,
        take: Callable[[int, Reply | EagleError], None],
        job: Job,
    ) -> None:
        """In the background. `take` gets each request's index and outcome, as it ends."""

        def judge(item: BatchItem) -> None:
            if isinstance(rated := item.outcome, EagleError):
                return take(item.index, rated)
            candidates, chosen = meter.judge(requests[item.index].question, rated.observations)
            timing = rated.timing
            return take(item.index, Reply(candidates, chosen, meter, timing, timing.score_s))

        self.engine.run_batch(requests, Job(judge, job.cancelled))

    def close(self) -> None:
        self.engine.close()

    def _find_meter(self, system: str, scoring: ScoreSettings) -> Meter:
        setup = setup_of(self.model.weights, self._settings, system, scoring.prompt)
        return find_meter(setup, scoring.layers)
