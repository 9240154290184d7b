"""Recognising an answer that says, in English, that the model or its document does not know."""

import re

from eagle_tui.text import SENTENCE_END

_OPENING_CHARACTERS = 400
_DECLINES = re.compile(
    r"""\bi(?:
        \ (?:really\ |honestly\ |simply\ )?(?:do\ not|don't)\ (?:know|recall|remember
            |have\ (?:\w+\ ){0,3}?(?:information|access|data|knowledge|details|answer|ability|idea))
        |\ have\ no\ (?:\w+\ )?(?:idea|information|access|data|knowledge|way)
        |(?:\ can't|\ cannot|\ couldn't|\ could\ not|\ won't|(?:'m|\ am)\ (?:unable|not\ able)\ to)
            \ (?:answer|help|assist|provide|say|tell|find|determine|give|access|recall|verify)
        |(?:'m|\ am)\ (?:not\ (?:sure|certain|aware|familiar)|unsure)
    )\b
    |^(?:sorry,?\ )?(?:no\ idea|not\ sure|unknown|don't\ know)\W*$""",
    re.VERBOSE,
)
_TEXT = r"""(?:file|text|passage|document|note|context|information|e-?mail|excerpt|source|message
    |article|letter|report|txt|pdf|md|docx|csv)s?"""
_NEWS = r"(?:information|info|details?|mention|data|answer|reference|specifics)"
_DATUM = rf"(?:{_NEWS}|name|number|date|time|year|address|amount|price|cost|password|reason)s?"
_NOT = r"(?:\ not|n't)\ (?:\w+ly\ )?(?:(?:seem|appear)\ to\ )?"
# A cake, too, may not "contain" something, so such a verb counts only of a text or of information.
_HOLDS = r"(?:contain|include|provide|give|list|have|offer|show|indicate|describe|address|answer)"
_LACKS = re.compile(
    rf"""(?<!\bhe)(?<!\bshe)(?<!\byou)\ (?:does|do|did){_NOT}
        (?:say|mention|specify|state|discuss)\b
    |\b{_TEXT}\ (?:(?!(?:says?|states?|shows?)\ )[\w.]+\ ){{0,3}}?
        (?:does|do|did){_NOT}(?:{_HOLDS}|tell|explain|name|reveal)\b
    |{_NOT}{_HOLDS}\ (?:\w+\ ){{0,3}}?{_NEWS}\b(?!\ (?:plan|roaming|allowance))
    |\bit\ does{_NOT}(?:indicate|list|describe|(?:give|provide)\ (?:\w+\ ){{1,2}}{_DATUM})\b
    |\b(?:not|isn't|aren't|wasn't)\ (?:\w+ly\ )?(?:mentioned|specified|stated|indicated
        |(?:\w+ed|given|found|shown|available|clear|present)
            \ (?:in|from)\ (?:\w+\ ){{1,3}}{_TEXT})\b
    |\b{_DATUM}\b[^,]{{0,60}}?\ (?:is|are|was){_NOT}(?:provided|given|listed)\b
    |\bno\ (?:\w+\ )?(?:mention|information|details)\b
    |\b(?:no\ (?:\w+\ )?(?:indication|record|reference)|nothing)\b[^,]{{0,60}}?
        \ in\ (?:\w+\ ){{1,2}}{_TEXT}\b
    |\bno\ indication\ (?:of\ |as\ to\ )?(?:wh\w+|how)\b
    |\b{_TEXT}\ (?:says?|contains?|ha(?:s|ve))\ nothing\b
    |\b(?:none|neither)\ of\ (?:\w+\ ){{1,2}}{_TEXT}\b
    |\b(?:cannot|can't)\ be\ (?:determined|answered|found\ in)\b
    |\b(?:not\ enough|insufficient)\ information\b""",
    re.VERBOSE,
)
_AFTERTHOUGHT = re.compile(r"(?<!sorry)(?<!apologize)(?<!apologise)(?:, (?:but|(?:al)?though)|;) ")
_GUESSES_ANYWAY = re.compile(
    r"\b(?:i (?:think|believe)|my (?:best )?guess|probably|but it(?:'s| is| was| might| may))\b"
)
_QUOTED = re.compile(r'["“][^"”]*["”]')  # a song may be called "I Don't Know"


def declines(answer: str) -> bool:
    return bool(_DECLINES.search(_opening(answer)))


def says_document_lacks_it(answer: str) -> bool:
    """Not if it first gives a number: "It is $900, but the file does not say when it is due"."""
    opening = _opening(answer)
    first, *others = _AFTERTHOUGHT.split(opening, 1)
    return bool(_LACKS.search(first if others and re.search(r"\d", first) else opening))


def _opening(answer: str) -> str:
    """The first sentence in small letters; or nothing, if a guess follows."""
    opening = _QUOTED.sub("", answer[:_OPENING_CHARACTERS]).replace("\u2019", "'").strip()
    if _GUESSES_ANYWAY.search(opening.casefold()):
        return ""
    return SENTENCE_END.split(opening, 1)[0].casefold()
