"""Scoring answers that come with the request, as if the model had given them."""

import time
from collections.abc import Sequence
from contextlib import suppress

from eagle_tui.child import Job, until_cancelled
from eagle_tui.confidence import reading
from eagle_tui.engine.baselines import probability_true
from eagle_tui.engine.cache import Cache
from eagle_tui.engine.messages import Reply, ScoreRequest, Timing, TruthRequest
from eagle_tui.engine.scorer import Scored, Scorer, ScoreTask
from eagle_tui.engine.shelf import Shelf
from eagle_tui.engine.window import refuse_if_huge, too_long
from eagle_tui.errors import TooLongError
from gguf_bridge.errors import CacheFullError, DecodeCancelledError
from gguf_bridge.template import ChatTemplate

_SCORED_PER_REPORT = 16


class GivenAnswers:
    def __init__(self, cache: Cache, template: ChatTemplate, scorer: Scorer, shelf: Shelf) -> None:
        self._cache, self._template, self._scorer, self._shelf = cache, template, scorer, shelf

    def score(self, request: ScoreRequest, job: Job) -> Reply:
        started = time.perf_counter()
        prompt_tokens, length = self._measure(request)
        task = _task(request)
        cached_tokens = self._read([task], job)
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

    def score_each(self, requests: Sequence[ScoreRequest], job: Job) -> None:
        """One that is too long for the window gets no score, and the rest go on."""
        for start in until_cancelled(range(0, len(requests), _SCORED_PER_REPORT), job):
            group = requests[start : start + _SCORED_PER_REPORT]
            results: dict[ScoreTask, Scored] = {}
            tasks = [_task(request) for request in group]
            for request, task in zip(group, tasks, strict=True):
                try:
                    self._measure(request)
                except TooLongError as error:
                    results[task] = Scored(reading.unavailable("window_full", str(error)))
            if fitting := [task for task in tasks if task not in results]:
                self._read(fitting, Job(cancelled=job.cancelled))
                results |= self._scorer.score(fitting)
            if not job.cancelled():
                job.emit(tuple(results[task].candidate(task.turns[-1]) for task in tasks))

    def probability_true(self, request: TruthRequest, job: Job) -> float | None:
        """None after a cancel, or if the window has no room."""
        with suppress(DecodeCancelledError, CacheFullError, TooLongError):
            self._measure(request.subject)
            self._read([task := _task(request.subject)], job)
            return probability_true(self._cache, self._template, task.system, task.turns)
        return None

    def _read(self, tasks: list[ScoreTask], job: Job) -> int:
        """Read what the tasks all begin with. Returns how many of those tokens were cached."""
        self._cache.context.cancelled = job.cancelled
        self._shelf.put_away()
        return self._cache.commit_shared(list(map(self._scorer.through_answer, tasks)), job.emit)

    def _measure(self, request: ScoreRequest) -> tuple[int, int]:
        """The tokens before the answer, and with it. Raises if they leave no room to score."""
        self._scorer.check_layers(request.scoring)
        model, what = self._cache.context.model, "question with its answer"
        refuse_if_huge(what, request.system + request.question + request.answer, model)
        opening = self._template.prompt(request.system, request.turns[:-1])
        length = len(model.vocabulary.tokenize(opening + self._template.escape(request.turns[-1])))
        room = model.window - self._scorer.tokens_needed(request.scoring.prompt)
        if length > room:
            raise too_long(what, length, room, model.window)
        return len(model.vocabulary.tokenize(opening)), length


def _task(request: ScoreRequest) -> ScoreTask:
    return ScoreTask(request.system, request.turns, request.scoring)
