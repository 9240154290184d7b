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
_TELLS = r"(?:say|mention|specif|state|provide|contain|include|give|indicate|list|discuss|describe)"
_LACKS = re.compile(
    rf"""\b(?:file|text|passage|document|note|context|information|e-?mail|excerpt|it)\b[^.]{{0,40}}?
        \ (?:does|do|did)(?:\ not|n't)\ (?:\w+ly\ )?{_TELLS}
    |\b(?:not|isn't|aren't|wasn't)\ (?:\w+ly\ )?
        (?:mentioned|specified|stated|provided|given\ in|indicated|listed\ in)\b
    |\bno\ (?:\w+\ )?(?:mention|information|indication)\b
    |\b(?:cannot|can't)\ be\ (?:determined|answered|found\ in)\b""",
    re.VERBOSE,
)
_GUESSES_ANYWAY = re.compile(
    r"\b(?:i (?:think|believe)|my (?:best )?guess|probably|but it(?:'s| is| was| might| may))\b"
)
_QUOTED = re.compile(r'["“][^"”]*["”]')  # a song may be called "I Don't Know"


def declines(answer: str) -> bool:
    return _opens_with(_DECLINES, answer)


def says_document_lacks_it(answer: str) -> bool:
    return _opens_with(_LACKS, answer)


def _opens_with(phrases: re.Pattern[str], answer: str) -> bool:
    opening = _QUOTED.sub("", answer[:_OPENING_CHARACTERS]).replace("\u2019", "'").strip()
    first_sentence = SENTENCE_END.split(opening, 1)[0].casefold()
    return bool(phrases.search(first_sentence)) and not _GUESSES_ANYWAY.search(opening.casefold())
