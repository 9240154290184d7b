"""This machine's man pages, cut at each option. `man` is the only program that is ever run."""

import os
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import takewhile

from eagle_tui.messages import Source

# So that `man` can take it for neither an option nor a path.
TOOL_NAME = re.compile(r"[a-z][a-z0-9_+-]{0,39}")
_LONGEST_WAIT_S, _PAGES_KEPT, _LONGEST_LINE = 5, 64, 160
_PASSED_ON = ("PATH", "MANPATH", "HOME", "DEVELOPER_DIR")
# In English and ASCII, for commands only, and with a paragraph on each line.
_PLAIN = {"LC_ALL": "C", "MANSECT": "1:8", "MANWIDTH": "1000", "MANPAGER": "cat", "PAGER": "cat"}
_STYLE = re.compile(r".\x08|\x1b\[[\d;]*m")
_FLAG = r"--?(?:\[no-\])?[A-Za-z0-9@%#?][\w-]*+"
_VALUE = r"(?:[=\[<][^\s,]*+| (?:\| )?(?:<[^>]*>|[^\s,-][^\s,]*+))"
_TAG = re.compile(rf"\[?{_FLAG}{_VALUE}{{0,2}}(?:(?:, | \| | ){_FLAG}{_VALUE}{{0,2}})*,?")
_BULLETED = re.compile(r"^( +)[oO] +(-.*):$", re.M)
_BETWEEN_FLAGS = re.compile(r"(?: +or +| / |  )(?=--?\w)")
_FLAG_IN_TAG = re.compile(rf"(?:^\[?| )({_FLAG})")
_FLAG_IN_TEXT = re.compile(rf"(?<![\w-]){_FLAG}")
_SENTENCE_END = re.compile(r"(?<!e\.g\.)(?<!i\.e\.)(?<=[\w)'\"]\.) (?=[A-Z(])")


@dataclass(frozen=True)
class Option:
    """`tag` is as the page heads it, such as `-w, --width=COLS`. `text` is its first paragraph."""

    tag: str
    text: str

    @cached_property
    def flags(self) -> tuple[str, ...]:
        tag = re.sub(r"^(-\w)(\w+)(?=, --[\w-]+=\2)", r"\1", self.tag)  # -bn, --buffers=n
        return tuple(dict.fromkeys(_flags_in(_FLAG_IN_TAG, tag)))

    @property
    def takes_value(self) -> bool:
        return bool(re.sub(r"[\s,|]", "", _FLAG_IN_TAG.sub("", self.tag)))

    @cached_property
    def summary(self) -> str:
        """Its first sentence, and more of them while they fit a line."""
        said, *later = _SENTENCE_END.split(self.text)
        for sentence in later:
            if len(said) > _LONGEST_LINE // 3:
                break
            said += f" {sentence}"
        return said if len(said) <= _LONGEST_LINE else f"{said[:_LONGEST_LINE].rpartition(' ')[0]}…"


@dataclass(frozen=True, eq=False)
class Page:
    name: str
    text: str

    @cached_property
    def options(self) -> tuple[Option, ...]:
        lines = _BULLETED.sub(r"\1\2", self.text.expandtabs()).splitlines()
        return tuple(dict.fromkeys(_options(lines)))

    @cached_property
    def by_flag(self) -> dict[str, Option]:
        """Of two entries for one flag, the first."""
        return {flag: option for option in reversed(self.options) for flag in option.flags}

    @cached_property
    def word_flags(self) -> int:
        """How many of its flags are a word after one dash."""
        return sum(bool(re.match(r"-[a-z]{3}", flag)) for flag in self.by_flag)

    @cached_property
    def synopsis(self) -> str:
        section = re.search(r"^SYNOPSIS\n(.*?)^\S", self.text, re.M | re.S)
        return section[1] if section else ""

    @cached_property
    def mentioned(self) -> frozenset[str]:
        """Every flag that stands anywhere in it, also within a synopsis's `[-abc]`."""
        letters = "".join(re.findall(r"(?<![\w-])-\[?(\w+)", self.synopsis))
        return frozenset(_flags_in(_FLAG_IN_TEXT, self.text)) | {f"-{each}" for each in letters}

    def source(self, option: Option | None = None) -> Source:
        location, line = (option.tag, f"{option.tag}: {option.summary}") if option else ("", "")
        return Source(f"man {self.name}", location, line, is_manual=True)


def page_of(name: str) -> Page | None:
    """None if there is no such page, or no `man`."""
    if not TOOL_NAME.fullmatch(name):
        return None
    return _read(name, tuple((key, os.environ[key]) for key in _PASSED_ON if key in os.environ))


def page_behind(source: Source) -> Page | None:
    return page_of(source.path.removeprefix("man ")) if source.is_manual else None


@lru_cache(_PAGES_KEPT)
def _read(name: str, environment: tuple[tuple[str, str], ...]) -> Page | None:
    try:
        shown = subprocess.run(
            ["man", name],
            env=dict(environment) | _PLAIN,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_LONGEST_WAIT_S,
            start_new_session=True,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    text = _STYLE.sub("", shown.stdout.decode(errors="replace"))
    # A system that was stripped of its pages has a `man` that only says so.
    return Page(name, text) if re.search(r"^NAME$", text, re.M) else None


def _flags_in(pattern: re.Pattern[str], text: str) -> Iterator[str]:
    for flag in pattern.findall(text):
        yield flag.replace("[no-]", "")
        if "[no-]" in flag:
            yield flag.replace("[no-]", "no-")


def _options(lines: list[str]) -> Iterator[Option]:
    """An entry is one or more tags, with its text beside the last or indented below it."""
    tags: list[str] = []
    for index, line in enumerate(lines):
        if not line.lstrip().startswith(("-", "[-")):
            tags = []
            continue
        below = lines[index + 1 : index + 40]
        tag, beside = _tag_and_text(line, next(filter(str.strip, below), ""))
        if not tag:
            continue
        tags.append(tag)
        below = below[1:] if not beside and below[:1] == [""] else below
        paragraph = takewhile(lambda each: _indent(each) > _indent(line), below)  # noqa: B023
        if text := " ".join(" ".join([beside, *paragraph]).split()):
            yield Option(", ".join(tags), text)
            tags = []


def _tag_and_text(line: str, following: str) -> tuple[str, str]:
    head, _, beside = _BETWEEN_FLAGS.sub(", ", line.strip()).partition("  ")
    is_alone = _indent(following) > _indent(line) or following.lstrip().startswith("-")
    if (beside or is_alone) and _TAG.fullmatch(head[:_LONGEST_LINE]):
        return head.rstrip(","), beside
    # A tag that just fills its column has one space after it.
    tag, rest = line.strip()[:6], line.strip()[6:]
    return (tag, rest) if rest[:1] == " " and _TAG.fullmatch(tag) and tag[-1] != "," else ("", "")


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip()) if line.strip() else 0
