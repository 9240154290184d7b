"""The scoring turn: ask the model to rate its answer, and read the digit from every layer."""

from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from eagle_tui.confidence.eagle import default_layer_count, eagle_score
from eagle_tui.confidence.reading import CANCELLED, Confidence, self_rated, unavailable
from eagle_tui.engine.cache import Cache
from eagle_tui.engine.generation import Draft, Generation
from eagle_tui.engine.messages import Candidate, HeadCheck, Scoring, Trace
from eagle_tui.engine.passages import Passage, read_passages
from eagle_tui.engine.reply_text import ReplyText
from eagle_tui.errors import UsageError
from eagle_tui.settings.schema import ScoreSettings
from eagle_tui.settings.score_prompt import ScorePrompt
from gguf_bridge.context import Tapped, shared_length
from gguf_bridge.errors import CacheFullError, DecodeCancelledError, HeadError
from gguf_bridge.head import OutputHead
from gguf_bridge.options import Sampling
from gguf_bridge.template import ChatTemplate

_PROBE_PREFILL = "Score: "
# An answer's text can come back as more tokens than were sampled for it.
_RETOKENIZING_SLACK = 8
_NO_ROOM = unavailable("window_full", "The window has no room left to score it. Raise --window.")


@dataclass(frozen=True)
class ScoreTask:
    """The last of `turns` is the answer to score."""

    system: str
    turns: tuple[str, ...]
    settings: ScoreSettings


@dataclass(frozen=True)
class Scored:
    """`states` holds each layer's output just after the answer, and where the score was read."""

    confidence: Confidence
    trace: Trace | None = None
    states: tuple[NDArray[np.float32], ...] = ()

    def candidate(self, answer: str) -> Candidate:
        """Of an answer that the model did not write."""
        return Candidate(answer, None, "stop", None, self.confidence, self.trace)


class Scorer:
    def __init__(self, cache: Cache, template: ChatTemplate) -> None:
        self._cache = cache
        self._template = template
        self._model = cache.context.model
        self._heads: dict[str, tuple[list[int], OutputHead]] = {}
        self._lengths: dict[ScorePrompt, tuple[int, int]] = {}
        try:
            passage = Passage(self._up_to_digit("", _PROBE_PREFILL))
            for sequence, taps in read_passages(cache, [passage]):
                cache.context.drop(sequence)
                self.head_check = HeadCheck(gap=self._check(taps, _PROBE_PREFILL))
        except HeadError as error:
            self.head_check = HeadCheck(failure=str(error))

    def check_layers(self, settings: ScoreSettings) -> None:
        count = self._model.layer_count
        if settings.layers is not None and not 1 <= settings.layers <= count:
            raise UsageError(f"This model has {count} layers. Give --layers from 1 to {count}.")

    def tokens_needed(self, prompt: ScorePrompt) -> int:
        """How many tokens the scoring turn adds to a prompt and its answer."""
        return self._measure(prompt)[0] + prompt.reasoning_tokens + _RETOKENIZING_SLACK

    def score(
        self, tasks: Iterable[ScoreTask], emit: Callable[[Scoring], None] = lambda _event: None
    ) -> dict[ScoreTask, Scored]:
        """Score each answer once, on a fork that is dropped afterwards."""
        results = dict.fromkeys(tasks, Scored(CANCELLED))
        if self.head_check.failure is not None:
            return dict.fromkeys(results, _unsupported(self.head_check.failure))
        waiting: dict[ScoreTask, Passage] = {}
        if results:
            emit(Scoring(len(results)))
        with suppress(DecodeCancelledError):
            for task in results:
                try:
                    waiting[task] = self._passage(task)
                except HeadError as error:
                    results[task] = _unsupported(str(error))
                except CacheFullError:
                    results[task] = Scored(_NO_ROOM)
            while waiting:
                try:
                    for sequence, taps in read_passages(self._cache, list(waiting.values())):
                        self._cache.context.drop(sequence)
                        task = next(iter(waiting))
                        results[task] = self._scored(task.settings, waiting.pop(task), taps)
                except CacheFullError:
                    task = next(iter(waiting))
                    results[task] = Scored(_NO_ROOM)
                    del waiting[task]
        return results

    def through_answer(self, task: ScoreTask) -> list[int]:
        """The scoring turn's tokens up to the end of the answer."""
        prompt = task.settings.prompt
        tokens = self._model.vocabulary.tokenize(self._opening(task.system, task.turns, prompt))
        return tokens[: max(0, len(tokens) - self._measure(prompt)[1])]

    def _measure(self, prompt: ScorePrompt) -> tuple[int, int]:
        """The tokens of the whole scoring turn, and of its opening from where the answer ends."""
        if prompt not in self._lengths:
            tokenize = self._model.vocabulary.tokenize
            first, second = (self._opening("S", ("Q", answer), prompt) for answer in "AB")
            asked = len(tokenize(self._template.prompt("S", ["Q"])))
            self._lengths[prompt] = (
                len(tokenize(first + prompt.prefill)) - asked,
                shared_length(tokenize(first)[::-1], tokenize(second)[::-1]),
            )
        return self._lengths[prompt]

    def _passage(self, task: ScoreTask) -> Passage:
        prompt = task.settings.prompt
        text = self._opening(task.system, task.turns, prompt)
        if prompt.reasoning_tokens:
            text += self._reason(text, prompt)
        tokens = self._up_to_digit(text, prompt.prefill)
        return Passage(tokens, also_tapped=min(len(self.through_answer(task)), len(tokens) - 2))

    def _opening(self, system: str, turns: tuple[str, ...], prompt: ScorePrompt) -> str:
        opening = self._template.prompt_without_thinking(system, [*turns, prompt.request])
        return opening + self._template.escape(prompt.reasoning_prefill)

    def _reason(self, opening: str, prompt: ScorePrompt) -> str:
        """The model's check of its answer, cut before any score that it goes on to write."""
        tokens, text = (
            self._model.vocabulary.tokenize(opening),
            ReplyText(self._template.reply_format),
        )
        draft = Draft(0, tokens, Sampling(temperature=0), 0, prompt.reasoning_tokens, text)
        try:
            with closing(Generation(self._cache)) as generation:
                generation.run([draft])
        finally:
            self._cache.forget(draft.sequence)
        reasoning = draft.text.answer.partition(prompt.prefill.strip())[0].rstrip()
        return (" " if prompt.reasoning_prefill else "") + self._template.escape(reasoning)

    def _up_to_digit(self, text: str, prefill: str) -> list[int]:
        vocabulary, escaped = self._model.vocabulary, self._template.escape(prefill)
        if prefill not in self._heads:
            digits = vocabulary.digit_tokens(escaped)
            self._heads[prefill] = digits, OutputHead.read(self._model.file, digits)
        *tokens, zero = vocabulary.tokenize(f"{text}{escaped}0")
        if zero != self._heads[prefill][0][0]:
            raise HeadError(f"the digit after {prefill!r} is not a token of its own")
        return tokens

    def _check(self, taps: list[Tapped], prefill: str) -> float:
        """The gap between Eagle's digit logits and llama.cpp's."""
        if not all(np.isfinite(tap.states).all() for tap in taps):
            raise HeadError("llama.cpp does not expose the output of each of its layers")
        digits, head = self._heads[prefill]
        return head.check(taps[-1].states[-1], self._cache.context.logits(taps[-1].row)[digits])

    def _scored(self, settings: ScoreSettings, passage: Passage, taps: list[Tapped]) -> Scored:
        prompt = settings.prompt
        try:
            # The check costs nothing here, so every score gets it, not only the one at load.
            self._check(taps, prompt.prefill)
        except HeadError as error:
            return _unsupported(str(error))
        digits, head = self._heads[prompt.prefill]
        logits = head.logits(taps[-1].states)
        k = settings.layers or default_layer_count(self._model.layer_count)
        return Scored(
            self_rated(eagle_score(logits, k, prompt.maximum, prompt.name)),
            Trace(passage.tokens, digits, logits.tolist()),
            tuple(tap.states for tap in taps),
        )


def _unsupported(cause: str) -> Scored:
    return Scored(unavailable("unsupported_model", f"This model cannot be scored: {cause}."))
