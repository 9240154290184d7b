"""Fitting a conversation, its answer and the scoring turn into the model's window."""

from bisect import bisect_left
from dataclasses import dataclass

from eagle_tui.engine.messages import AnswerRequest
from eagle_tui.errors import TooLongError
from gguf_bridge.context import shared_length
from gguf_bridge.formats import ReplyFormat
from gguf_bridge.model import Weights
from gguf_bridge.template import ChatTemplate

_SHORTEST_ANSWER = 16


@dataclass(frozen=True)
class Plan:
    """What the model will see. `history` is `prompt` without the opening of the reply."""

    turns: list[str]
    dropped: int
    history: list[int]
    prompt: list[int]
    reply_format: ReplyFormat
    starts_thinking: bool
    max_tokens: int


def plan_window(
    model: Weights, template: ChatTemplate, request: AnswerRequest, scoring_tokens: int
) -> Plan:
    """Drop the oldest exchanges until there is room to answer and to score."""
    system, max_tokens = request.settings.system, request.settings.max_tokens
    tokenize = model.vocabulary.tokenize
    render = template.prompt if request.settings.thinking else template.prompt_without_thinking
    needed = () if request.may_drop else request.history
    what = "conversation" if needed else "question"
    earlier = "".join(exchange.question + exchange.answer for exchange in needed)
    refuse_if_huge(what, system + earlier + request.question, model)

    def turns_after(dropped: int) -> list[str]:
        # An exchange stopped before any answer is left out, so that the roles alternate.
        kept = [exchange for exchange in request.history[dropped:] if exchange.answer]
        return [text for e in kept for text in (e.question, e.answer)] + [request.question]

    def length_after(dropped: int) -> int:
        return len(tokenize(render(system, turns_after(dropped))))

    room = model.window - scoring_tokens
    budget = room - min(max_tokens, model.window // 4)
    dropped = min(request.dropped, len(request.history))
    if request.may_drop and length_after(dropped) > budget:
        # Any drop means reading the rest again, so free half the space that the exchanges had,
        # rather than one of them at every turn.
        everything = len(request.history)
        target = (budget + length_after(everything)) // 2
        dropped = bisect_left(
            range(everything), True, lo=dropped, key=lambda count: length_after(count) <= target
        )

    turns = turns_after(dropped)
    text = render(system, turns)
    prompt = tokenize(text)
    longest = room - min(max_tokens, _SHORTEST_ANSWER)
    if len(prompt) > longest:
        raise too_long(what, len(prompt), longest, model.window)
    history = prompt[: shared_length(tokenize(template.history(system, turns)), prompt[:-1])]
    tags = template.reply_format
    longest_answer = min(max_tokens, room - len(prompt))
    return Plan(turns, dropped, history, prompt, tags, tags.is_open(text), longest_answer)


def refuse_if_huge(what: str, text: str, model: Weights) -> None:
    """Judge by ever longer beginnings: tokenizing a huge text whole takes seconds."""
    length = 8 * model.window
    while length < len(text):
        if len(model.vocabulary.tokenize(text[:length])) > model.window:
            raise TooLongError(
                f"The {what} is too long: its first {length:,} of {len(text):,} characters already "
                f"overflow the {model.window:,}-token window. Shorten it, or raise --window."
            )
        length *= 2


def too_long(what: str, tokens: int, allowed: int, window: int) -> TooLongError:
    return TooLongError(
        f"The {what} is too long: with the system prompt it takes {tokens:,} tokens, and the "
        f"{window:,}-token window has room for {max(allowed, 0):,}. Shorten it, or raise --window."
    )
