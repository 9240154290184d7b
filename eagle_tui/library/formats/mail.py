"""Mail, through the standard library. A message's heading says who wrote it, and when."""

import email
import email.policy
import email.utils
import re
from collections.abc import Iterator
from contextlib import suppress
from email.message import MIMEPart
from textwrap import shorten
from typing import cast

from eagle_tui.library import limits
from eagle_tui.library.formats import MAILBOX_LINE, html, markdown
from eagle_tui.library.passages import QUOTED, Document, sections_of
from eagle_tui.system.files import NotTextError, decode

_FROM, _SUBJECT = "From|Von|De", "Subject|Betreff|Objet|Asunto"
_SENT, _DATE = "Sent|Gesendet|Envoyé(?: le)?|Enviado(?: el)?", "Date|Datum|Fecha"
_ORIGINAL = "Original Message|Ursprüngliche Nachricht|Message d'origine|Mensaje original"


def _field(names: str, within_lines: int = 8) -> str:
    return rf"(?=(?:.*+\n\s*+){{0,{within_lines}}}?\*?(?:{names})\s?:)"


# All that follows one of these is quoted.
_OPENINGS = (
    rf"-{{2,}}+ ?(?i:{_ORIGINAL}) ?--",
    # The header of an earlier message, as Outlook has it. A ticket also has "From" and "Date".
    rf"(?:-{{3,}}+ ?\w[\w ]* ?-{{3,}} *\n\s*+)?{_field(f'{_FROM}|{_SUBJECT}', 0)}"
    rf"{_field(_FROM)}(?:{_field(_SENT)}|{_field(_DATE)}{_field(_SUBJECT)})",
    # "On 3 May 2026 at 9:30, al@example.org wrote:" in any language, if no ">" follows.
    r"(?=.{0,40}\b20\d\d\b)(?=.{0,60}\d[:.]\d\d\b)(?=.{0,120}\n?.{0,60}@)"
    r"(?>.{0,200}: *\n|.{0,200}\n.{0,100}: *\n)\s*+(?!>)",
)
# Or lines that begin with ">", after any line that introduces them.
_QUOTE = re.compile(
    rf"^(?:.*: *\n\s*+)?(?:>.*+\n(?: *+\n(?=>))*+)++|^ *+(?:{'|'.join(_OPENINGS)})(?s:.*)",
    re.MULTILINE,
)
_QUOTE_MARKS = re.compile(r"^>[> ]*+", re.MULTILINE)
_LINE_END = re.compile(rb"(?:(?<=\S)[ \t]++)?(?:\r\n?|\n)")  # with the padding before it
_LONGEST_QUOTE_IN_PLACE = 200
_MOST_NAMED = 10
# Programs name these for whatever they send.
_UNTRUSTED_CHARSETS = (None, "us-ascii", "iso-8859-1")


def read(data: bytes, suffix: str) -> Document:
    if data.startswith((b"\xff\xfe", b"\xfe\xff", b"\xef\xbb\xbf")):  # an editor has saved it
        data = decode(data, "mail").encode()
    data = _LINE_END.sub(b"\n", data)
    messages = [data]
    if suffix == ".mbox":
        messages = [each.replace(b"\n>From ", b"\nFrom ") for each in MAILBOX_LINE.split(data)]
    unread = list[str]()
    text = "\n".join(_message(each.lstrip(), unread) for each in messages if each.strip())
    names = ", ".join(unread[:_MOST_NAMED]) + " and more" * (len(unread) > _MOST_NAMED)
    left_out = f"Eagle does not read what is attached to it ({names}). Save that as files"
    return Document(sections_of(markdown.finished(text)), left_out if unread else "")


def _message(data: bytes, unread: list[str]) -> str:
    message = email.message_from_bytes(data, policy=email.policy.default)
    sender, to, copy, subject, date = (
        _header(message, each) for each in ("From", "To", "Cc", "Subject", "Date")
    )
    with suppress(ValueError):
        sent = email.utils.parsedate_to_datetime(date)
        date = f"{sent.day} {sent:%B %Y}"
    origin = ", ".join(filter(None, (sender and f"from {sender[:75]}", date[:31])))
    title = shorten(subject or "No subject", 80, placeholder="…")
    heading = markdown.heading(1, f"{title} ({origin})" if origin else title)
    fields = {"Subject": subject * (title != subject), "To": to, "Cc": copy}
    lines = [heading, *(f"{name}: {value}" for name, value in fields.items() if value), ""]
    body = markdown.literal("\n\n".join(_texts(message, unread, 0)).strip()) + "\n"

    def set_apart(match: re.Match[str]) -> str:
        quote = markdown.literal(_QUOTE_MARKS.sub("", match[0]))
        is_last = match.end() == len(body)
        if len(quote) <= _LONGEST_QUOTE_IN_PLACE and not is_last:  # the reply needs it
            return f"[{QUOTED}: {markdown.one_line(quote)}]\n"
        return f"\n## {QUOTED}\n{quote}" + f"\n{heading}\n" * (not is_last)

    return "\n".join([*lines, _QUOTE.sub(set_apart, body)])


def _header(message: MIMEPart, name: str) -> str:
    try:
        return markdown.one_line(str(message.get(name, "")))
    except (IndexError, AttributeError, ValueError):  # one bad address must not cost a mailbox
        return markdown.one_line(next(v for k, v in message.raw_items() if k.title() == name))


def _texts(part: MIMEPart, unread: list[str], depth: int) -> Iterator[str]:
    limits.require_within(depth, limits.NESTING, "levels of nesting")
    kind, parts = part.get_content_type(), list(part.iter_parts())
    if kind == "multipart/alternative":  # the last that a mail program can show is the one seen
        parts = [each for each in parts if each.get_body(("html", "plain")) is not None][-1:]
    elif kind == "multipart/related":  # the others are its pictures and styles
        parts = parts[:1]
    is_encoded = _header(part, "Content-Transfer-Encoding").lower() in (
        "base64",
        "quoted-printable",
    )
    if kind.startswith("message/") and is_encoded:  # which the parser does not undo
        unread.append(part.get_filename() or kind)
    elif kind == "message/rfc822":
        for inner in cast(list[MIMEPart], part.get_payload()):
            fields = (f"{name}: {_header(inner, name)}" for name in ("From", "Date", "Subject"))
            text = "\n".join([*fields, *_texts(inner, unread, depth + 1)])
            yield "> " + text.strip().replace("\n", "\n> ")
    elif part.is_multipart():
        for each in parts:
            yield from _texts(each, unread, depth + 1)
    elif kind.startswith(("text/plain", "text/html", "multipart/")) and not part.is_attachment():
        try:
            text = _decoded(part)
            yield html.to_markdown(text) if kind == "text/html" else text
        except NotTextError:
            unread.append(part.get_filename() or kind)
    elif part.is_attachment() or not (kind.startswith("image/") or kind.endswith("signature")):
        unread.append(part.get_filename() or kind)


def _decoded(part: MIMEPart) -> str:
    data, charset = cast(bytes, part.get_payload(decode=True)), part.get_content_charset()
    if charset not in _UNTRUSTED_CHARSETS:
        with suppress(LookupError, UnicodeError):
            return data.decode(charset).replace("\r\n", "\n")
    return decode(data, "part")
