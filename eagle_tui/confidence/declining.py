"""Recognising an answer that says, in English, that the model does not know."""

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
_GUESSES_ANYWAY = re.compile(
    r"\b(?:i (?:think|believe)|my (?:best )?guess|probably|but it(?:'s| is| was| might| may))\b"
)
_QUOTED = re.compile(r'["“][^"”]*["”]')  # a song may be called "I Don't Know"


def declines(answer: str) -> bool:
    opening = _QUOTED.sub("", answer[:_OPENING_CHARACTERS]).replace("\u2019", "'").strip()
    first_sentence = SENTENCE_END.split(opening, 1)[0].casefold()
    return bool(_DECLINES.search(first_sentence)) and not _GUESSES_ANYWAY.search(opening.casefold())
