"""The one place where the engine's observations meet the meter."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from eagle_tui.confidence.behaviour import Behaviour
from eagle_tui.confidence.exchange import Exchange
from eagle_tui.confidence.fact_watch import FactWatch
from eagle_tui.confidence.finding import find_meter, needs_behaviour
from eagle_tui.confidence.meter import Meter
from eagle_tui.confidence.profile_files import own_profiles, setup_of
from eagle_tui.confidence.profile_parts import Setup
from eagle_tui.confidence.recall import Recall
from eagle_tui.confidence.result import Candidate
from eagle_tui.engine.client import Engine
from eagle_tui.engine.protocol import (
    BatchItem,
    Delta,
    Event,
    ModelInfo,
    Request,
    Timing,
    Understood,
    Written,
)
from eagle_tui.errors import EagleError
from eagle_tui.excerpts import excerpted
from eagle_tui.jobs import Job
from eagle_tui.messages import EarlierAnswer, Fact, Observation, from_assistant
from eagle_tui.models.store import ModelFile
from eagle_tui.recognition import measure_behaviour, store_behaviour, stored_behaviour
from eagle_tui.settings.schema import EngineSettings, ScoreSettings

_METERS_KEPT = 8
_MOST_MEASURED = 3


@dataclass(frozen=True)
class Judged:
    """The event for a probability that did not have to wait for the self-rating."""

    best: Candidate


@dataclass(frozen=True)
class FactsSoFar:
    """The event for the facts of an answer that is still being written."""

    facts: tuple[Fact, ...]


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
        self._recall = Recall()
        self._behaviour = stored_behaviour(model.path, settings.chat_template)
        self._is_recognised = self._behaviour is not None
        self._meters = lru_cache(_METERS_KEPT)(self._find_meter)

    def recognise(self, job: Job) -> Behaviour | None:
        """Measure its behaviour, if that decides which profile holds. It may load the model."""
        if not self._is_recognised:
            outline = self.engine.load(job).outline
            if needs_behaviour(self._setup("", ScoreSettings()), outline):
                self.behaviour(job)
            self._is_recognised = True
        return self._behaviour

    def behaviour(self, job: Job) -> Behaviour | None:
        if self._behaviour is None and (measured := measure_behaviour(self.engine, job)):
            store_behaviour(self.model.path, self._settings.chat_template, measured)
            self._behaviour = measured
        return self._behaviour

    def meter(self, system: str, scoring: ScoreSettings) -> Meter:
        """It goes by the file's name until `recognise`. A new profile is used at once."""
        return self._meters(system, scoring, self._behaviour, own_profiles())

    def answer(
        self,
        request: Request,
        job: Job,
        rivals: Sequence[Observation] = (),
        earlier: Sequence[EarlierAnswer] | None = None,
        *,
        watches_facts: bool = False,
    ) -> Reply:
        """`rivals` are other answers to the same question, and come first in the candidates.

        `earlier` goes with the conversation's last answers. Without it, they are recalled, or else
        measured as the model reads them. One that `watches_facts` emits them as it is written.
        """
        if request.scoring.enabled:
            self.recognise(job)
        if shortened := excerpted(self.engine, request, job):
            request = replace(request, messages=shortened.messages)
            job.emit(shortened)
        meter, messages = self.meter(request.settings.system, request.scoring), request.messages
        known = self._recall.earlier(messages) if earlier is None else list(earlier)
        unknown = [back for back, each in enumerate(known[::-1][:_MOST_MEASURED], 1) if not each]
        measured = max(unknown, default=0) if meter.looks_back and request.scoring.enabled else 0
        request = replace(
            request,
            measured_answers=measured,
            compares=request.compares and meter.rates_given,
            reroll_temperature=meter.reroll_temperature,
        )
        written_at, meter_s = time.perf_counter(), None
        watch: FactWatch | None = None

        def with_known(read: Sequence[EarlierAnswer]) -> tuple[EarlierAnswer, ...]:
            read = [*[EarlierAnswer()] * (len(known) - measured), *read]
            return tuple(each or new for each, new in zip(known, read, strict=True))

        def judge(observations: Sequence[Observation]) -> tuple[tuple[Candidate, ...], int]:
            merged = with_known(observations[0].earlier)
            return meter.judge(
                messages, (*rivals, *(replace(each, earlier=merged) for each in observations))
            )

        def pass_on(event: Event) -> None:
            nonlocal written_at, meter_s, watch
            job.emit(event)
            if isinstance(event, Understood) and watches_facts and request.scoring.enabled:
                begun = Observation(
                    "",
                    temperature=request.settings.sampling(1).temperature,
                    question_state=event.question_state,
                    earlier=with_known(event.earlier),
                )
                watch = FactWatch(meter, Exchange(messages), begun)
            if (
                watch
                and isinstance(event, Delta)
                and (facts := watch.add(event.thinking, event.answer, event.token))
            ):
                job.emit(FactsSoFar(facts))
            if isinstance(event, Written):
                written_at = time.perf_counter()
                if meter.needs_self_rating:
                    return
                candidates, chosen = judge(event.observations)
                if candidates[chosen].confidence.probability is not None:
                    meter_s = time.perf_counter() - written_at
                    job.emit(Judged(candidates[chosen]))

        rated = self.engine.run(request, Job(pass_on, job.cancelled))
        candidates, chosen = judge(rated.observations)
        meter_s = meter_s or time.perf_counter() - written_at
        if earlier is None and request.given is None and not job.cancelled():
            for each in candidates:
                whole = (*messages, from_assistant(each.answer))
                self._recall.keep(whole, [*each.earlier, each.as_earlier])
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
            candidates, chosen = meter.judge(requests[item.index].messages, rated.observations)
            timing = rated.timing
            return take(item.index, Reply(candidates, chosen, meter, timing, timing.score_s))

        self.engine.run_batch(requests, Job(judge, job.cancelled))

    def close(self) -> None:
        self.engine.close()

    def _setup(self, system: str, scoring: ScoreSettings) -> Setup:
        return setup_of(self.model.weights, self._settings, system, scoring.prompt)

    def _find_meter(
        self, system: str, scoring: ScoreSettings, behaviour: Behaviour | None, _profiles: object
    ) -> Meter:
        return find_meter(self._setup(system, scoring), scoring.layers, behaviour)
