"""What the question box understands besides questions: `/commands`, and `@path` for a file."""

import difflib
import os
import re
from pathlib import Path
from typing import NamedTuple

from eagle_tui.errors import EagleError
from eagle_tui.ui.actions import ACTIONS
from eagle_tui.ui.dropped_path import names_like

_COMMAND = re.compile(r"/([A-Za-z?-]+)(?:\s+(.*))?", re.DOTALL)
_MENTION = re.compile(r"(?<!\S)@((?:\\ |\S)+)")
_LAST_MENTION = re.compile(r"(?<!\S)@((?:\\ |\S)*)\Z")
_LONGEST_PATH = 4096
_AS_A_MESSAGE = "To send it as a message, put a space before it."

COMMANDS = {word: name for name, action in ACTIONS.items() for word in action.commands.split()}


class Command(NamedTuple):
    action: str
    argument: str


class Completion(NamedTuple):
    """It takes the place of the last `replaces` characters."""

    label: str
    text: str
    replaces: int


def command_in(text: str) -> Command | None:
    """None for a message, which may well begin with a path. Raises EagleError for a slip."""
    if not (match := _COMMAND.fullmatch(text.rstrip())):
        return None
    word, argument = match[1].lower(), match[2] or ""
    if word not in COMMANDS and argument:
        return None
    if word not in COMMANDS:
        nearest = "".join(
            f" Try /{near}." for near in difflib.get_close_matches(word[:40], COMMANDS, 1)
        )
        raise EagleError(f"There is no command /{word[:40]}.{nearest} {_AS_A_MESSAGE}")
    if argument and not ACTIONS[COMMANDS[word]].argument:
        raise EagleError(f"/{word} takes nothing after it. {_AS_A_MESSAGE}")
    return Command(COMMANDS[word], argument)


def mentioned_files(text: str) -> list[Path]:
    """Any other word after an @ is only text."""
    paths = []
    for match in _MENTION.finditer(text):
        spellings = map(_as_path, (match[1], match[1].rstrip(".,;:?!)")))
        paths += [Path(path) for path in spellings if os.path.isfile(path)][:1]
    return list(dict.fromkeys(paths))


def without_mentions(text: str) -> str:
    return _MENTION.sub(lambda match: "" if mentioned_files(match[0]) else match[0], text)


def completions(text: str) -> list[Completion]:
    """For the end of `text`."""
    if re.fullmatch(r"/[A-Za-z-]*", text):
        firsts = {
            name: word
            for word, name in reversed(COMMANDS.items())
            if word.startswith(text[1:].lower())
        }
        return [
            Completion(f"/{word} {ACTIONS[name].argument}".rstrip(), f"/{word} ", len(text))
            for name, word in sorted(firsts.items(), key=lambda pair: pair[1])
        ]
    if not (mention := _LAST_MENTION.search(text[-_LONGEST_PATH:])):
        return []
    path = _as_path(mention[1])
    folder, start = os.path.split(path)
    found = []
    for name in sorted(name for name in names_like(path) if start or not name.startswith(".")):
        end = os.sep if os.path.isdir(os.path.join(folder, name)) else " "
        typed = len(start) + start.count(" ")
        found.append(Completion(name + end.strip(), name.replace(" ", "\\ ") + end, typed))
    return found


def _as_path(typed: str) -> str:
    return os.path.expanduser(typed.replace("\\ ", " ").replace("\0", ""))
