"""Runs the pipeline: it gets what the steps need from the engine, the library and the meter."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, partial

from eagle_tui.answering.attaching import excerpted
from eagle_tui.answering.pipeline import Pipeline
from eagle_tui.answering.query import Query, Result
from eagle_tui.answering.recall import Recall
from eagle_tui.answering.recognition import (
    measure_behaviour,
    offering_conversion,
    store_behaviour,
    stored_behaviour,
)
from eagle_tui.answering.steps import Ask, Fetch, Fit, Search, Steps, Verify
from eagle_tui.answering.summarising import Summariser
from eagle_tui.confidence.meter import Meter, find_meter, needs_behaviour
from eagle_tui.confidence.profiles.files import own_profiles, setup_of
from eagle_tui.confidence.profiles.protocol import Behaviour, Setup
from eagle_tui.engine.client import Engine
from eagle_tui.engine.protocol import BatchItem, ModelInfo, Rated
from eagle_tui.errors import CancelledError, ChildDiedError, EagleError
from eagle_tui.library.retrieval import find_passages, outdated_passages
from eagle_tui.messages import from_assistant
from eagle_tui.models.store import ModelFile
from eagle_tui.settings.schema import EngineSettings, ScoreSettings
from eagle_tui.system.jobs import Job

_METERS_KEPT = 8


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
        self._recall, self._summariser = Recall(), Summariser(self.engine)
        self._behaviour = stored_behaviour(model.path, settings.chat_template)
        self._is_recognised = self._behaviour is not None
        self._running = set[object]()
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

    def is_busy(self) -> bool:
        return bool(self._running)

    def run(self, query: Query, job: Job) -> Result:
        self._running.add(mark := object())
        try:
            return self._run(query, job)
        finally:
            self._running.discard(mark)

    def _run(self, query: Query, job: Job) -> Result:
        request = query.request
        if request.scoring.enabled:
            self.recognise(job)
        if recalls := query.earlier is None:
            query = replace(query, earlier=self._recall.earlier(request.messages))
        meter = self.meter(request.settings.system, request.scoring)
        steps = Pipeline(query, meter, job, self._summariser).steps()
        need = self._advance(steps, None, job)
        while isinstance(need, Ask):
            try:
                outcome: Rated | EagleError = self.engine.run(
                    need.request, Job(need.listen, job.cancelled)
                )
            except EagleError as error:
                outcome = error
            need = self._advance(steps, outcome, job)
        if recalls and request.given is None and not job.cancelled():
            for each in (*need.attempts, need.winner):  # of equal texts, the winner's is kept
                said = each.candidate
                whole = (*request.messages, from_assistant(said.answer))
                self._recall.keep(whole, [*said.earlier, said.as_earlier(each.sources)])
        return need

    def run_many(
        self,
        queries: Sequence[Query],
        meter: Meter,
        take: Callable[[int, Result | EagleError], None],
        job: Job,
        recorded: Callable[[int, Ask], Rated | None] = lambda _index, _ask: None,
    ) -> None:
        """The same steps, batched in the background. `take` gets each outcome as it ends.

        The model is not asked what has been `recorded`.
        """
        quiet = Job(cancelled=job.cancelled)
        steps = [Pipeline(query, meter, quiet, self._summariser).steps() for query in queries]
        waiting: dict[int, Ask] = {}

        def go_on(index: int, outcome: Rated | EagleError | None) -> None:
            try:
                need: Ask | Result | EagleError = self._advance(steps[index], outcome, quiet)
            except (CancelledError, ChildDiedError):
                raise
            except EagleError as error:
                need = error
            if not isinstance(need, Ask):
                take(index, need)
            elif need.is_attempt and (known := recorded(index, need)):
                go_on(index, known)
            else:
                waiting[index] = need

        def answered(indices: list[int], item: BatchItem) -> None:
            go_on(indices[item.index], item.outcome)

        for index in range(len(queries)):
            go_on(index, None)
        while indices := list(waiting):
            requests = [waiting.pop(index).request for index in indices]
            self.engine.run_batch(requests, Job(partial(answered, indices), job.cancelled))

    def close(self) -> None:
        self.engine.close()

    def _advance(self, steps: Steps[Result], outcome: object, job: Job) -> Ask | Result:
        """To where the steps need the model to read or write, or to their end."""
        try:
            need = steps.throw(outcome) if isinstance(outcome, EagleError) else steps.send(outcome)
            while True:
                match need:
                    case Fit(request, cuts_text):
                        need = steps.send(excerpted(self.engine, request, job, cuts_text=cuts_text))
                    case Search(messages):
                        need = steps.send(find_passages(messages, job))
                    case Verify(sources):
                        need = steps.send(outdated_passages(sources, job))
                    case Fetch(work):
                        try:
                            fetched = work(job)
                        except EagleError as error:
                            need = steps.throw(error)
                        else:
                            need = steps.send(fetched)
                    case _:
                        return need
        except StopIteration as end:
            result: Result = end.value
            return result

    def _setup(self, system: str, scoring: ScoreSettings) -> Setup:
        return setup_of(self.model.weights, self._settings, system, scoring.prompt)

    def _find_meter(
        self, system: str, scoring: ScoreSettings, behaviour: Behaviour | None, _profiles: object
    ) -> Meter:
        meter = find_meter(self._setup(system, scoring), scoring.layers, behaviour)
        return offering_conversion(meter, self.model.reference)
