"""The scoring turn: ask the model to rate its answer, and read the digit from every layer."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from eagle_tui.engine.protocol import HeadCheck
from eagle_tui.engine.worker.generation import Writer
from eagle_tui.engine.worker.measuring import pooled
from eagle_tui.engine.worker.reply_text import ReplyText
from eagle_tui.engine.worker.stretches import Steps, Stretch
from eagle_tui.messages import (
    CANCELLED,
    RATING_PENDING,
    Message,
    Observation,
    SelfRating,
    Trace,
    Unrated,
    from_assistant,
    from_user,
)
from eagle_tui.settings.schema import ScoreSettings
from eagle_tui.settings.score_prompt import ScorePrompt
from gguf_bridge.context import BatchToken, Context, Output, shared_length
from gguf_bridge.errors import HeadError
from gguf_bridge.head import OutputHead
from gguf_bridge.options import Sampling
from gguf_bridge.template import ChatTemplate

_PROBE_PREFILL = "Score: "
# An answer's text can come back as more tokens than were sampled for it.
_RETOKENIZING_SLACK = 8
_NO_ROOM = Unrated("window_full", "The window has no room left to score it. Raise --window.")


class Scorer:
    """`prospect` is what an answer's rating is until the scoring turn has been read."""

    def __init__(self, context: Context, template: ChatTemplate) -> None:
        self._context, self._template = context, template
        self._tokenize = context.model.vocabulary.tokenize
        self._heads: dict[str, tuple[list[int], OutputHead]] = {}
        self._lengths: dict[ScorePrompt, tuple[int, int]] = {}
        self.prospect, sequence = RATING_PENDING, context.fork()
        try:
            *tokens, last = self._up_to_digit("", _PROBE_PREFILL)
            entries = [BatchToken(sequence, token) for token in tokens]
            outputs = context.decode(
                [*entries, BatchToken(sequence, last, wanted=True, tapped=True)]
            )
            self.head_check = HeadCheck(gap=self._check(outputs, _PROBE_PREFILL))
        except HeadError as error:
            self.head_check, self.prospect = HeadCheck(failure=str(error)), _unsupported(error)
        context.drop(sequence)

    def tokens_needed(self, prompt: ScorePrompt) -> int:
        """How many tokens the scoring turn adds to a prompt and its answer."""
        return self._measure(prompt)[0] + prompt.reasoning_tokens + _RETOKENIZING_SLACK

    def rate(
        self, messages: Sequence[Message], observations: list[Observation], settings: ScoreSettings
    ) -> Steps[tuple[Observation, ...]]:
        """Score each different answer once, on a fork that is dropped afterwards."""
        prompt = settings.prompt
        pending = [each.answer for each in observations if each.rating == RATING_PENDING]
        openings = {answer: self._opening(messages, answer, prompt) for answer in pending}
        reasons = yield from self._reason(openings, prompt)
        ratings: dict[str, SelfRating | Unrated] = {}
        stretches: dict[str, Stretch] = {}

        def take(answer: str, outputs: list[Output], output: Output) -> None:
            outputs.append(output)
            if not stretches[answer].outputs:
                ratings[answer] = self._rating(prompt, stretches[answer].tokens, outputs)

        for answer, opening in openings.items():
            try:
                tokens = self._up_to_digit(opening + reasons.get(answer, ""), prompt.prefill)
            except HeadError as error:
                ratings[answer] = _unsupported(error)
                continue
            after_answer = max(0, len(self._tokenize(opening)) - self._measure(prompt)[1])
            taps = [min(after_answer, len(tokens) - 2), len(tokens) - 1]
            stretches[answer] = Stretch(
                tokens, taps, partial(take, answer, []), taps=taps, keep=False
            )
        yield list(stretches.values())
        for answer, stretch in stretches.items():
            ratings.setdefault(answer, _NO_ROOM if stretch.overflowed else CANCELLED)
        return tuple(
            replace(each, rating=ratings[each.answer]) if each.rating == RATING_PENDING else each
            for each in observations
        )

    def _measure(self, prompt: ScorePrompt) -> tuple[int, int]:
        """The tokens of the whole scoring turn, and of its opening from where the answer ends."""
        if prompt not in self._lengths:
            tokenize, asked = self._tokenize, [Message("system", ("S",)), from_user("Q")]
            first, second = (self._opening(asked, answer, prompt) for answer in "AB")
            self._lengths[prompt] = (
                len(tokenize(first + prompt.prefill)) - len(tokenize(self._template.prompt(asked))),
                shared_length(tokenize(first)[::-1], tokenize(second)[::-1]),
            )
        return self._lengths[prompt]

    def _opening(self, messages: Sequence[Message], answer: str, prompt: ScorePrompt) -> str:
        turns = [*messages, from_assistant(answer), from_user(prompt.request)]
        opening = self._template.prompt_without_thinking(turns)
        return opening + self._template.escape(prompt.reasoning_prefill)

    def _reason(self, openings: dict[str, str], prompt: ScorePrompt) -> Steps[dict[str, str]]:
        """The model's check of each answer, cut before any score that it goes on to write."""
        if not prompt.reasoning_tokens:
            return {}
        writers, stretches = {}, []
        for answer, opening in openings.items():
            text, tokens = ReplyText(self._template.reply_format), self._tokenize(opening)
            writers[answer] = Writer(self._context, Sampling(0), 0, prompt.reasoning_tokens, text)
            stretches.append(stretch := Stretch(tokens, [len(tokens) - 1], keep=False))
            writers[answer].continue_from(stretch)
        yield stretches
        reasons = {}
        for answer, writer in writers.items():
            reason = writer.end().answer.partition(prompt.prefill.strip())[0].rstrip()
            reasons[answer] = " " * bool(prompt.reasoning_prefill) + self._template.escape(reason)
        return reasons

    def _up_to_digit(self, text: str, prefill: str) -> list[int]:
        model, escaped = self._context.model, self._template.escape(prefill)
        if prefill not in self._heads:
            digits = model.vocabulary.digit_tokens(escaped)
            self._heads[prefill] = digits, OutputHead.read(model.file, digits)
        *tokens, zero = self._tokenize(f"{text}{escaped}0")
        if zero != self._heads[prefill][0][0]:
            raise HeadError(f"the digit after {prefill!r} is not a token of its own")
        return tokens

    def _check(self, outputs: list[Output], prefill: str) -> float:
        """The gap between Eagle's digit logits and llama.cpp's."""
        if not all(np.isfinite(output.states).all() for output in outputs):
            raise HeadError("llama.cpp does not expose the output of each of its layers")
        digits, head = self._heads[prefill]
        return head.check(outputs[-1].states[-1], self._context.logits(outputs[-1].row)[digits])

    def _rating(
        self, prompt: ScorePrompt, tokens: list[int], outputs: list[Output]
    ) -> SelfRating | Unrated:
        try:
            # The check costs nothing here, so every score gets it, not only the one at load.
            self._check(outputs, prompt.prefill)
        except HeadError as error:
            return _unsupported(error)
        digits, head = self._heads[prompt.prefill]
        after_answer, at_digit = (output.states for output in outputs)
        logits = head.logits(at_digit)
        return SelfRating(
            prompt.name,
            prompt.maximum,
            logits.astype(np.float32),
            pooled(after_answer),
            pooled(at_digit),
            Trace(tokens, digits, logits.tolist()),
        )


def _unsupported(cause: HeadError) -> Unrated:
    return Unrated("unsupported_model", f"This model cannot be scored: {cause}.")
