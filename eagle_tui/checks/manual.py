"""Looking up each flag of an answer's commands in this machine's man pages.

A flag is called missing only if the page would surely name it, and names it nowhere.
"""

import re
import sys
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal

from eagle_tui.checks.manual_commands import FLAG, Word, commands_in, offered_flags
from eagle_tui.checks.manual_pages import TOOL_NAME, Option, Page, page_behind, page_of
from eagle_tui.claims.words import FILLER
from eagle_tui.messages import Evidence, Message, Source

_MOST_COMMANDS, _MOST_WORDS, _MOST_SHOWN, _FEWEST_OPTIONS = 12, 60, 3, 3
# A page with few flags such as `-name` also takes clusters; one with many lists them all.
_FEW_WORDS, _MANY_WORDS = 4, 40
# The shell has its own, whatever a page of that name says.
_BUILTINS_TEXT = """
alias bg bind builtin cd command compgen complete declare dirs disown echo eval export fc fg getopts
hash help history jobs kill let local mapfile popd print printf pushd pwd read readonly return set
setopt shift shopt source test trap type typeset ulimit umask unalias unset wait which
"""
BUILTINS = frozenset(_BUILTINS_TEXT.split())
# What follows such a tool's first operand is for another program, or for a subcommand.
_PASSES_ON = re.compile(r"(?i)command|\bcmd\b|\barg(?:s|uments?)?\b|script|program|\bobject\b")
_DEFERS = re.compile(
    r"(?i)\b(?:options|flags|arguments)\b[^.\n]{0,60}"
    r"\b(?:applicable|accepted|supported|understood|recognized|passed|same as|described in)\b"
    r"[^.\n]{0,60}(?:\w\(\d\)|\bgit[ -])"
    r"|\b(?:same|all(?: of)? the|any(?: of the)?) (?:\w+ )?options (?:as|of|that|from)\b"
    r"|only (?:a few|some|the most \w+(?: used)?) (?:of the )?options|front-?end (?:to|for)"
)
# A number, a signal, a mode, or what nearly every tool takes and many pages leave out.
_NEEDS_NO_ENTRY = re.compile(r"-\d.*|-[A-Z]{3,}\d?|--?(?:help|version)")
_MODE = re.compile(r"-[rwxXst]+")
# Another system's tool has other flags.
_ELSEWHERE = re.compile(
    r"(?i)\b(?:(?:free|open|net)?bsd|windows|powershell|solaris|aix|busybox|alpine|android|"
    + (r"mac|macos|os ?x)\b" if sys.platform == "linux" else r"linux|gnu|ubuntu|debian|fedora)\b")
)
_DENIES = re.compile(r"(?i)\bno such\b|\bthere is no\b|(?:\bnot|n't) (?:have|exist|(?:a )?valid)")
_Verdict = Literal["confirmed", "contradicted", "not_found"]


class Manual:
    """Its sources name a missing flag, or a confirmed one's entry, as their `location`."""

    name, is_weighed = "manual", False

    def examine(
        self, answer: str, context: Sequence[Message], sources: Sequence[Source]
    ) -> Iterator[Evidence]:
        commands = list(islice(commands_in(answer), _MOST_COMMANDS))
        found = [each for command in commands for each in _of_command(command[:_MOST_WORDS])]
        if page := next(filter(None, map(page_behind, sources)), None):
            found += _of_bare_flags(answer, page, commands, found)
        if any(each.verdict == "contradicted" for each in found) and (
            _DENIES.search(answer) or _ELSEWHERE.search(f"{context[-1].typed}\n{answer}")
        ):
            found = [each for each in found if each.verdict != "contradicted"]
        yield from sorted(found, key=lambda each: each.start)

    def line(self, answer: str, found: Sequence[Evidence]) -> str:
        def sources(verdict: _Verdict) -> list[Source]:
            return [*dict.fromkeys(e.source for e in found if e.source and e.verdict == verdict)]

        if missing := sources("contradicted")[:_MOST_SHOWN]:
            return "✗ " + " ".join(f"No {each.location} in {each.path}." for each in missing)
        if known := sources("confirmed"):
            # It says that they exist, and leaves it to the reader whether they do the job.
            first, others = known[0], [each.location.split()[0].rstrip(",") for each in known[1:]]
            more = f" · also listed: {', '.join(others[:_MOST_SHOWN])}" if others else ""
            return f"{first.path}: “{first.text}”{more}"
        tools = dict.fromkeys(answer[each.start : each.end] for each in found)
        return f"No manual here for {', '.join(tools)}, so its flags were not checked."


def subcommand_page(page: Page, word: str) -> Page | None:
    name = f"{page.name}-{word}"
    is_likely = _PASSES_ON.search(page.synopsis) or f"{name}(" in page.text
    return page_of(name) if is_likely and TOOL_NAME.fullmatch(word) else None


def options_in(page: Page, word: str) -> list[tuple[str, Option | None]]:
    """The flags that a word spells, each with its entry, up to the first that has none."""
    name = flag[0] if (flag := FLAG.match(word)) else word
    if name in page.by_flag or name.startswith("--") or page.word_flags > _FEW_WORDS:
        return [(name, page.by_flag.get(name))]
    found = []
    for letter in name[1:]:
        found.append((f"-{letter}", option := page.by_flag.get(f"-{letter}")))
        if option is None or option.takes_value:
            break
    return found


def _of_command(command: list[Word]) -> Iterator[Evidence]:
    tool, *words = command
    if tool.text in BUILTINS or not TOOL_NAME.fullmatch(tool.text):
        return
    if not (page := page_of(tool.text)):
        is_formula = any(word.text in ("=", "+", "*", "==", "+=") for word in words)
        if not (is_formula or len(tool.text) == 1 or tool.text in FILLER | {"use"}):
            yield Evidence(Manual.name, tool.start, tool.end, "not_found")
        return
    pages, awaits_value = [page], False
    for word in words:
        is_value, awaits_value = awaits_value and word.text not in page.by_flag, False
        if word.text == "--":
            return
        if is_value:
            continue
        if FLAG.match(word.text):
            yield from _of_flag(word, pages)
            flag, option = options_in(page, word.text)[-1]
            if option and re.search(r"^-\w\w+ (?:command|utility)", option.tag):  # find's -exec
                return
            awaits_value = (option is None or option.takes_value) and word.text.endswith(flag[1:])
        elif subcommand := subcommand_page(page, word.text):
            pages.append(page := subcommand)
        elif _PASSES_ON.search(page.synopsis):
            return


def _of_bare_flags(
    answer: str, page: Page, commands: list[list[Word]], found: list[Evidence]
) -> Iterator[Evidence]:
    """An answer from a page may offer a flag without its tool, or after a subcommand."""
    if any(name not in page.name for name in re.findall(rf"`({TOOL_NAME.pattern})`", answer)):
        return  # the flag may be that other tool's
    tools = {word: command[0].text for command in commands for word in command}
    for word in offered_flags(answer):
        is_pages = word not in tools or page.name.startswith(tools[word])
        if is_pages and not any(each.start == word.start for each in found):
            is_sure = word not in tools and not _PASSES_ON.search(page.synopsis)
            yield from (e for e in _of_flag(word, [page]) if is_sure or e.verdict == "confirmed")


def _of_flag(word: Word, pages: list[Page]) -> Iterator[Evidence]:
    """`pages` are the tool's, and then its subcommand's."""
    page = pages[-1]
    for flag, option in options_in(page, word.text):
        if option:
            source = page.source(option)
            yield Evidence(Manual.name, word.start, word.end, "confirmed", None, source)
        elif not _NEEDS_NO_ENTRY.fullmatch(word.text) and _is_missing(flag, word.text, pages):
            source = Source(page.source().path, flag, "", is_manual=True)
            yield Evidence(Manual.name, word.start, word.end, "contradicted", None, source)


def _is_missing(flag: str, word: str, pages: list[Page]) -> bool:
    page = pages[-1]
    if len(page.options) < _FEWEST_OPTIONS or _DEFERS.search(page.text):
        return False
    if not re.match(r"--?[A-Za-z]", flag) or (page.name == "chmod" and _MODE.fullmatch(word)):
        return False
    mentioned = page.mentioned.union(*(each.by_flag for each in pages if len(flag) > 2))
    bare = flag.replace("--no-", "--")
    if mentioned & {flag, word, bare, f"--no-{flag[2:]}", f"-{word}", word[1:]}:
        return False
    is_word = not word.startswith("--") and len(word) > 2
    if is_word and page.word_flags and (page.word_flags < _MANY_WORDS or re.search(r"\d", word)):
        return False
    if len(flag) == 2:
        return True
    if any(each.startswith(bare) for each in mentioned):  # an abbreviation
        return False
    # One word may be a flag with its value, as in -Wall or -newermt.
    stems = (e for e, option in page.by_flag.items() if len(e) == 2 or option.takes_value)
    return flag.startswith("--") or not any(flag.startswith(each) for each in stems)
