"""Writing an answer, a token at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from eagle_tui.claims.words import ends_claim
from eagle_tui.engine.protocol import Delta
from eagle_tui.engine.worker.measuring import likeliest, mean_state, measure_token
from eagle_tui.engine.worker.repetition import is_looping
from eagle_tui.engine.worker.reply_text import ReplyText
from eagle_tui.engine.worker.stretches import Stretch
from eagle_tui.messages import Finish, Observation, Token
from gguf_bridge.context import Context, Output
from gguf_bridge.options import Penalties, Sampling
from gguf_bridge.sampler import Sampler

_TOKENS_BETWEEN_LOOP_CHECKS = 7
_SHARE_FOR_THINKING = 0.75  # of the most tokens; the rest is kept for the answer
# Where the writing state is read. Stored profiles depend on both. More layers or tokens ranked
# answers no better, and each copy takes time.
_PROBED_DEPTH, _PROBED_TOKENS = 0.6, 32


@dataclass(eq=False)
class Writer:
    """Writes one reply, which counts as cancelled until it ends by itself.

    A thought is closed if it runs long, loops or breaks off, or if the user is `hurried`.
    """

    context: Context
    sampling: Sampling
    seed: int
    max_tokens: int
    text: ReplyText
    question: str = ""
    index: int = 0
    emit: Callable[[Delta], None] = lambda _delta: None
    penalties: Penalties = field(default_factory=Penalties)
    grammar: str | None = None
    top_tokens: int | None = None
    thought_sampling: Sampling | None = None
    hurried: Callable[[], bool] = lambda: False
    keeps_state: bool = False
    shortens: bool = False
    _states: list[NDArray[np.float32]] = field(default_factory=list)
    _tokens: list[Token] = field(default_factory=list)
    _thinking_tokens: list[Token] = field(default_factory=list)
    _finish: Finish = "cancelled"
    _looped: bool = False
    _cut_thought: bool = False
    _shortened: bool = False
    _opening_tokens: int | None = None

    def open_with(self, opening: str, tokens: Sequence[Token]) -> None:
        """`tokens` are the opening's, if it was measured."""
        self.text.answer, self.text.in_answer = opening, True
        self._tokens, self._opening_tokens = list(tokens), len(tokens)

    def continue_from(self, stretch: Stretch) -> None:
        """Each output that the stretch gets from now on gives it one more token."""
        self._sampler = Sampler(
            self.context, self.sampling, self.seed, self.penalties, self.grammar
        )
        self._thought_sampler = Sampler(
            self.context, self.thought_sampling or self.sampling, self.seed, self.penalties
        )
        self._stretch, stretch.take = stretch, self._take
        if self.keeps_state:
            stretch.only_layer = int(_PROBED_DEPTH * self.context.model.layer_count)
            stretch.taps = range(len(stretch.tokens), len(stretch.tokens) + _PROBED_TOKENS)

    def end(self) -> Observation:
        """Gives out the text that was held back."""
        self._sampler.close()
        self._thought_sampler.close()
        thinking, answer = self.text.add(b"", last=True)
        if answer:
            last = (self._tokens or self._thinking_tokens).pop()
            self._tokens.append(last._replace(end=len(self.text.answer)))
        if thinking or answer:
            self.emit(Delta(self.index, thinking, answer))
        has_state = self._states and not self.text.thinking and np.isfinite(self._states).all()
        return Observation(
            self.text.answer,
            self.text.thinking or None,
            "length" if self._stretch.overflowed else self._finish,
            self.seed,
            self.sampling.temperature,
            looped=self._looped,
            tokens=tuple(self._tokens),
            thinking_tokens=tuple(self._thinking_tokens),
            writing_state=mean_state(self._states) if has_state else None,
            steered=self._opening_tokens is not None,
            structured=self.grammar is not None,
            cut_thought=self._cut_thought,
            shortened=self._shortened,
        )

    def _take(self, output: Output) -> None:
        if self.keeps_state and len(self._stretch.tokens) - 1 in self._stretch.taps:
            self._states.append(output.states[self._stretch.only_layer].copy())
        vocabulary, text = self.context.model.vocabulary, self.text
        sampled = (self._thought_sampler if text.in_thinking else self._sampler).sample(output.row)
        if vocabulary.ends_answer(sampled):
            if text.in_thinking:
                self._close_thought()
            else:
                self._finish = "stop"
            return
        said = len(text.answer)
        thinking, answer = text.add(vocabulary.piece(sampled))
        if self.shortens and answer and ends_claim(self.question, text.answer, said):
            text.end_at(said)
            self._finish, self._shortened = "stop", True
            return
        thinks = text.has_thought and not text.in_answer
        end = len(text.thinking if thinks else text.answer)
        logits = self.context.logits(output.row)
        token = measure_token(logits, sampled, end, vocabulary)
        if self.top_tokens is not None and not thinks:
            listed = likeliest(logits, sampled, token.logprob, self.top_tokens, vocabulary)
            token = token._replace(likeliest=listed)
        if thinks and self._tokens:  # those were the opening tag's
            self._thinking_tokens, self._tokens = self._tokens, []
        (self._thinking_tokens if thinks else self._tokens).append(token)
        self.emit(Delta(self.index, thinking, answer, token))
        count = len(self._thinking_tokens) + len(self._tokens) - (self._opening_tokens or 0)
        if count % _TOKENS_BETWEEN_LOOP_CHECKS == 0 and not self.grammar:
            self._looped = is_looping(text.answer or text.thinking, self.question)
        is_long = count >= int(_SHARE_FOR_THINKING * self.max_tokens)
        if text.ended_by is not None:
            self._finish = "stop" if text.ended_by == text.tags.tail else "stop_text"
        elif count >= self.max_tokens or (self._looped and not text.in_thinking):
            self._finish = "length"
        elif text.in_thinking and (is_long or self._looped or self.hurried()):
            self._close_thought(sampled)
        else:
            self._stretch.write(sampled)

    def _close_thought(self, *unwritten: int) -> None:
        way_out, tokenize = self.text.tags.way_out, self.context.model.vocabulary.tokenize
        self.emit(Delta(self.index, *self.text.add(way_out.encode())))
        self._looped, self._cut_thought = False, True
        # After a letter, since a tokenizer may add something of its own at the start.
        self._stretch.write(*unwritten, *tokenize(f"a{way_out}")[len(tokenize("a")) :])
