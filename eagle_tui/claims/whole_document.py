"""Whether a question is about all of a document. `benchmarks/support.py whole` tests the rule."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from eagle_tui.claims.words import FILLER

_LONGEST = 500
_DOCUMENT_TEXT = """
document doc file attachment attached text content report paper article essay book story novel
letter mail email thread message memo note minute meeting transcript contract lease agreement pdf
manual handbook guide thesis study proposal speech lecture interview newsletter log post piece
thing everything whole entire full long above below following input main key point idea takeaway
finding argument theme conclusion message highlight fact important top big me us it briefly brief
short quick quickly please again simply up all one two three five few
"""
_ONLY_A_DOCUMENT = FILLER | frozenset(_DOCUMENT_TEXT.split())
_SUMMARY = re.compile(
    r"\b(?:sum+[ae]r+i[sz]\w+|sum+[ae]r(?:y|ies)|sum(?= (?:\S+ ){0,3}up\b)|tl[;:]?dr|gist|overview"
    r"|recap|synopsis|outline|run-?down|condense|boil|nutshell|digest|abstract|highlights|takeaways?"
    r"|brief me|catch me up|short version|bottom line|walk me through"
    r"|shorten|(?:explain|describe)"
    r"(?= (?:it|th(?:is|e) document|this(?: \w+)?)(?:\W*$| (?:to|in) ))"
    r"|(?:main|key|important|central|overall) "
    r"(?:points?|ideas?|findings|themes?|arguments?|message)"
    r"|r[ée]sum(?:e|ez|ir|er)|zusammenfass\w+|fasse)\b"
)
_WHAT_ABOUT = re.compile(
    r"\bwhat(?:'?s| is| are| was| does| do)? (?P<object>(?:\S+ ){1,4}?)"
    r"(?:(?:all |basically |mainly )?about|say|cover)\W*(?:$|[,?] |in |overall)"
    r"|\bwhat(?:'?s| is| happens) in (?P<place>[^?.,]+)"
)
_A_PIECE = re.compile(
    r"\b(?:section|chapter|clause|appendix|slide|table|part|article|page|paragraph)s? "
    r"(?:\d|(?:one|two|three|four|five|six|seven|eight|nine|ten)\b"
    r"|[a-z]\b(?<!a)|on\b|about\b)"
    r"|\b(?:first|second|third|last|final|opening) (?:\w+ )?(?:section|chapter|page|paragraph|part)"
    r"|\b(?:about|regarding|concerning) "
    r"(?!\d|it\b|th\w+ *$|(?:a|half a|\w+) (?:page|paragraph|word|sentence))\w"
)
_A_DETAIL = re.compile(r"\W*(?:who|when|where|which|why|how (?:much|many|long)|is|does|did)\b")
_OBJECT = re.compile(
    r"(?: up\b| down\b)?(?: (?:of|on|from|in)\b)?(?P<object>.*?)"
    r"(?= (?:in|into|for|as|with|to|so|and|using|like|from|down|that|under|of)\b|[,.?!:;] |$)"
)


def asks_about_the_whole(asked: str, names: Sequence[str]) -> bool:
    """It asks for a summary, of nothing narrower than the files that have these names."""
    text = " ".join(re.sub(r"(?<!\S)@(?:\\ |\S)*\w", "it", asked[:_LONGEST]).lower().split())
    if _A_PIECE.search(text):
        return False
    if about := _WHAT_ABOUT.search(text):
        return _is_the_document(about["object"] or about["place"], names)
    if not (summary := _SUMMARY.search(text)) or _A_DETAIL.match(text):
        return False
    what = _OBJECT.match(text, summary.end())
    return not what or _is_the_document(what["object"], names)


def _is_the_document(phrase: str, names: Sequence[str]) -> bool:
    """Whatever follows "this" is. "The refund policy" is only if the file is named so."""
    named = set(re.findall(r"[^\W\d_]+", " ".join(PurePath(name).name for name in names).lower()))
    words = re.findall(r"[^\W\d_]+", phrase)
    last = next((word for word in reversed(words) if word not in FILLER), "it")
    is_pointed_at = bool(words) and words[0] in ("this", "these", "ce", "este", "dieses")
    return is_pointed_at or not {last, last.removesuffix("s")}.isdisjoint(_ONLY_A_DOCUMENT | named)
