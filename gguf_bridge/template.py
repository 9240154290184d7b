"""A conversation as the tokens that the model's own chat template gives it."""

import re
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from jinja2 import TemplateError, UndefinedError

from gguf_bridge.errors import BridgeError
from gguf_bridge.formats import THINK_TAGS, TURN_FORMATS, reply_format
from gguf_bridge.sandbox import SandboxedTemplate
from gguf_bridge.vocabulary import MARKER_BREAK, Vocabulary

_WAY_OUT = "Pass a Jinja chat template with --chat-template FILE, or choose an instruct model."
_QUESTION, _ANSWER, _FOLLOW_UP = "QUESTION-PROBE", "ANSWER-PROBE", "FOLLOW-UP-PROBE"


class ChatMessage(Protocol):
    @property
    def role(self) -> str: ...
    @property
    def content(self) -> str: ...


class _Probe(NamedTuple):
    role: str
    content: str


_SYSTEM_PROBE = _Probe("system", "SYSTEM-PROBE")


class ChatTemplate:
    """Renders messages: perhaps a system prompt, then the user's and the assistant's in turn."""

    def __init__(self, source: str, vocabulary: Vocabulary, origin: str) -> None:
        self._origin = origin
        self._markers = _markers(source, vocabulary)
        self._marker_lengths = {len(marker) for marker in self._markers}
        self._marker_start = re.compile(
            "|".join(re.escape(first) for first in {marker[0] for marker in self._markers})
        )
        self._special_tokens = {"bos_token": vocabulary.bos_text, "eos_token": vocabulary.eos_text}
        self.reply_format = reply_format(source)
        try:
            self._template = SandboxedTemplate(source)
        except TemplateError as error:
            raise self._unusable(error) from error
        self._takes_system = self._shows_system_message()
        asked = [_SYSTEM_PROBE, _Probe("user", _QUESTION)]
        chat = self.prompt([*asked, _Probe("assistant", _ANSWER), _Probe("user", _FOLLOW_UP)])
        if _FOLLOW_UP not in chat:
            raise self._unusable("it leaves out the user's message")
        if _QUESTION not in chat or _ANSWER not in chat:
            raise self._unusable("it leaves out earlier turns")
        before_answer = chat.partition(_QUESTION)[2].partition(_ANSWER)[0]
        before_reply = self._closed_prompt(asked).partition(_QUESTION)[2]
        self._reply_is_answer = self._bare(before_answer) == self._bare(before_reply)
        self.can_think = self.prompt(asked) != self.prompt_without_thinking(asked)

    def escape(self, text: str) -> str:
        """Break up the spelling of every marker, so that it is tokenized as ordinary text."""

        def broken(match: re.Match[str]) -> str:
            start = match.start()
            is_marker = any(text[start : start + n] in self._markers for n in self._marker_lengths)
            return match[0] + MARKER_BREAK if is_marker else match[0]

        return self._marker_start.sub(broken, text)

    def history(self, turns: Sequence[ChatMessage]) -> str:
        """The turns alone, without the opening of a reply."""
        return self._render(self._messages(turns), reply=False)

    def prompt(self, turns: Sequence[ChatMessage]) -> str:
        """The turns and the opening of the model's reply."""
        return self._render(self._messages(turns), reply=True)

    def prompt_without_thinking(self, turns: Sequence[ChatMessage]) -> str:
        """Like `prompt`, with any reasoning block closed so that the reply can be prefilled."""
        if self._reply_is_answer:
            return self._closed_prompt(turns)
        # The model would first name a channel, or the like: open it as a finished answer is.
        return self.history([*turns, _Probe("assistant", _ANSWER)]).rpartition(_ANSWER)[0]

    def _bare(self, text: str) -> str:
        tags = self.reply_format
        return "".join(text.replace(tags.opening, "").replace(tags.closing, "").split())

    def _closed_prompt(self, turns: Sequence[ChatMessage]) -> str:
        messages = self._messages(turns)
        history = self._render(messages, reply=False, enable_thinking=False)
        prompt = self._render(messages, reply=True, enable_thinking=False)
        if prompt.startswith(history):
            # In some templates the flag also rewrites the system header, which would void the
            # cache. Take only the reply's opening from it.
            prompt = self._render(messages, reply=False) + prompt[len(history) :]
        tags = self.reply_format
        return f"{prompt}\n{tags.closing}\n\n" if tags.is_open(prompt) else prompt

    def _messages(self, turns: Sequence[ChatMessage]) -> list[dict[str, str]]:
        messages = [{"role": each.role, "content": self.escape(each.content)} for each in turns]
        if messages[0]["role"] == "system" and not (messages[0]["content"] and self._takes_system):
            system = messages.pop(0)["content"]
            messages[0]["content"] = "\n\n".join(filter(None, [system, messages[0]["content"]]))
        return messages

    def _shows_system_message(self) -> bool:
        probe = [_SYSTEM_PROBE._asdict(), _Probe("user", _QUESTION)._asdict()]
        try:
            return _SYSTEM_PROBE.content in self._render(probe, reply=True)
        except BridgeError:
            return False

    def _render(self, messages: list[dict[str, str]], *, reply: bool, **flags: bool) -> str:
        try:
            return self._template.render(
                messages, add_generation_prompt=reply, **self._special_tokens, **flags
            )
        except UndefinedError as error:
            needs = f"it needs more than messages, such as a list of tools ({error})"
            raise self._unusable(needs) from error
        except TemplateError as error:
            raise self._unusable(error) from error

    def _unusable(self, cause: object) -> BridgeError:
        said = str(cause)[:300].rstrip(".")
        return BridgeError(f"The chat template of {self._origin} is unusable: {said}. {_WAY_OUT}")


def guess_template(vocabulary: Vocabulary, origin: str) -> tuple[str, str]:
    """The name and source of the chat format whose markers the vocabulary holds."""
    spellings = set[str]().union(*vocabulary.special_spellings)
    for known in TURN_FORMATS:
        if set(known.markers) <= spellings:
            return known.name, known.template
    raise BridgeError(f"{origin} has no chat template. {_WAY_OUT}")


def _markers(source: str, vocabulary: Vocabulary) -> set[str]:
    control, user_defined = vocabulary.special_spellings
    # llama.cpp always matches user-defined tokens. Many are ordinary text, such as runs of
    # spaces or HTML tags; those that steer a chat are bracketed and known to its template.
    steering = {
        spelling
        for spelling in user_defined
        if spelling.startswith("<|") or (spelling.startswith(("<", "[")) and spelling in source)
    }
    markers = control | steering | {THINK_TAGS.opening, THINK_TAGS.closing}
    return {marker for marker in markers if len(marker.strip()) > 1}
