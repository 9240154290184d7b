"""Which of an answer's words are right or wrong, by a table's row.

It finds them without the meter's help, so that it also shows which ones the meter misses.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache

from msgspec import Struct

from eagle_tui.claims.numbers import DECIMAL, YEAR
from eagle_tui.questions.question import Attribute
from eagle_tui.text import SENTENCE_END

_Place = tuple[int, int]

_YEAR = re.compile(rf"\b(?<!\$){YEAR.pattern}\b")
_NUMBER = re.compile(rf"(?<![\w.]){DECIMAL.pattern}")
_WORD_OF_NAME = r"(?:[A-Z]\. ?)*[A-ZÀ-Þ][\w'\u2019-]*"
# In "the German engineer Fritz Haber", the first capital is not the name.
_NAME = re.compile(
    rf"\b(?![A-Z]\w+(?:an|sh|ch|ese) (?!and|in|on)(?:[a-z]+ ){{1,2}}[A-Z])"
    rf"{_WORD_OF_NAME}(?: (?:(?:van|von|der?|da|du|la) )*{_WORD_OF_NAME})*"
)
_TITLE_FILLER = frozenset(["of", "by", "in", "the", "year", "years", "number", "home"])
# Other words that bring in an attribute's value, by the first letters of one in its title.
_OTHER_CUES = {
    "birth": "born",
    "death": "died|passed away",
    "autho": "written|(?:novel|book|story|play|poem|work) by",
    "cast": "star",
    "artis": "album by|(?:recorded|released|performed) by",
    "compo": "opera by",
    "archi": "designed",
}
_CUE_LETTERS = 5
_REACH = 60  # from a cue to its value
_SHORTEST_SURE_MATCH = 3


class Label(Struct, frozen=True):
    """These characters of an answer give a value for the attribute of a table."""

    start: int
    end: int
    attribute: str
    correct: bool

    def overlaps(self, start: int, end: int) -> bool:
        return start < self.end and self.start < end


def labels_of(question: str, attributes: Sequence[Attribute], answer: str) -> tuple[Label, ...]:
    """The first value that is given for each attribute. If only a later one matches, it is unclear
    which was meant, and the attribute is left out.
    """
    asked, labels = set(_words(question)), list[Label]()
    only_year = sum(map(_is_year, attributes)) == 1
    for attribute in attributes:
        places = sorted(
            place
            for place in _mentions(attribute, answer, only_year)
            if not set(_words(answer[slice(*place)])) <= asked
        )
        matches = [_matches(answer[slice(*place)], attribute) for place in places]
        echoed = any(set(_words(value)) <= asked for value in attribute.values)
        if places and not echoed and (matches[0] or not any(matches)):
            labels.append(Label(*places[0], attribute.name, matches[0]))
    return tuple(a for a in labels if sum(a.overlaps(b.start, b.end) for b in labels) == 1)


def _is_year(attribute: Attribute) -> bool:
    return all(map(_YEAR.fullmatch, attribute.values))


def _mentions(attribute: Attribute, answer: str, only_year: bool) -> Iterator[_Place]:
    if _is_year(attribute):
        every = (match.span() for match in _YEAR.finditer(answer))
        yield from every if only_year else _after_cues(attribute, answer, _YEAR)
    elif all(map(_NUMBER.fullmatch, attribute.values)):
        yield from _after_cues(attribute, answer, _NUMBER) or _before_cues(attribute, answer)
    else:
        known = _any_of(attribute.categories or frozenset(attribute.values))
        yield from (match.span() for match in known.finditer(answer))
        if not attribute.categories:
            yield from _after_cues(attribute, answer, _NAME)


@lru_cache(maxsize=64)
def _any_of(values: frozenset[str]) -> re.Pattern[str]:
    sure = sorted((v for v in values if len(v) >= _SHORTEST_SURE_MATCH), key=len, reverse=True)
    return re.compile(rf"\b(?:{'|'.join(map(re.escape, sure)) or '(?!)'})\b", re.IGNORECASE)


def _cue(attribute: Attribute) -> str:
    words = _words(attribute.name)
    stems = [word[:_CUE_LETTERS] for word in words if word not in _TITLE_FILLER] or words
    cues = [*map(re.escape, stems), *filter(None, map(_OTHER_CUES.get, stems))]
    return rf"(?i)\b(?:{'|'.join(cues)})\w*"


def _after_cues(attribute: Attribute, answer: str, value: re.Pattern[str]) -> list[_Place]:
    """The next such value in the sentence, with only small words or a date before it."""
    places = []
    for cue in re.finditer(_cue(attribute), answer):
        found = value.search(answer, cue.end())
        between = answer[cue.end() : found.start()] if found else ""
        parted = SENTENCE_END.search(between) or (value is not _YEAR and re.search("[,;]", between))
        if found and len(between) <= _REACH and not parted:
            places.append(found.span())
    return places


def _before_cues(attribute: Attribute, answer: str) -> list[_Place]:
    """As in "102 floors"."""
    pattern = rf"(?i)({_NUMBER.pattern})(?:st|nd|rd|th)?[ -]{_cue(attribute).removeprefix('(?i)')}"
    return [match.span(1) for match in re.finditer(pattern, answer)]


def _matches(said: str, attribute: Attribute) -> bool:
    """A person may be named more or less fully, but not with another first name."""
    words = _words(said.replace(",", ""))
    for value in map(_words, attribute.values):
        fewer, more = sorted((words, value), key=len)
        if fewer and fewer[-1] == more[-1] and (len(fewer) == 1 or _same_initials(fewer, more)):
            return True
        if fewer and not attribute.categories and more[: len(fewer)] == fewer == value:
            return True
    return False


def _same_initials(fewer: list[str], more: list[str]) -> bool:
    return fewer[0][0] in (word[0] for word in more[:-1])


def _words(text: str) -> list[str]:
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return re.findall(r"[^\W_]+", re.sub(r"['\u2019]s\b", "", plain.casefold()))
