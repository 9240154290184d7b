"""Whether a question asks for a tool's option, and of which tool. It goes by English words."""

import re
import shutil
from typing import NamedTuple

from eagle_tui.checks.manual import BUILTINS, subcommand_page
from eagle_tui.checks.manual_pages import Page, page_of
from eagle_tui.claims.words import FILLER, words_in

_LONGEST_QUESTION = 300
_MENTIONED, _PLACED, _NAMED, _SURE, _CALLED = range(1, 6)
_MANY_OPTIONS = 8  # a tool with fewer is seldom asked about, and its name may be a word
_NAME = re.compile(r"(?<![\w./'+-])[A-Za-z][\w+-]*+(?![./]\w)")
_OPTION = r"(?:flags?|options?|switch(?:es)?|arguments?|parameters?)"
_ASKS_FOR_OPTION = re.compile(rf"(?i)\b(?:{_OPTION}|wh(?:ich|at) letter)\b")
_ASKS_HOW = re.compile(
    r"(?i)\bhow (?:do|would|should) (?:i|you|we)\b|\bhow (?:to|can)\b|\bway to\b|\bwhat do i\b"
    r"|\bi(?: want| need|'d like| would like)\b|^(?:can|make|get|tell|stop)\b"
    r"|\bwh(?:ich|at) \S+ (?:test|command)\b|\bwhat makes\b"
)
_ASKING = re.compile(
    rf"(?i)\b(?:how (?:do|can) i(?: make| get| tell)?|how to|which|what(?:'s| is)?(?: the)?"
    rf"|{_OPTION}|command)\b|[?:`]"
)
# How a sentence stands around a tool's name, which is the @.
_CALLED_A_TOOL = re.compile(
    r"(?i)`@|@ (?:flag|command)\b|\bwh(?:ich|at) @ (?:option|switch|test)\b|^@(?::| option\b)"
)
_SURELY_A_TOOL = re.compile(
    r"(?i)\b(?:and|but|because|is|running) @ \w.*\bwh(?:ich|at) flag\b|\bi pass to @"
    r"|\b(?:get|tell) @ to\b|\bus(?:e|ing) @(?:,| to\b|\W*$)"
    rf"|\b{_OPTION} (?:(?:of|for|to|in) @(?!\w)(?! (?:the|an?|my|on)\b)"
    r"|(?:makes|tells|lets|has) @ [a-z])"
)
_MAYBE_A_TOOL = re.compile(
    rf"(?i)@ {_OPTION}|^@ |\b(?:with|using|use|in|over|makes?|tells?|have|has|lets?|stops?|keeps?"
    r"|can|does|give|want|like|point|run|when) @|\bfor @ to\b|\bto @\W*$"
)
_COMPUTING = re.compile(
    r"(?i)\b(?:files?|filenames?|(?:sub)?folders?|director(?:y|ies)|lines?|columns?|output|input"
    r"|bytes|archives?|terminal|shell|linux|unix|commands?|process(?:es)?|flags?|urls?|headers?"
    r"|symlinks?|recursive(?:ly)?|redirects?|downloads?|ports?|commits?|makefile|utc)\b"
)
# Tools whose names are everyday words, and so need more than a mention.
_WORDS_TEXT = """
animate apropos arch as at banner batch bridge cal cancel cat cc chat clear column compare composite
compress convert curl cut date defaults dig dir display ed eject ex expand expect factor false fetch
file find finger fold free from gem go groups head host id identify import indent info install join
last leave less link ln locate lock login look mail make man more mount nice open pass paste patch
pax ping pr profiles ps raw red rename reset rev route say screen script security see service
shred size sleep sort split stat stream strings strip sum sync tabs tail talk tar tee time top touch
tree true trust unlink users view w wall watch who write yes zip
"""
# Most questions about these are about a language, keys or menus, and not about an option.
_WORLDS_TEXT = """
android apt awk bash c++ cargo conda docker emacs excel gdb git gmail ip iphone java javascript jq
lua mysql nano node npm openssl outlook perl php pip powershell psql python python3 ruby rust sh sql
sqlite3 systemctl tmux vi vim windows word zsh
"""
_WORDS, _WORLDS = frozenset(_WORDS_TEXT.split()), frozenset(_WORLDS_TEXT.split())
_RARE_WORDS = ("curl", "ln", "ping", "ps", "stat", "tar", "tee", "zip")


class FlagQuestion(NamedTuple):
    """`tool` is as it is typed, such as `git log`. `need` is the rest of the question."""

    page: Page
    tool: str
    need: str


def asks_for_option(question: str) -> bool:
    return bool(_ASKS_FOR_OPTION.search(question))


def may_be_flag_question(question: str) -> bool:
    """Without looking for any page."""
    is_short = len(question) <= _LONGEST_QUESTION
    return is_short and bool(asks_for_option(question) or _ASKS_HOW.search(question))


def flag_question(question: str) -> FlagQuestion | None:
    if not may_be_flag_question(question := question.strip().replace("\u2019", "'")):
        return None
    named = sorted(_NAME.finditer(question), key=lambda name: -_strength(name))
    for name in (each for each in named if _strength(each)):
        tool, before, after = name[0].lower(), question[: name.start()], question[name.end() :]
        # Asking `man` takes time, which a word in passing is not worth.
        if _strength(name) < _SURE and not shutil.which(tool):
            continue
        following = re.match(r" ([a-z][\w-]*)", after)
        is_broad = tool in _WORLDS and not asks_for_option(question)
        if is_broad and not (following and page_of(f"{tool}-{following[1]}")):
            return None
        page = page_of(tool)
        if not page or (_strength(name) == _MENTIONED and len(page.options) < _MANY_OPTIONS):
            continue
        if following and (subcommand := subcommand_page(page, following[1])):
            page, tool, after = subcommand, tool + following[0], after[following.end() :]
        before = re.sub(r"(?i)\b(?:with|using|in) `?$", "", before)
        need = " ".join(_ASKING.sub(" ", before + after).split())
        is_elsewhere = re.search(r"(?i)\b(?:in|on) ([\w+]+)\W*(?:$|to\b|lets\b)", need)
        if is_elsewhere and is_elsewhere[1].lower() in _WORLDS - {"awk", "bash", "git", "zsh"}:
            return None
        if page.options and words_in(need) - FILLER - {"use"}:
            return FlagQuestion(page, tool, need)
    return None


def _strength(name: re.Match[str]) -> int:
    """How surely this word is meant as a tool; 0 if it is not."""
    tool, question = name[0].lower(), name.string
    if tool in BUILTINS or tool in FILLER or tool == "red":  # an editor, but red flags are commoner
        return 0
    around = f"{question[: name.start()].replace('@', ' ')}@{question[name.end() :]}"
    if _CALLED_A_TOOL.search(around):
        return _CALLED
    if _SURELY_A_TOOL.search(around):
        return _SURE
    is_placed, is_technical = _MAYBE_A_TOOL.search(around), _COMPUTING.search(around)
    if tool in _WORDS:
        return _PLACED if is_placed and (is_technical or tool in _RARE_WORDS) else 0
    if is_placed or tool in _WORLDS:
        return _NAMED
    return _MENTIONED if is_technical or asks_for_option(question) else 0
