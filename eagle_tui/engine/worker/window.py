"""Fitting a conversation, its answer and the scoring turn into the model's window."""

from bisect import bisect_left
from dataclasses import dataclass

from eagle_tui.engine.protocol import Request
from eagle_tui.errors import TooLongError
from eagle_tui.messages import Message, from_user
from gguf_bridge.context import shared_length
from gguf_bridge.formats import ReplyFormat
from gguf_bridge.model import Weights
from gguf_bridge.template import ChatTemplate

_SHORTEST_ANSWER = 16
_OPENING_TAG_TOKENS = 2  # such as `<think>` and a line break


@dataclass(frozen=True)
class Plan:
    """What the model will see. `given` has the tokens of a given answer, or of a prefill.

    `prompt` begins with `history`, which lacks the opening of the reply. That begins with
    `opening`, which any prompt with the same system prompt has. The question's state is read at
    `understood_at`.
    """

    messages: list[Message]
    dropped: int
    opening: list[int]
    history: list[int]
    prompt: list[int]
    given: list[int]
    reply_format: ReplyFormat
    starts_thinking: bool
    max_tokens: int
    understood_at: int


def plan_window(
    model: Weights, template: ChatTemplate, request: Request, scoring_tokens: int
) -> Plan:
    """Drop the oldest pairs of messages until there is room to answer and to score."""
    settings, tokenize = request.settings, model.vocabulary.tokenize
    system, given = Message("system", (settings.system,)), request.opening
    pairs = list(zip(request.messages[::2], request.messages[1::2], strict=False))
    render = (
        template.prompt if settings.thinking and not given else template.prompt_without_thinking
    )
    needed = [request.question] if request.may_drop else request.messages
    what = (
        "conversation" if len(needed) > 1 else "question with its answer" if given else "question"
    )
    # A line break stands for each message's markers, which take a token at least.
    _refuse_if_huge(what, "\n".join([settings.system, *(m.content for m in needed), given]), model)

    def messages_after(dropped: int) -> list[Message]:
        # A question that was stopped before any answer is left out, so that the roles alternate.
        kept = (message for pair in pairs[dropped:] if pair[1].content for message in pair)
        return [system, *kept, request.question]

    def length_after(dropped: int) -> int:
        return len(tokenize(render(messages_after(dropped))))

    room = model.window - scoring_tokens
    budget = room - min(settings.max_tokens, model.window // 4)
    dropped = min(request.dropped, len(pairs))
    if request.may_drop and length_after(dropped) > budget:
        # Any drop means reading the rest again, so free half the space that the pairs had,
        # rather than one of them at every turn.
        target = (budget + length_after(len(pairs))) // 2
        dropped = bisect_left(
            range(len(pairs)), True, lo=dropped, key=lambda count: length_after(count) <= target
        )

    messages = messages_after(dropped)
    text = render(messages)
    prompt, whole = tokenize(text), tokenize(text + template.escape(given)) if given else []
    longest = room if request.given else room - min(settings.max_tokens, _SHORTEST_ANSWER)
    if len(whole or prompt) > longest:
        raise TooLongError(
            f"The {what} is too long: with the system prompt it takes {len(whole or prompt):,} "
            f"tokens, and the {model.window:,}-token window has room for {max(longest, 0):,}. "
            "Shorten it, or raise --window."
        )
    if given:  # its first token may take in the end of the prompt
        prompt = whole[: shared_length(prompt, whole[:-1])]

    def shared_with(others: list[Message]) -> list[int]:
        """Only a model that cannot rewind needs these places."""
        tokens = prompt if model.rewinds_anywhere else tokenize(template.history(others))
        return prompt[: shared_length(tokens, prompt[:-1])]

    # Thinking or not, the state is from the same place, so that one profile holds for both.
    understood = len(prompt)
    if render != template.prompt and (open_text := template.prompt(messages)) != text:
        left_open = tokenize(open_text)
        if (shared := shared_length(prompt, left_open)) >= len(left_open) - _OPENING_TAG_TOKENS:
            understood = shared

    return Plan(
        messages,
        dropped,
        shared_with([system, from_user("\ufffd")]),
        shared_with(messages),
        prompt,
        whole[len(prompt) :],
        template.reply_format,
        template.reply_format.is_open(text),
        min(settings.max_tokens, room - len(whole or prompt)),
        understood - 1,
    )


def _refuse_if_huge(what: str, text: str, model: Weights) -> None:
    """Judge by ever longer beginnings: tokenizing a huge text whole takes seconds."""
    length = 8 * model.window
    while length < len(text):
        if len(model.vocabulary.tokenize(text[:length])) > model.window:
            raise TooLongError(
                f"The {what} is too long: its first {length:,} of {len(text):,} characters already "
                f"overflow the {model.window:,}-token window. Shorten it, or raise --window."
            )
        length *= 2
