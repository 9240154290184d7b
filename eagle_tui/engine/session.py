"""One loaded model, answering and scoring. Everything that Eagle shows comes through here."""

import time
from collections import deque
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from eagle_tui.child import Job, until_cancelled
from eagle_tui.confidence import reading
from eagle_tui.engine import messages
from eagle_tui.engine.answering import Answering, answer_rolling
from eagle_tui.engine.baselines import answer_attention, probability_true
from eagle_tui.engine.cache import Cache, sequences_needed
from eagle_tui.engine.generation import Generation
from eagle_tui.engine.messages import Reply, Timing
from eagle_tui.engine.scorer import Scored, Scorer, ScoreTask
from eagle_tui.engine.settings import DEFAULT_WINDOW, ScoreSettings
from eagle_tui.engine.shelf import Shelf
from eagle_tui.engine.window import Plan, plan_window, refuse_if_huge, too_long
from eagle_tui.errors import TooLongError, UsageError
from gguf_bridge.attention import AttentionReader
from gguf_bridge.context import Sequence as CachedSequence
from gguf_bridge.context import shared_length
from gguf_bridge.errors import CacheFullError, DecodeCancelledError
from gguf_bridge.gguf_file import GGUFFile
from gguf_bridge.loading import load
from gguf_bridge.placement import offloadable_layers
from gguf_bridge.template import ChatTemplate, guess_template

_SCORED_PER_REPORT = 16


class Session:
    def __init__(self, request: messages.LoadRequest, job: Job) -> None:
        settings = request.settings
        file = GGUFFile(request.path)
        self._max_candidates, self._threads = settings.max_candidates, settings.threads
        self._attention: AttentionReader | None = None
        loaded = load(
            file,
            settings.window,
            settings.gpu_layers,
            partial(sequences_needed, settings.max_candidates),
            settings.threads,
            lambda layers: job.emit(messages.Offloading(layers)),
        )
        self._context, self.model, warnings = loaded.context, loaded.context.model, loaded.notices
        source, origin = str(file.metadata.get("tokenizer.chat_template", "")), str(file.path)
        if settings.chat_template is not None:
            source, origin = settings.chat_template, "the --chat-template file"
        elif not source:
            name, source = guess_template(self.model.vocabulary, origin)
            warnings.append(
                f"{file.path.name} has no chat template, so it may not be trained to chat. "
                f"Eagle is using the {name} format; --chat-template sets another."
            )
        if 0 < (trained := int(file.number("context_length"))) < settings.window != DEFAULT_WINDOW:
            warnings.append(f"This model's window is limited to {trained:,} tokens.")
        self._template = ChatTemplate(source, self.model.vocabulary, origin)
        self._cache = Cache(self._context)
        self.shelf = Shelf(self._context)
        self._scorer = Scorer(self._cache, self._template)
        self.info = messages.ModelInfo(
            file.architecture,
            self.model.backend,
            self.model.layer_count,
            self.model.window,
            self._scorer.head_check,
            tuple(warnings),
            self._context.threads,
            self.model.gpu_layers,
            offloadable_layers(file),
            self.model.gpu_names,
        )

    def close(self) -> None:
        if self._attention:
            self._attention.context.close()
        self._context.close()
        self.model.close()

    def answer(self, request: messages.AnswerRequest, job: Job) -> Reply:
        """Sample and score the candidates. A cancelled job returns the text written so far."""
        started = time.perf_counter()
        self._context.cancelled = job.cancelled
        answering = self._begin(request)
        plan, drafts = answering.plan, answering.drafts
        job.emit(messages.Planned(plan.dropped, drafts[0].seed))

        history = self._commit(plan.history, request.shelf)
        cached_tokens = len(history.tokens)
        with suppress(DecodeCancelledError), closing(Generation(self._cache, job.emit)) as writing:
            self._cache.read(history, self._read_ahead(plan, cached_tokens), job.emit)
            writing.run(drafts)
        answered = time.perf_counter()
        prompt_read = writing.prompt_read_at or answered

        results = self._scorer.score(answering.score_tasks().values(), job.emit)
        candidates = answering.candidates(results)
        chosen = reading.highest_rated([candidate.confidence for candidate in candidates])
        self.shelf.hold(request.shelf, history, drafts[chosen].sequence)
        timing = Timing(
            prompt_s=prompt_read - started,
            answer_s=answered - prompt_read,
            score_s=time.perf_counter() - answered,
            prompt_tokens=len(plan.prompt),
            cached_tokens=cached_tokens,
            answer_tokens=sum(len(draft.tokens) for draft in drafts),
        )
        return Reply(candidates, chosen, timing, len(plan.prompt) + len(drafts[chosen].tokens))

    def answer_each(self, requests: Sequence[messages.AnswerRequest], job: Job) -> None:
        """Emit `Answered` for each request as it ends. A cancel loses those under way."""
        self._context.cancelled = job.cancelled
        waiting = deque(enumerate(map(self._begin, until_cancelled(requests, job))))
        with suppress(DecodeCancelledError):
            self._read_shared([answering.plan.history for _, answering in waiting])
            answer_rolling(waiting, self._cache, self._scorer, self._max_candidates, job.emit)

    def refusal(self, request: messages.AnswerRequest) -> str | None:
        """Why the question does not fit the window, if it does not."""
        try:
            self._plan(request)
        except TooLongError as error:
            return str(error)
        return None

    def score(self, request: messages.ScoreRequest, job: Job) -> Reply:
        """Score a given answer."""
        started = time.perf_counter()
        task, cached_tokens, prompt_tokens, length = self._read_answer(request, job)
        prompt_read = time.perf_counter()
        scored = self._scorer.score([task])[task]
        timing = Timing(
            prompt_s=prompt_read - started,
            answer_s=0.0,
            score_s=time.perf_counter() - prompt_read,
            prompt_tokens=prompt_tokens,
            cached_tokens=min(cached_tokens, prompt_tokens),
            answer_tokens=length - prompt_tokens,
        )
        return Reply((scored.candidate(request.answer),), 0, timing, length)

    def score_each(self, requests: Sequence[messages.ScoreRequest], job: Job) -> None:
        """One that is too long for the window gets no score, and the rest go on."""
        self._context.cancelled = job.cancelled
        for start in until_cancelled(range(0, len(requests), _SCORED_PER_REPORT), job):
            group = requests[start : start + _SCORED_PER_REPORT]
            results: dict[ScoreTask, Scored] = {}
            tasks = [ScoreTask(each.system, each.turns, each.scoring) for each in group]
            for request, task in zip(group, tasks, strict=True):
                try:
                    self._measure_answer(request)
                except TooLongError as error:
                    results[task] = Scored(reading.unavailable("window_full", str(error)))
            if fitting := [task for task in tasks if task not in results]:
                with suppress(DecodeCancelledError):
                    self._read_shared([self._scorer.through_answer(task) for task in fitting])
                results |= self._scorer.score(fitting)
            if not job.cancelled():
                job.emit(tuple(results[task].candidate(task.turns[-1]) for task in tasks))

    def probability_true(self, request: messages.TruthRequest, job: Job) -> float | None:
        """None after a cancel, or if the window has no room."""
        with suppress(DecodeCancelledError, CacheFullError, TooLongError):
            task = self._read_answer(request.subject, job)[0]
            return probability_true(self._cache, self._template, task.system, task.turns)
        return None

    def attention(self, request: messages.AttentionRequest, job: Job) -> messages.Attention | None:
        """None after a cancel, or if the window has no room."""
        self._attention = self._attention or AttentionReader(self.model, self._threads)
        self._attention.context.cancelled = job.cancelled
        with suppress(DecodeCancelledError):
            return answer_attention(self._attention, self._template, request)
        return None

    def _read_answer(
        self, request: messages.ScoreRequest, job: Job
    ) -> tuple[ScoreTask, int, int, int]:
        """Also returns how many tokens were cached, are in the prompt, and there are in all."""
        self._context.cancelled = job.cancelled
        prompt_tokens, length = self._measure_answer(request)
        task = ScoreTask(request.system, request.turns, request.scoring)
        committed = self._scorer.through_answer(task)
        history = self._commit(committed)
        cached_tokens = len(history.tokens)
        with suppress(DecodeCancelledError):
            self._cache.read(history, committed, job.emit)
        return task, cached_tokens, prompt_tokens, length

    def _measure_answer(self, request: messages.ScoreRequest) -> tuple[int, int]:
        """The tokens before the answer, and with it. Raises if they leave no room to score."""
        self._check_layers(request.scoring)
        tokenize = self.model.vocabulary.tokenize
        what = "question with its answer"
        refuse_if_huge(what, request.system + request.question + request.answer, self.model)
        opening = self._template.prompt(request.system, request.turns[:-1])
        length = len(tokenize(opening + self._template.escape(request.turns[-1])))
        room = self.model.window - self._scorer.tokens_needed(request.scoring.prompt)
        if length > room:
            raise too_long(what, length, room, self.model.window)
        return len(tokenize(opening)), length

    def _commit(self, tokens: list[int], shelf: Path | None = None) -> CachedSequence:
        self.shelf.turn_to(shelf, tokens)
        return self._cache.commit(tokens)

    def _read_ahead(self, plan: Plan, cached: int) -> list[int]:
        """What the history reads before the reply's opening, which costs a pass of its own."""
        if not self.model.rewinds_anywhere:
            return plan.history
        # The reply's own sequence can stand in for the history, so the last batch is left to it.
        size = self._context.batch_size
        return plan.history[: cached + (len(plan.prompt) - 1 - cached) // size * size]

    def _check_layers(self, scoring: ScoreSettings) -> None:
        count = self.model.layer_count
        if scoring.layers is not None and not 1 <= scoring.layers <= count:
            raise UsageError(f"This model has {count} layers. Give --layers from 1 to {count}.")

    def _plan(self, request: messages.AnswerRequest) -> Plan:
        self._check_layers(request.scoring)
        # The room is set aside even with scoring off, so that the answers are the same.
        scoring_tokens = self._scorer.tokens_needed(request.scoring.prompt)
        return plan_window(self.model, self._template, request, scoring_tokens)

    def _begin(self, request: messages.AnswerRequest) -> Answering:
        if not 1 <= request.count <= self._max_candidates:
            raise UsageError(f"Ask for 1 to {self._max_candidates} answers at once.")
        return Answering(request, self._plan(request))

    def _read_shared(self, prompts: list[list[int]]) -> None:
        """Make the history whatever the prompts all begin with."""
        shared = prompts[0][: min(shared_length(prompts[0], prompt) for prompt in prompts)]
        self._cache.read(self._commit(shared), shared)
