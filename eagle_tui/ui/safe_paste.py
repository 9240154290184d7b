"""Keeps an escape character inside pasted text from being read as key presses.

Textual's input parser takes one for the start of a key sequence even in a bracketed paste, and
replays what follows as keys, Enter included. It has no hook, so its `feed` is wrapped, for
this and for an input method's text.
"""

from collections.abc import Iterable
from functools import cache
from weakref import WeakKeyDictionary

from textual._xterm_parser import XTermParser
from textual.message import Message

from eagle_tui.ui.committed_text import CommitFilter

_START, _END = "\x1b[200~", "\x1b[201~"


class PasteFilter:
    """Replaces each escape inside a paste with its picture, however the input is chunked."""

    def __init__(self) -> None:
        self._pasting = False
        self._already_passed = ""  # may begin a start marker; not held, or Esc would wait
        self._held = ""  # may begin an end marker

    def filter(self, data: str) -> str:
        output = []
        while data:
            if self._pasting:
                text, end, data = (self._held + data).partition(_END)
                self._held = "" if end else _unfinished(text, _END)
                output += [text.removesuffix(self._held).replace("\x1b", "␛"), end]
                self._pasting = not end
            else:
                text, start, data = (self._already_passed + data).partition(_START)
                output.append((text + start).removeprefix(self._already_passed))
                self._already_passed = "" if start else _unfinished(text, _START)
                self._pasting = bool(start)
        return "".join(output)


def _unfinished(text: str, marker: str) -> str:
    return next((marker[:n] for n in range(1, len(marker)) if text.endswith(marker[:n])), "")


@cache
def install() -> None:
    feed = XTermParser.feed
    filters: WeakKeyDictionary[XTermParser, tuple[PasteFilter, CommitFilter]]
    filters = WeakKeyDictionary()

    def filtered_feed(self: XTermParser, data: str) -> Iterable[Message]:
        pastes, commits = filters.setdefault(self, (PasteFilter(), CommitFilter()))
        text = commits.filter(pastes.filter(data))
        # To the parser, an empty string is the end of all input.
        return feed(self, text) if text or not data else ()

    XTermParser.feed = filtered_feed  # type: ignore[method-assign]
