"""Text that an input method commits, as the kitty keyboard protocol reports it.

That is `ESC [ key ; modifiers ; code:code:… u`. Textual gives up on a sequence after 32 bytes,
takes the text for the key that committed it, Enter included, and drops spaces such as U+3000.
"""

import re
import sys
import time

from textual.constants import ESCAPE_DELAY

from eagle_tui.text import printable

_LONGEST_SEQUENCE = 100_000
_REPORT = re.compile(r"\x1b\[[\d:]*;[\d:]*;([\d:]+)u", re.ASCII)
_UNFINISHED = re.compile(r"\x1b(\[[\d:;]*)?\Z", re.ASCII)


class CommitFilter:
    """Turns such a report into a paste, however the input is chunked."""

    def __init__(self) -> None:
        self._held = ""
        self._already_passed = ""  # may begin a report; not held, or Esc and Alt+[ would wait
        self._passed_at = 0.0

    def filter(self, data: str) -> str:
        passed = self._already_passed
        if not self._held and time.monotonic() - self._passed_at > ESCAPE_DELAY:
            passed = ""  # Textual has taken it for a key by now
        text = _REPORT.sub(_rewritten, passed + self._held + data)
        end = match[0] if (match := _UNFINISHED.search(text)) else ""
        self._held = self._already_passed = ""
        if len(end) <= len("\x1b["):
            self._already_passed, self._passed_at = end, time.monotonic()
        elif len(end) <= _LONGEST_SEQUENCE:
            self._already_passed = passed if end == text else ""
            self._held = end.removeprefix(self._already_passed)
        return text.removesuffix(self._held).removeprefix(passed)


def _rewritten(report: re.Match[str]) -> str:
    codes = (int(code[:9]) for code in report[1].split(":") if code)
    text = "".join(chr(code) if code <= sys.maxunicode else "\ufffd" for code in codes)
    if len(text) == 1 and text.isascii():
        return report[0]
    if len(text) == 1 and text.isprintable():
        return f"\x1b[0;;{ord(text)}u"
    return f"\x1b[200~{printable(text)}\x1b[201~"
