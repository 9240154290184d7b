"""One loaded model, and the answers that it writes."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import partial

from eagle_tui.child import Job, until_cancelled
from eagle_tui.confidence import reading
from eagle_tui.engine import messages
from eagle_tui.engine.answering import Answering, answer_rolling
from eagle_tui.engine.baselines import answer_attention
from eagle_tui.engine.cache import Cache, sequences_needed
from eagle_tui.engine.generation import Generation
from eagle_tui.engine.given_answers import GivenAnswers
from eagle_tui.engine.messages import Reply, Timing
from eagle_tui.engine.scorer import Scorer
from eagle_tui.engine.shelf import Shelf
from eagle_tui.engine.window import Plan, plan_window
from eagle_tui.errors import TooLongError, UsageError
from eagle_tui.settings.schema import DEFAULT_WINDOW
from gguf_bridge.attention import AttentionReader
from gguf_bridge.errors import DecodeCancelledError
from gguf_bridge.gguf_file import GGUFFile
from gguf_bridge.loading import load
from gguf_bridge.model import Weights
from gguf_bridge.placement import offloadable_layers
from gguf_bridge.template import ChatTemplate, guess_template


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
        self._template = _chat_template(self.model, settings.chat_template, warnings.append)
        if 0 < (trained := int(file.number("context_length"))) < settings.window != DEFAULT_WINDOW:
            warnings.append(f"This model's window is limited to {trained:,} tokens.")
        self._cache = Cache(self._context)
        self.shelf = Shelf(self._context)
        self._scorer = Scorer(self._cache, self._template)
        self.given = GivenAnswers(self._cache, self._template, self._scorer, self.shelf)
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

        self.shelf.turn_to(request.shelf, plan.history)
        history = self._cache.commit(plan.history)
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
        self.shelf.put_away()
        with suppress(DecodeCancelledError):
            self._cache.commit_shared([answering.plan.history for _, answering in waiting])
            answer_rolling(waiting, self._cache, self._scorer, self._max_candidates, job.emit)

    def refusal(self, request: messages.AnswerRequest) -> str | None:
        """Why the question does not fit the window, if it does not."""
        try:
            self._plan(request)
        except TooLongError as error:
            return str(error)
        return None

    def attention(self, request: messages.AttentionRequest, job: Job) -> messages.Attention | None:
        """None after a cancel, or if the window has no room."""
        self._attention = self._attention or AttentionReader(self.model, self._threads)
        self._attention.context.cancelled = job.cancelled
        with suppress(DecodeCancelledError):
            return answer_attention(self._attention, self._template, request)
        return None

    def _read_ahead(self, plan: Plan, cached: int) -> list[int]:
        """What the history reads before the reply's opening, which costs a pass of its own."""
        if not self.model.rewinds_anywhere:
            return plan.history
        # The reply's own sequence can stand in for the history, so the last batch is left to it.
        size = self._context.batch_size
        return plan.history[: cached + (len(plan.prompt) - 1 - cached) // size * size]

    def _plan(self, request: messages.AnswerRequest) -> Plan:
        self._scorer.check_layers(request.scoring)
        # The room is set aside even with scoring off, so that the answers are the same.
        scoring_tokens = self._scorer.tokens_needed(request.scoring.prompt)
        return plan_window(self.model, self._template, request, scoring_tokens)

    def _begin(self, request: messages.AnswerRequest) -> Answering:
        if not 1 <= request.count <= self._max_candidates:
            raise UsageError(f"Ask for 1 to {self._max_candidates} answers at once.")
        return Answering(request, self._plan(request))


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
