"""Text as it is shown to people."""

import re

# Not after an initial or a short title, nor before a small letter or an operator.
SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[A-Z][a-z]\.)(?<! \.)\s++(?![-a-z=+*/<>])"
    r"|(?<=[。\uff01\uff1f])|\n"
)
# Control characters become their visible pictures, so that none reaches the terminal. So do the
# direction overrides, which can make code read differently from how it runs.
_VISIBLE: dict[int, str] = {
    **{code: chr(0x2400 + code) for code in range(0x20) if chr(code) not in "\n\t"},
    **dict.fromkeys([*range(0x7F, 0xA0), 0x202D, 0x202E, *range(0xD800, 0xE000)], "\ufffd"),
    ord("\r"): "",
}


def printable(text: str) -> str:
    """`text` with nothing left that a terminal would obey."""
    return text.translate(_VISIBLE)


def format_size(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 999.5e6 else f"{size / 1e6:.0f} MB"
