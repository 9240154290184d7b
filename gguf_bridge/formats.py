"""How model families mark their turns, and the thinking in a reply."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReplyFormat:
    """A reply is `opening` thinking `closing`, if it thinks; then `lead` answer `tail`."""

    opening: str
    closing: str
    lead: str = ""
    tail: str = ""

    @property
    def way_out(self) -> str:
        """What leads from the middle of a thought to the answer."""
        return self.closing + self.lead if self.lead else f"\n{self.closing}\n\n"

    def is_open(self, prompt: str) -> bool:
        """Whether the reply to `prompt` starts inside its thinking."""
        return prompt.rstrip().endswith(self.opening)


THINK_TAGS = ReplyFormat("<think>", "</think>")
_REPLY_FORMATS = (
    ReplyFormat("<|channel>thought", "<channel|>"),  # Gemma 4
    ReplyFormat(  # gpt-oss
        "<|channel|>analysis<|message|>",
        "<|end|><|start|>assistant",
        "<|channel|>final<|message|>",
        "<|end|>",
    ),
    ReplyFormat("[THINK]", "[/THINK]"),  # Mistral
    ReplyFormat("<seed:think>", "</seed:think>"),
    ReplyFormat("<mm:think>", "</mm:think>"),
    ReplyFormat("<|START_THINKING|>", "<|END_THINKING|>", "<|START_RESPONSE|>", "<|END_RESPONSE|>"),
    ReplyFormat(  # Apriel
        "Here are my reasoning steps:", "[BEGIN FINAL RESPONSE]", tail="[END FINAL RESPONSE]"
    ),
)


def reply_format(template: str) -> ReplyFormat:
    return next((each for each in _REPLY_FORMATS if each.opening in template), THINK_TAGS)


@dataclass(frozen=True)
class TurnFormat:
    """For a file without a template. A vocabulary that holds the `markers` has this format."""

    name: str
    markers: tuple[str, ...]
    user: str
    assistant: str
    end: str

    @property
    def template(self) -> str:
        user, assistant, end = map(repr, (self.user, self.assistant, self.end))
        return (
            "{% for m in messages if m.role != 'system' %}"
            f"{{{{ ({user} if m.role == 'user' else {assistant}) + m.content + {end} }}}}"
            f"{{% endfor %}}{{{{ {assistant} if add_generation_prompt else '' }}}}"
        )


def _with_roles(name: str, start: str, after: str, end: str, assistant: str) -> TurnFormat:
    user, reply = (f"{start}{role}{after}" for role in ("user", assistant))
    return TurnFormat(name, (start, end.strip()), user, reply, end)


TURN_FORMATS = (
    TurnFormat(
        "Phi-4",
        ("<|im_start|>", "<|im_sep|>"),
        "<|im_start|>user<|im_sep|>",
        "<|im_start|>assistant<|im_sep|>",
        "<|im_end|>",
    ),
    _with_roles("ChatML", "<|im_start|>", "\n", "<|im_end|>\n", "assistant"),
    _with_roles("Gemma", "<start_of_turn>", "\n", "<end_of_turn>\n", "model"),
    _with_roles("Gemma 4", "<|turn>", "\n", "<turn|>\n", "model"),
    _with_roles(
        "Llama 3", "<|start_header_id|>", "<|end_header_id|>\n\n", "<|eot_id|>", "assistant"
    ),
    _with_roles(
        "Granite", "<|start_of_role|>", "<|end_of_role|>", "<|end_of_text|>\n", "assistant"
    ),
    TurnFormat("Phi-3", ("<|user|>", "<|end|>"), "<|user|>\n", "<|assistant|>\n", "<|end|>\n"),
)
