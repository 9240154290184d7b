"""Measuring answers that the model reads: a given one, and those earlier in the conversation."""

from bisect import bisect_left, bisect_right

from eagle_tui.engine.protocol import Request
from eagle_tui.engine.worker.measuring import measure_token, spelled
from eagle_tui.engine.worker.window import Plan
from eagle_tui.messages import EarlierAnswer, Token
from gguf_bridge.context import Context, Output


class Reader:
    """Wants the output at each of `positions`: where the next token would have been drawn."""

    def __init__(self, context: Context, plan: Plan, request: Request) -> None:
        self._context, self._tokens = context, plan.prompt + plan.given
        self._given: list[Token] = []
        self._earlier: list[list[Token]] = [[] for _ in range(request.measured_answers)]
        self.positions: dict[int, tuple[list[Token], int]] = {}
        if plan.given and (request.given or request.scoring.enabled):
            # Counted from the end, where no tokenizer adds anything of its own.
            text, ends = spelled(plan.given, context.model.vocabulary)
            lead = len(text) - len(request.opening)
            for position, end in enumerate(ends, len(plan.prompt) - 1):
                self.positions[position] = self._given, max(end - lead, 0)
        if request.measured_answers:
            self._find_earlier(plan, request)

    @property
    def given(self) -> tuple[Token, ...]:
        return tuple(self._given)

    @property
    def earlier(self) -> tuple[EarlierAnswer, ...]:
        """One that has left the window, or that the template rewrites, has no tokens."""
        return tuple(EarlierAnswer(tuple(tokens)) for tokens in self._earlier)

    def take(self, position: int, output: Output) -> None:
        if position in self.positions:
            tokens, end = self.positions[position]
            logits, vocabulary = self._context.logits(output.row), self._context.model.vocabulary
            tokens.append(measure_token(logits, self._tokens[position + 1], end, vocabulary))

    def _find_earlier(self, plan: Plan, request: Request) -> None:
        """From the end, past each question, since a short answer may stand in the next one too."""
        text, ends = spelled(plan.prompt, self._context.model.vocabulary)
        limit, in_view = len(text), request.messages[2 * plan.dropped :]
        answers, next_questions = in_view[-2::-2], in_view[::-2]
        for tokens, answer, asked in zip(
            self._earlier[::-1], answers, next_questions, strict=False
        ):
            said = answer.content.strip()
            limit = text.rfind(asked.content.strip(), 0, limit)
            start = text.rfind(said, 0, max(limit, 0))
            if start < 1 or not said:
                return
            limit, lead = start, answer.content.index(said)
            first, last = bisect_right(ends, start), bisect_left(ends, start + len(said))
            for index in range(max(first, 1), last + 1):
                self.positions[index - 1] = tokens, lead + min(ends[index] - start, len(said))
