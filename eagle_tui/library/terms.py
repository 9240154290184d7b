"""Text as the words that are searched, spelt alike for a question and for a passage.

SQLite parts plain words by itself. A stored passage also holds `further_terms`, so a change here
needs a new `indexing.VERSION`.
"""

import re
import unicodedata
from collections.abc import Iterator

from eagle_tui.claims.words import FILLER

_MOST_WORDS, _MOST_CHARACTERS = 40, 4000
_UNSEARCHED = FILLER | {"am", "me", "much", "my"}
# Thai, Lao, Burmese and Khmer; then Chinese, Japanese, and Korean, which joins particles to words.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
    "\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
)
_LETTER = rf"[^\s.,:/+#\-{_UNSPACED}]"
_WORD = re.compile(
    rf"(?P<unspaced>[{_UNSPACED}]+)"
    r"|v?(?P<number>\d+(?:[.,]\d+)+|\d+(?:[:/-]\d+)+)"
    rf"|(?:[a-z]+\+\+|[a-z]{{1,2}}[+#](?!{_LETTER}))|{_LETTER}+"
)
_THOUSANDS = re.compile(r",(?=\d{3}(?!\d))")
_NOT_PLAIN = re.compile(r"[^\x00-\x7f]|[+#]|\d[.,]\d")
_WITHOUT_STROKE = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "\u0131": "i", "ـ": ""}
_AS_TWO = {"æ": "ae", "œ": "oe", "þ": "th"}
_AS_TYPED = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})


class _Folding(dict[int, str]):
    """A table for `str.translate`, which fills itself."""

    def __missing__(self, code: int) -> str:
        letter, category = chr(code), unicodedata.category(chr(code))
        if category == "Cf" or (category == "Mn" and not 0x900 <= code < 0xFE00):
            folded = ""  # a soft hyphen, or an accent; but the marks of Asia's scripts are letters
        elif category == "Nd":
            folded = str(int(letter))
        elif category[0] not in "LMN":
            folded = letter if letter in ".,:/+#-" else " "
        else:
            base = letter if 0x900 <= code < 0x1E00 or code > 0x1FFF else _without_accents(letter)
            folded = (_WITHOUT_STROKE | _AS_TWO).get(base, base)
        return self.setdefault(code, folded)


_FOLDING = _Folding()


def search_words(text: str) -> list[str]:
    """One that has a space in it is a phrase."""
    words = dict.fromkeys(_words(_lowered(text[:_MOST_CHARACTERS]), in_pieces=True))
    return ([word for word in words if word not in _UNSEARCHED] or list(words))[:_MOST_WORDS]


def further_terms(text: str) -> str:
    """The spellings that `search_words` may ask for, and that SQLite would not find in `text`."""
    if not _NOT_PLAIN.search(text):
        return ""
    odd = _lowered(" ".join(filter(_NOT_PLAIN.search, text.split()))).split()
    odd += [typed for each in odd if (typed := each.translate(_AS_TYPED)) != each]
    return " ".join(_words(" ".join(odd), in_pieces=False))


def _words(text: str, *, in_pieces: bool) -> Iterator[str]:
    for match in _WORD.finditer(text.translate(_FOLDING)):
        if run := match["unspaced"]:  # its words are unknown, so any neighbours may be one
            size = (2 if run > "\u3000" else 3) if in_pieces else len(run)
            yield from (" ".join(run[n : n + size]) for n in range(max(len(run) - size, 0) + 1))
        elif number := match["number"]:
            parts = re.split(r"\D", number := _THOUSANDS.sub("", number))
            yield " ".join(parts)
            if "." in number:  # "#" is a letter to the index, so 2.4.1 is no part of 1.2.4.1
                yield "#".join(parts)
            elif len(parts) == 2 and "-" in number:  # a range, which has other spellings
                yield from parts
        else:
            yield match[0]


def _lowered(text: str) -> str:
    return unicodedata.normalize("NFKC", text.replace("™", " ")).casefold()


def _without_accents(letter: str) -> str:
    return unicodedata.normalize("NFD", letter)[0]
