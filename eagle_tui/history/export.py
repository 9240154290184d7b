"""A conversation as Markdown, which has the shown path, or as JSON, which has every branch."""

import json
import re
from dataclasses import asdict
from datetime import datetime

from markdown_it import MarkdownIt

from eagle_tui.confidence.wording import doubt_count, doubts, headline
from eagle_tui.history.rows import details_of
from eagle_tui.history.tree import Conversation
from eagle_tui.library.wording import describe_sources
from eagle_tui.messages import fenced
from eagle_tui.text import printable

_FORMAT_VERSION = 1
# What every tag, autolink, link, image and link definition must hold, whatever it is nested in.
_LIVE = re.compile(r"<(?=[a-z/!?]|[^\s<>@]*@)|\][(:]|://|www\.", re.IGNORECASE)
_CODE = {"fence", "code_block", "code_inline"}
_MAX_DEPTH = 16  # the parser skips what lies deeper than 20
# Viewers with and without tables differ on where a code span ends.
_PARSERS = (MarkdownIt("commonmark"), MarkdownIt("commonmark").enable("table"))


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds).astimezone().isoformat(timespec="seconds")


def as_json(conversation: Conversation) -> str:
    path = conversation.path()
    shown = {*path, *(turn.shown for turn in path)}
    messages: list[dict[str, object]] = []
    for turn in conversation.all_turns():
        messages.append(
            {
                "id": str(turn.id),
                "parent": str(turn.parent.id) if turn.parent else None,
                "role": "user",
                "text": turn.question,
                "shown": turn in shown,
                "attachments": [asdict(attachment) for attachment in turn.attachments],
            }
        )
        messages += [
            {
                "id": str(answer.id),
                "parent": str(turn.id),
                "role": "assistant",
                "text": answer.candidate.answer,
                "shown": answer in shown,
                "mark": asdict(answer.mark) if answer.mark else None,
                **asdict(details_of(answer)),
            }
            for answer in turn.answers
        ]
    head = {"version": _FORMAT_VERSION, "id": conversation.id, "title": conversation.title}
    return json.dumps(head | {"updated": timestamp(conversation.updated), "messages": messages})


def as_markdown(conversation: Conversation) -> str:
    parts = [f"# {_escaped(conversation.title)}"]
    for turn in conversation.path():
        parts += ["## You", _inert(turn.question)]
        for attachment in turn.attachments:
            parts += [f"Attached: {_escaped(attachment.name)}", fenced(printable(attachment.text))]
        if answer := turn.shown:
            confidence = answer.candidate.confidence
            marked = f"Marked {'right' if answer.mark.right else 'wrong'}." if answer.mark else ""
            meter = headline(confidence) + doubt_count(confidence)
            remarks = filter(
                None, [meter, confidence.reason, confidence.covers, doubts(confidence), marked]
            )
            parts += [f"## {_escaped(answer.model)}", _inert(answer.candidate.answer)]
            parts.append(f"> {_escaped(' · '.join(remarks))}")
            parts += [_escaped(describe_sources(answer.sources))] * bool(answer.sources)
    return printable("\n\n".join(parts))


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&~|#]", r"\\\g<0>", " ".join(text.split()))


def _inert(text: str) -> str:
    """As it is, unless a viewer would run or fetch part of it, or it would swallow what follows."""
    text = printable(text)
    return text if all(_is_inert(text, parser) for parser in _PARSERS) else fenced(text)


def _is_inert(text: str, parser: MarkdownIt) -> bool:
    """The parser only vouches for code, so whatever it skips or rejects counts as live."""
    blocks = parser.parse(f"{text}\n\nend")
    tokens = (token for block in blocks for token in (block, *(block.children or ())))
    in_code = sum(len(_LIVE.findall(token.content)) for token in tokens if token.type in _CODE)
    return (
        in_code == len(_LIVE.findall(text))
        and blocks[-1].type == "paragraph_close"
        and all(block.level <= _MAX_DEPTH for block in blocks)
    )
