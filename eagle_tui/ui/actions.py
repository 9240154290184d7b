"""Everything that the chat can be told to do. Keys, commands and help all come from here."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol, cast

from textual.binding import Binding, BindingType
from textual.dom import DOMNode
from textual.keys import Keys

from eagle_tui.errors import SettingError
from eagle_tui.settings.file import SettingsFile, require_known


@dataclass(frozen=True)
class Action:
    """`keys` are separated by commas. An action with a `footer` is shown there.

    `commands` are its names after a slash, with spaces between. `argument` says what may follow.
    """

    keys: str
    title: str
    footer: str = ""
    commands: str = field(default="", kw_only=True)
    argument: str = field(default="", kw_only=True)


ACTIONS = {
    "send": Action("enter", "Send"),
    # Many terminals cannot tell Shift+Enter from Enter; all can send Ctrl+J.
    "newline": Action("ctrl+j,shift+enter,alt+enter", "Start a new line"),
    "stop": Action(
        "escape", "Stop; or leave an edit, or go back to the last turn", "Stop", commands="stop"
    ),
    "reroll": Action(
        "ctrl+r",
        "Reroll: sample more answers, and compare them",
        "Reroll",
        commands="reroll regenerate retry",
    ),
    "think": Action(
        "alt+t", "Think it over; or, while the model thinks, have it answer now", commands="think"
    ),
    "next_answer": Action("tab", "Keep the next answer instead", commands="next"),
    "previous_answer": Action("shift+tab", "Keep the previous answer instead", commands="previous"),
    "inspect": Action("f3", "Inspect: why this confidence?", "Why?", commands="why inspect"),
    "facts": Action(
        "f6", "Facts: step through them, and see what else the model considered", commands="facts"
    ),
    "look_up": Action("f10", "Look the answer up in your library", commands="lookup look-up"),
    "sources": Action(
        "f12", "Sources: show the passages that the answer came from", commands="sources"
    ),
    "check": Action(
        "",
        "Check a text from anywhere against its source",
        commands="check",
        argument="[@FILE TEXT]",
    ),
    "mark_right": Action("f8", "Mark the answer right", commands="right"),
    "mark_wrong": Action("f9", "Mark the answer wrong", commands="wrong"),
    "record": Action("", "Your record: the meter against your marks", commands="record"),
    "copy": Action("ctrl+y", "Copy the answer, a code block or the conversation", commands="copy"),
    "earlier_turn": Action("ctrl+up,alt+up", "Select the turn above", commands="up"),
    "later_turn": Action("ctrl+down,alt+down", "Select the turn below", commands="down"),
    "edit": Action("f4", "Edit the question, as a new branch", commands="edit"),
    "next_version": Action("f7", "Show the next version of an edited question", commands="version"),
    "attach": Action("f5", "Attach a document", commands="attach file", argument="[PATH]"),
    "detach": Action("", "Remove the attached files", commands="detach"),
    "editor": Action("ctrl+g", "Write the question in $EDITOR", commands="editor"),
    "export": Action(
        "", "Export the chat, as Markdown or JSON", commands="export save", argument="[PATH]"
    ),
    "fold_thinking": Action("", "Show or fold the model's thinking", commands="thinking"),
    "raw_text": Action("ctrl+b", "Show answers as raw text, or formatted", commands="raw"),
    "page_up": Action("pageup", "Scroll up", commands="page-up"),
    "page_down": Action("pagedown", "Scroll down", commands="page-down"),
    "history": Action(
        "ctrl+l,ctrl+f",
        "Chats: open, search, rename, delete",
        "Chats",
        commands="chats history session",
    ),
    "library": Action(
        "",
        "Library: add, search, update or remove documents",
        commands="library",
        argument="[add PATH]",
    ),
    "new_chat": Action("ctrl+n", "New chat", commands="new clear"),
    "private_chat": Action("", "New private chat, which is not saved", commands="private"),
    "models": Action("ctrl+o", "Choose a model", commands="model load", argument="[NAME]"),
    "calibrate": Action("f2", "Calibrate the model, or pause that", commands="calibrate"),
    "gpu": Action("alt+g", "Get a build for the GPU, and try it", commands="gpu"),
    "settings": Action(
        "ctrl+s",
        "Settings: system prompt, sampling, thinking, automatic rerolls",
        commands="set settings show info",
        argument="[NAME VALUE]",
    ),
    "presets": Action("", "Use a preset", commands="preset role"),
    "themes": Action("", "Choose a theme", commands="theme"),
    "light_or_dark": Action("ctrl+t", "Light or dark", commands="light dark"),
    "palette": Action("ctrl+p", "Every command", "Commands", commands="commands"),
    "help": Action("f1", "Help", "Help", commands="help ?"),
    "quit": Action("ctrl+q", "Quit", "Quit", commands="quit bye exit"),
}
COMPOSER_ACTIONS = ("send", "newline")
APP_ACTIONS = ("light_or_dark", "help", "quit")
CHAT_ACTIONS = tuple(name for name in ACTIONS if name not in COMPOSER_ACTIONS + APP_ACTIONS)
# Their keys were free in an earlier version, so a settings file may have given them away.
_GIVING_WAY = ("raw_text", "look_up", "sources", "gpu", "think")

_KEY = re.compile(r"((?:alt\+)?(?:ctrl\+)?(?:shift\+)?(?:super\+)?)(\w+)")
_NAMED_KEYS = {key.value for key in Keys if key.value.isalnum()}
_KEY_NAMES = {"escape": "Esc", "pageup": "PgUp", "pagedown": "PgDn"}
_TAKEN = {
    "ctrl+c": "stopping, copying and quitting",
    **dict.fromkeys(["ctrl+h", "backspace", "space"], "typing"),
    "ctrl+i": "Tab, as terminals send it",
    "ctrl+m": "Enter, as terminals send it",
}


class _HasKeys(Protocol):
    keys: Mapping[str, str]


def bindings(names: tuple[str, ...]) -> list[BindingType]:
    """They have priority over the question box. A keyless one gets a name that no key has."""
    return [
        Binding(
            ACTIONS[name].keys or _no_key(name),
            name,
            ACTIONS[name].footer,
            show=bool(ACTIONS[name].footer),
            priority=True,
            id=name,
        )
        for name in names
    ]


def keymap(chosen: Mapping[str, str]) -> dict[str, str]:
    return {name: keys or _no_key(name) for name, keys in chosen.items()}


def _no_key(name: str) -> str:
    return f"no_key_for_{name}"


def keys_of(node: DOMNode, name: str) -> list[str]:
    keys = cast(_HasKeys, node.app).keys.get(name, ACTIONS[name].keys)
    return [key for key in keys.split(",") if key]


def key_name(node: DOMNode, name: str) -> str:
    """The action's first key, as people write it; empty if it has none."""
    return next(map(spelled, keys_of(node, name)), "")


def slash_name(name: str) -> str:
    return "".join(f"/{word}" for word in ACTIONS[name].commands.split()[:1])


def spelled(key: str) -> str:
    return _KEY_NAMES.get(key, key.title())


def chosen_keys(file: SettingsFile) -> dict[str, str]:
    """The file's `[keys]`, checked."""
    chosen, owners = {}, dict(_TAKEN)
    for name, action in ACTIONS.items():
        if name not in file.keys and name not in _GIVING_WAY:
            owners |= dict.fromkeys(action.keys.split(","), name)
    for name, value in file.keys.items():
        try:
            require_known(name, ACTIONS, "action")
            keys = [_parse_key(key) for key in (value if isinstance(value, list) else [value])]
            if not keys:
                raise SettingError(f"{name} needs at least one key")
            for key in keys:
                if owners.setdefault(key, name) != name:
                    raise SettingError(f"{key} is already the key for {owners[key]}")
        except SettingError as error:
            raise file.fault(error, "keys", name) from error
        chosen[name] = ",".join(keys)
    for name in _GIVING_WAY:
        if name not in chosen and ACTIONS[name].keys in owners:
            chosen[name] = ""
    return chosen


def _parse_key(value: object) -> str:
    *modifiers, last = re.split(r"\s*[-+]\s*", str(value).strip().lower())
    last = next((key for key, name in _KEY_NAMES.items() if name.lower() == last), last)
    match = _KEY.fullmatch("+".join([*sorted(modifiers), last]))
    if match and (last in _NAMED_KEYS or (len(last) == 1 and set(modifiers) - {"shift"})):
        return match[0]
    raise SettingError(f'{value!r} is not a key such as "ctrl+r" or "f5", or a list of them')
