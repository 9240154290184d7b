"""Finding the facts in a text: names, dates, numbers and other short values, by their shape."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from eagle_tui.claims.numbers import MONTH
from eagle_tui.claims.words import FILLER, words_in

Shape = Literal["name", "year", "day", "number", "amount", "value"]

_CODE = re.compile(
    r"^[ \t]*(`{3,}|~{3,}).*?(?:^[ \t]*\1|\Z)"
    r"|^#! ?/.*?(?=^```|\Z)"
    r"|^(?:    |\t)(?![ \t]*(?:[-*+•]|\d+[.)]) )[^\n]*"
    r"|`[^`\n]*`|\b(?:https?://|www\.)\S+",
    re.MULTILINE | re.DOTALL,
)
# Headings, a letter's subject and gaps, the numbers of lists and steps, and a label with a colon.
_LAYOUT = re.compile(
    r"^[ \t]*#{1,6} .*|^\**Subject:.*|\[[A-Z][^\]\d\n]{2,40}\](?!\()"
    r"|^[ \t]*(?:(?:[-*+•]|\d{1,3}[.)]) +)?(?:(?:[\w*'/()-]+ ){0,3}[\w*'/()-]+:(?=[\s*]|$))?"
    r"|\b(?:[Ss]tep|Day|Part|Option|Method) \d+",
    re.MULTILINE,
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_NUMBER = r"[$€£]?\d+(?:[,./:]\d+)*(?: \d/\d\b)?"
_CAPITALISED = (
    r"(?:[A-Z]\.){1,4}(?! (?:The|It|He|She|They|This|In|A) )"
    r"|(?:St|Mt|Dr|Mr|Mrs|Jr)\.|[^\W\d_a-zß-ÿ]\w*(?:['\u2019&-]\w+)*"
)
_JOINER = r"(?:of the|of|de la|de|del|der|van der|van|von|da|di|du|la|le|al|bin|ibn|y|af|&)"
_SPAN = re.compile(
    rf"(?<![\w.])(?:(?P<day>{_DAY} (?:of )?{MONTH}|{MONTH} {_DAY}|(?<=\d{{4}}-)\d\d-\d\d)\b"
    r"|(?P<year>(?:1\d|20)\d\ds?(?![\w%]|[,.]\d)|\d{1,4} (?:BCE?|AD|CE)\b)"
    rf"|(?P<number>{_NUMBER}(?:(?:-|\u2013| to ){_NUMBER})?"
    r"(?:st|nd|rd|th|%| ?°[CF]?| (?:[mb]|tr)illion)?)"
    rf"|(?P<name>(?:{_CAPITALISED})(?: (?:{_JOINER} )?(?:{_CAPITALISED}))*))"
)
_OPENS_SENTENCE = re.compile(r"(?:\A|[.!?:][\s*]|[\n\0])[\s*\"\u201c(]*\Z")
_ACTS_AS_SUBJECT = re.compile(r" (?:is|was|has|had|wrote|\w{3,}ed)\b")
_ENDS_PHRASE = re.compile(r"[*\"\u201d]*(?:[.;!]?[ \t]*(?:\n|\Z)|[.;] | \(| - )")
# A value in small letters: after a label, or as in "its currency is the baht" and ", phase solid".
_VALUE = re.compile(
    r"(?:(?<=[\w\0]:)[ *]+"
    r"|(?:\b[Ii]ts|'s) (?P<attribute>(?:\w+ ){1,4}?)(?:is|was) (?:(?:the|an?) )?(?:[A-Z]\w+ )?"
    r"|, (?:and )?(?P<listed>[a-z]+) (?=[a-z]+[.,;]))"
    r"(?P<value>[a-z]+(?: [a-z]+)?)(?=[.,;]?(?:\n|\Z)|[.,;] | \(| and | at )"
)
# An estimate or a quantity in instructions, for which several values would do.
_AMOUNT = re.compile(
    r"[$€£]?[\d,.]+(?:-|\u2013| to |(?: \d)?/)[$€£]?\d"
    r"|(?<=around )|(?<=about )|(?<=over )|(?<=approximately )|(?<=roughly )|(?<=nearly )"
    r"|[\d.]+ ?(?:cup|t(?:able|ea)spoon|tb?sp|oz|ounce|ml|g\b|gram|pinch|clove|egg|large|part)"
    r"|(?<=\0)\d\d? [a-z]"  # it opens an item of a list, as in "- 1 lemon"
    r"|(?:(?<=for )|(?<=to )|(?<=at )|(?<=another )|(?<=\())[\d.]+ ?(?:°|degree|second|minute|hour)"
)
_OPENER_TEXT = """
according add additionally although another avoid begin certainly choose consider despite due
enjoy even experience explore finally first following head hello however later let like located
meanwhile next note now okay originally overall please second see sorry start sure take thanks
third today try unfortunately unknown use visit walk yet
"""
_OPENERS = FILLER | frozenset(_OPENER_TEXT.split())
_LOOK_BACK = 8
_RUN = re.compile(rf"(?<![\w.])(?:{_CAPITALISED})(?:(?<!['\u2019]s)\s(?:{_CAPITALISED}))*")


class Span(NamedTuple):
    start: int
    end: int
    text: str
    shape: Shape


def find_spans(text: str, said_by_user: set[str]) -> list[Span]:
    """Without code, whatever only repeats these words of the user's, and a name's later uses."""
    prose = _LAYOUT.sub(_blanked, without_code(text))
    values = (
        Span(*each.span("value"), each["value"], "value")
        for each in _VALUE.finditer(prose)
        if not (before := each["attribute"] or each["listed"])
        or (words_in(before) - FILLER) & said_by_user
    )
    spans, named = [], set[str]()
    for span in sorted([*_names_and_numbers(prose), *values]):
        words = words_in(span.text) - FILLER or words_in(span.text)
        if not words <= said_by_user and not (span.shape == "name" and words <= named):
            spans.append(span)
            named |= words
    return spans


def capitalised_runs(sentence: str) -> Iterator[tuple[int, int, bool]]:
    """Where each lies, and whether its capitals are surely a name's: not in a label or heading."""
    prose = _LAYOUT.sub(_blanked, sentence)
    for match in _RUN.finditer(sentence):
        start, end = match.start(), match.end() - 2 * match[0].endswith(("'s", "\u2019s"))
        first = re.split("[\\s'\u2019]", match[0])[0]
        opens = _OPENS_SENTENCE.search(prose[max(start - _LOOK_BACK, 0) : start])
        if first[0].isupper() and first != "I" and not (opens and first.casefold() in _OPENERS):
            is_alone = len(match[0].split()) == 1 and end == match.end() and not first.isupper()
            is_plain = opens and is_alone and not _ENDS_PHRASE.match(prose, end)
            yield start, end, prose[start] != "\0" and not is_plain
        elif rest := re.compile(r"\s").search(sentence, start, end):
            yield rest.end(), end, prose[start] != "\0"


def without_code(text: str) -> str:
    return _CODE.sub(_blanked, text)


def _blanked(match: re.Match[str]) -> str:
    """Of the same length, so that offsets hold."""
    return re.sub(r"[^:\n]", "\0", match[0])


def _names_and_numbers(prose: str) -> Iterator[Span]:
    for match in _SPAN.finditer(prose):
        start, end = match.span()
        shapes: tuple[Shape, ...] = ("day", "year", "number", "name")
        shape = next(shape for shape in shapes if match[shape])
        if shape == "name":
            end -= 2 * match[0].endswith(("'s", "\u2019s"))
            start = _name_start(prose, start, end)
        elif shape == "number" and _AMOUNT.match(prose, start):
            shape = "amount"
        if start < end:
            yield Span(start, end, prose[start:end], shape)


def _name_start(prose: str, start: int, end: int) -> int:
    """Any word that opens a sentence has a capital, so there a name needs some other sign."""
    first, *others = prose[start:end].split(" ")
    opens = _OPENS_SENTENCE.search(prose[max(start - _LOOK_BACK, 0) : start])
    is_common = re.split("['\u2019]", first)[0].casefold() in _OPENERS
    if not (first[0].isupper() and (opens or not first.startswith(("I'", "I\u2019")))):
        return end
    if prose[start - 2 : start] == ": " and not others and prose[end : end + 1] in ").\n":
        return start  # a symbol such as "In"
    if not opens:
        return end if first == "I" and not others else start
    if others and not is_common:
        return start
    if not is_common:
        subject = start <= _LOOK_BACK and _ACTS_AS_SUBJECT.match(prose, end)
        return start if subject or _ENDS_PHRASE.match(prose, end) or first.isupper() else end
    rest = re.compile(r" [^\W\d_a-zß-ÿ]").search(prose, start, end)
    return rest.start() + 1 if rest else end
