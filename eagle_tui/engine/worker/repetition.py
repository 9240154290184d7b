"""Recognising a model that has begun to go round in circles."""

import re

_LOOKED_AT = 4000
_LIST_NUMBER = re.compile(r"(?<!\S)\d+[.)] ")
# How often something must stand there, and how many characters that must fill.
_ITEMS, _PHRASES, _FIGURES = (8, 100), (4, 600), (4, 2000)


def is_looping(text: str, question: str) -> bool:
    """Whether it ends in many copies of something, numbered or not, that was not asked for."""
    tail = _LIST_NUMBER.sub("", text[-_LOOKED_AT:].rstrip("0123456789.) "))
    for size in range(1, len(tail) // _PHRASES[0] + 1):
        if tail[-1] != tail[-1 - size] or not tail.endswith((unit := tail[-size:]) * _PHRASES[0]):
            continue
        words = re.findall(r"[^\W\d_]+", unit.casefold())
        if words and all(word in question.casefold() for word in words):
            continue
        is_item = words and not unit.isalnum()
        rules = (_ITEMS, _PHRASES) if is_item else (_PHRASES,) if words else (_FIGURES,)
        if any(tail.endswith(unit * max(times, fill // size)) for times, fill in rules):
            return True
    return False
