"""The shell commands and flags that a text holds, by their shape alone."""

import re
from collections.abc import Iterator
from itertools import dropwhile
from typing import NamedTuple

FLAG = re.compile(r"(?<![\w/)\]-])--?[A-Za-z0-9][\w-]*+")
_CODE = re.compile(
    r"^[ \t]*(?P<fence>`{3,}|~{3,})[ \t]*(?P<language>\S*)[^\n]*\n"
    r"(?P<block>.*?)(?:^[ \t]*(?P=fence)|\Z)"
    r"|`(?P<inline>[^`\n]+)`"
    # Small models often give the bare command, which ends as no sentence does.
    r"|^[ \t]*+(?P<bare>(?:\$ )?(?:[a-z][\w+-]*+ ){1,3}--?\w[^`\n]*+)(?<![a-z][.:?!])$",
    re.MULTILINE | re.DOTALL,
)
_SHELLS = ("", "sh", "bash", "zsh", "shell", "console", "terminal")
_PIECE = re.compile(
    r"(?P<comment>#[^\n]*)|\\\n|(?P<end>[|&;()`\n])"
    r"""|(?P<word>(?:[^\s|&;()`'"\\]|\\.|'[^']*+'?|"(?:[^"\\]|\\.)*+"?)++)"""
)
_BEFORE_TOOL = re.compile(r"\$|sudo|doas|nohup|time|env|exec|if|then|else|do|while|!|\w+=.*")
_SENTENCE = re.compile(r"\n|(?<=[.!?]) (?=[A-Z])")
_MOST_OFFERED = 4


class Word(NamedTuple):
    start: int
    text: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def commands_in(text: str) -> Iterator[list[Word]]:
    """Those that have a flag. The first word of each is its tool."""
    for code in _CODE.finditer(text) if FLAG.search(text) else ():
        if (code["language"] or "").lower() in _SHELLS:
            start, end = code.span(code.lastgroup or 0)
            for words in _simple_commands(text, start, end):
                command = list(dropwhile(lambda word: _BEFORE_TOOL.fullmatch(word.text), words))
                if any(FLAG.match(word.text) for word in command[1:]):
                    yield command


def offered_flags(answer: str) -> list[Word]:
    """Those of the first sentence or line that has any. A long list of them offers none."""
    if not (first := FLAG.search(answer)):
        return []
    stop = _SENTENCE.search(answer, first.end())
    found = FLAG.finditer(answer, first.start(), stop.start() if stop else len(answer))
    flags = [Word(each.start(), each[0]) for each in found]
    return flags if len({each.text for each in flags}) <= _MOST_OFFERED else []


def offers(answer: str, flag: str) -> bool:
    """In its letter case: alone, with a number attached, or in a cluster such as `-xzf`."""
    cluster = rf"-[A-Za-z]{{0,4}}{re.escape(flag[1:])}[A-Za-z]{{0,4}}\d*"
    return any(
        (each.text == flag.partition("=")[0] and answer.startswith(flag, each.start))
        or (len(flag) == 2 and re.fullmatch(cluster, each.text))
        for each in offered_flags(answer)
    )


def _simple_commands(text: str, start: int, end: int) -> Iterator[list[Word]]:
    words, is_command = list[Word](), True
    for piece in _PIECE.finditer(text, start, end):
        if piece["word"] and "<<" in piece["word"]:  # a document follows
            break
        if piece["word"] and is_command:
            words.append(Word(piece.start(), piece["word"]))
        elif piece["end"]:
            yield words
            words, is_command = [], piece["end"] not in ")`"
    yield words
