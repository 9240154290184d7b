"""One loaded model, and what it does with each kind of call."""

from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from functools import partial
from threading import Event

from eagle_tui.engine import protocol
from eagle_tui.engine.protocol import Request
from eagle_tui.engine.schema import Grammar, SchemaError
from eagle_tui.engine.worker.answering import Answering
from eagle_tui.engine.worker.baselines import answer_attention, probability_true
from eagle_tui.engine.worker.cache import Cache, sequences_needed
from eagle_tui.engine.worker.disk_cache import DiskCache
from eagle_tui.engine.worker.reading_ahead import reading_ahead
from eagle_tui.engine.worker.scheduler import Scheduler, Task, Work
from eagle_tui.engine.worker.scorer import Scorer
from eagle_tui.engine.worker.structured import Schemas, explaining_failure
from eagle_tui.engine.worker.tuner import Tuner
from eagle_tui.engine.worker.window import Plan, plan_window
from eagle_tui.errors import CancelledError, EagleError, TooLongError, UsageError
from eagle_tui.settings.schema import DEFAULT_WINDOW, MAX_CANDIDATES
from eagle_tui.system.child import POLL_SECONDS, Call, outcome_of
from eagle_tui.system.jobs import Job
from gguf_bridge.attention import AttentionReader
from gguf_bridge.devices import gpus
from gguf_bridge.errors import DecodeCancelledError
from gguf_bridge.gguf_file import GGUFFile
from gguf_bridge.loading import load
from gguf_bridge.model import Weights
from gguf_bridge.options import Tuning
from gguf_bridge.paired import has_room_to_pair
from gguf_bridge.placement import offloadable_layers
from gguf_bridge.template import ChatTemplate, guess_template


class Runtime:
    def __init__(
        self,
        request: protocol.LoadRequest,
        job: Job,
        call_is_waiting: Callable[[], bool] = lambda: False,
    ) -> None:
        self._settings = settings = request.settings
        file = GGUFFile(request.path)
        self._attention: AttentionReader | None = None
        self._hurry = Event()  # of the requests since the last `EndThought`
        self._overtaken = Event()  # of the last `ReadAhead`
        self.tuner = Tuner(file)
        loaded = load(
            file,
            settings.window,
            settings.gpu_layers,
            partial(sequences_needed, settings.max_candidates),
            settings.threads,
            lambda layers: job.emit(protocol.Offloading(layers)),
            self._adjusted,
        )
        self.context, self.model, warnings = loaded.context, loaded.context.model, loaded.notices
        if settings.threads or self.model.gpu_layers or not has_room_to_pair(self.model):
            self.tuner.patience = None
        self.template = _chat_template(self.model, settings.chat_template, warnings.append)
        if 0 < (trained := int(file.number("context_length"))) < settings.window != DEFAULT_WINDOW:
            warnings.append(f"This model's window is limited to {trained:,} tokens.")
        cache = Cache(self.context)
        self.scheduler = Scheduler(cache, settings.max_candidates, call_is_waiting)
        self.disk = DiskCache(cache)
        self._scorer = Scorer(self.context, self.template)
        self._schemas, self._call_is_waiting = Schemas(self.model.vocabulary), call_is_waiting
        self._compiling: dict[Future[Grammar], Call] = {}
        self.info = protocol.ModelInfo(
            file.architecture,
            self.model.backend,
            self.model.layer_count,
            self.model.window,
            self._scorer.head_check,
            tuple(warnings),
            self.context.tuning.reading_threads,
            self.model.gpu_layers,
            offloadable_layers(file),
            self.model.gpu_names,
            bool(gpus()),
            f"{file.architecture} {self.model.layer_count} {file.norms_digest()}",
            self.template.can_think,
        )

    def close(self) -> None:
        if self._attention:
            self._attention.context.close()
        self.context.close()
        self.model.close()

    def take(self, call: Call) -> None:
        """Do it now if it is quick, and else give it to the scheduler."""
        job = call.job
        if isinstance(call.request, Request | protocol.ReadAhead):
            self._overtaken.set()
        match call.request:
            case Request(schema=str(schema)):
                self._compiling[self._schemas.compile(schema)] = call
            case Request() as request:
                plan = partial(self._answering, request, job, self.disk)
                self.scheduler.add(Task(plan, job, call.finish, bool(request.side_grammar)))
            case protocol.ReadAhead(first, second):
                self._overtaken = overtaken = Event()
                job = Job(cancelled=lambda: overtaken.is_set() or call.job.cancelled())
                plan = partial(self._reading_ahead, first, second)
                self.scheduler.add(Task(plan, job, call.finish, spares_cache=True))
            case protocol.Batch(requests):
                self._take_batch(requests, call)
            case protocol.TruthRequest(subject):
                self.scheduler.add(Task(partial(self._truth, subject), job, call.finish))
            case protocol.FitRequest(requests):
                call.finish(outcome_of(lambda: [self._refusal(each) for each in requests]))
            case protocol.AttentionRequest() as request:
                call.finish(outcome_of(partial(self._attend, request, job)))
            case protocol.EndThought():
                self._hurry.set()
                self._hurry = Event()
                call.finish(None)
            case protocol.SaveCacheRequest():
                self.disk.save()
                call.finish(None)
        self._work_while_compiling()

    def _adjusted(self, usual: Tuning) -> Tuning:
        """Flash attention skips other sequences' cells, which are nearly all in a run's batches."""
        tuning, is_for_runs = (
            self.tuner.stored or usual,
            self._settings.max_candidates > MAX_CANDIDATES,
        )
        return replace(tuning, flash_attention=True) if is_for_runs else tuning

    def _work_while_compiling(self) -> None:
        """Until the next call, which is taken at once and leads back here."""
        while self._compiling and not self._call_is_waiting():
            if busy := self.scheduler.busy:
                self.scheduler.step()
            for grammar in wait(self._compiling, 0 if busy else POLL_SECONDS, FIRST_COMPLETED).done:
                call = self._compiling.pop(grammar)
                plan = partial(self._structured, call.request, call.job, grammar)
                finish = partial(self._schemas.finish_if_valid, call, grammar)
                self.scheduler.add(Task(plan, call.job, finish))

    def _take_batch(self, requests: tuple[Request, ...], call: Call) -> None:
        left, quiet = len(requests), Job(cancelled=call.job.cancelled)

        def finish(index: int, outcome: object) -> None:
            nonlocal left
            assert isinstance(outcome, protocol.Rated | EagleError)
            if not quiet.cancelled():
                call.job.emit(protocol.BatchItem(index, outcome))
            if not (left := left - 1):
                call.finish(CancelledError() if quiet.cancelled() else None)

        for index, request in enumerate(requests):
            plan = partial(self._answering, request, quiet, None)
            self.scheduler.add(Task(plan, quiet, partial(finish, index), background=True))
        if not requests:
            call.finish(None)

    def _structured(self, request: Request, job: Job, grammar: Future[Grammar]) -> Work:
        if request.opening:
            raise SchemaError("An answer cannot have both a prefill and a schema. Leave one out.")
        request = replace(request, settings=replace(request.settings, thinking=False))
        work = self._answering(request, job, self.disk, grammar.result().text)
        return work._replace(steps=explaining_failure(work.steps))

    def _answering(
        self, request: Request, job: Job, disk: DiskCache | None, grammar: str | None = None
    ) -> Work:
        if request.schema and not grammar:
            raise SchemaError("A request with a schema cannot be part of a batch. Send it alone.")
        if not 1 <= request.count <= self._settings.max_candidates:
            raise UsageError(f"Ask for 1 to {self._settings.max_candidates} answers at once.")
        plan, grammar = self._plan(request), grammar or request.side_grammar
        if grammar:  # the model cannot write the format's tail, so its spelling is text
            plan = replace(plan, reply_format=replace(plan.reply_format, tail=""))
        hurry = self._hurry if disk else Event()
        return Answering(
            request, plan, job, self.context, self._scorer, disk, grammar, hurry
        ).work()

    def _reading_ahead(self, *both: Request) -> Work:
        prompts = [self._plan(request).prompt for request in both]
        return reading_ahead(prompts, self.disk, both[0].cache_folder)

    def _truth(self, subject: Request) -> Work:
        plan = self._plan(subject)
        steps = probability_true(self.context, self.template, plan.messages, subject.given or "")
        return Work(steps, plan.prompt)

    def _refusal(self, request: Request) -> str | None:
        try:
            self._plan(request)
        except TooLongError as error:
            return str(error)
        return None

    def _attend(self, request: protocol.AttentionRequest, job: Job) -> protocol.Attention | None:
        self._attention = self._attention or AttentionReader(self.model, self.context.tuning)
        self._attention.context.cancelled = job.cancelled
        try:
            return answer_attention(self._attention, self.template, request)
        except DecodeCancelledError as error:
            raise CancelledError from error

    def _plan(self, request: Request) -> Plan:
        layers, count = request.scoring.layers, self.model.layer_count
        if layers is not None and not 1 <= layers <= count:
            raise UsageError(f"This model has {count} layers. Give --layers from 1 to {count}.")
        # The room is set aside even with scoring off, so that the answers are the same.
        scoring_tokens = self._scorer.tokens_needed(request.scoring.prompt)
        return plan_window(self.model, self.template, request, scoring_tokens)


def _chat_template(model: Weights, given: str | None, warn: Callable[[str], None]) -> ChatTemplate:
    if given is not None:
        return ChatTemplate(given, model.vocabulary, "the --chat-template file")
    path = model.file.path
    if not (source := str(model.file.metadata.get("tokenizer.chat_template", ""))):
        name, source = guess_template(model.vocabulary, str(path))
        warn(
            f"{path.name} has no chat template, so it may not be trained to chat. "
            f"Eagle is using the {name} format; --chat-template sets another."
        )
    return ChatTemplate(source, model.vocabulary, str(path))
