"""A conversation as Markdown, which has the shown path, or as JSON, which has every branch."""

import json
import re
from collections.abc import Callable
from dataclasses import asdict
from datetime import datetime
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token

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
# Viewers differ on where a code span ends. Without text_join, an escape or entity is a token.
_PARSERS = [
    MarkdownIt("commonmark").enable(rules).disable("text_join")
    for rules in ([], ["table", "strikethrough"])
]
_PLAIN = {"paragraph_open", "paragraph_close", "inline", "text"}
# The headings of turns, the quote that a meter stands in, and what would change the characters.
_MISLEADING = {"h1", "h2", "blockquote", "s", "text_special"}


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
        parts += ["## You", _inert(turn.question, _is_plain)]
        for attachment in turn.attachments:
            parts += [f"Attached: {_escaped(attachment.name)}", fenced(printable(attachment.text))]
        if answer := turn.shown:
            confidence = answer.candidate.confidence
            marked = f"Marked {'right' if answer.mark.right else 'wrong'}." if answer.mark else ""
            meter = headline(confidence) + doubt_count(confidence)
            remarks = filter(
                None, [meter, confidence.reason, confidence.covers, doubts(confidence), marked]
            )
            parts += [
                f"## {_escaped(answer.model)}",
                _inert(answer.candidate.answer, _is_only_formatted),
            ]
            parts.append(f"> {_escaped(' · '.join(remarks))}")
            parts += [_escaped(describe_sources(answer.sources))] * bool(answer.sources)
    return printable("\n\n".join(parts))


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&~|#]", r"\\\g<0>", " ".join(text.split()))


def _inert(text: str, reads_right: Callable[[list[Token]], bool]) -> str:
    """As it is, unless a viewer would run, fetch or misread it, or it swallows what follows."""
    text = printable(text)
    for parser in _PARSERS:
        blocks = parser.parse(f"{text}\n\nend")
        tokens = [token for block in blocks for token in (block, *(block.children or ()))]
        if not (_is_inert(text, blocks, tokens) and reads_right(tokens)):
            return fenced(text)
    return text


def _is_inert(text: str, blocks: list[Token], tokens: list[Token]) -> bool:
    """The parser only vouches for code, so whatever it skips or rejects counts as live."""
    in_code = sum(len(_LIVE.findall(token.content)) for token in tokens if token.type in _CODE)
    return (
        in_code == len(_LIVE.findall(text))
        and blocks[-1].type == "paragraph_close"
        and all(block.level <= _MAX_DEPTH for block in blocks)
    )


def _is_plain(tokens: list[Token]) -> bool:
    """A question is shown as it was typed."""
    return all(token.type in _PLAIN for token in tokens)


def _is_only_formatted(tokens: list[Token]) -> bool:
    """An answer keeps its lists, tables, code, and stars around whole words."""
    expected: dict[int, int] = {}  # by depth: a viewer numbers a list by itself
    for before, token in pairwise([Token("", "", 0), *filter(_shows, tokens)]):
        if {token.tag, token.type} & _MISLEADING or _is_operator(before, token):
            return False
        if token.type == "list_item_open" and token.info:
            number = int(token.info)
            if before.type != "ordered_list_open" and number != expected[token.level]:
                return False
            expected[token.level] = number + 1
    return True


def _shows(token: Token) -> bool:
    return token.type != "text" or bool(token.content)


def _is_operator(before: Token, token: Token) -> bool:
    """As in `2*3*4` and `__init__`, which a viewer takes for emphasis."""
    if token.type in ("em_open", "strong_open"):
        touches = before.type == "text" and not re.search(r"[\s(\[\"']\Z", before.content)
        return touches or "_" in token.markup
    return before.type in ("em_close", "strong_close") and token.content[:1].isalnum()
