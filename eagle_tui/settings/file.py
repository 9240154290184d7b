"""settings.toml: reading it, with faults named by line, and changing it, with comments kept."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import tomlkit

from eagle_tui.errors import EagleError, SettingError
from eagle_tui.settings.kinds import KINDS, PRESET_SETTINGS, convert
from eagle_tui.settings.toml_text import line_at, parse_toml
from eagle_tui.system.files import read_text_file, write_whole
from eagle_tui.system.paths import home

_VERSION = 2
_MAX_CHARACTERS = 1_000_000
_WAY_OUT = "Correct the file, or move it aside."


def settings_path() -> Path:
    return home() / "settings.toml"


class SettingsFile:
    """Empty if there is none."""

    def __init__(self) -> None:
        self.path = settings_path()
        exists = self.path.is_file()
        self._text = read_text_file(self.path, "settings file", _MAX_CHARACTERS) if exists else ""
        try:
            top = self._table(parse_toml(self._text))
        except SettingError as error:
            raise EagleError(f"{self.path} is not valid TOML: {error} {_WAY_OUT}") from error
        if (version := top.pop("version", 1)) not in (1, _VERSION):
            raise self.fault(f"this Eagle reads up to version {_VERSION}; update Eagle", "version")
        self.keys = self._table(top.pop("keys", {}), "keys")
        if version == 1 and "score_sentence" in self.keys:
            self._migrate()
        for name, keys in self.keys.items():
            if not all(isinstance(k, str) for k in (keys if isinstance(keys, list) else [keys])):
                raise self.fault('a key must be text in quotes, such as "f5"', "keys", name)
        self.presets = {
            name: self._settings(preset, PRESET_SETTINGS, "presets", name)
            for name, preset in self._table(top.pop("presets", {}), "presets").items()
        }
        self.values = self._settings(top, KINDS)

    def with_preset(self, name: str | None) -> dict[str, Any]:
        if name is None:
            return dict(self.values)
        if normal(name) not in self.presets:
            known = ", ".join(self.presets) or "none"
            raise EagleError(f"There is no [presets.{name}] in {self.path}. It has: {known}.")
        return self.values | self.presets[normal(name)]

    def theme(self, known: Sequence[str]) -> str:
        """The first of `known`, unless the file names another."""
        theme: str = self.values.get("theme", known[0]).lower()
        try:
            require_known(theme, known, "theme")
        except SettingError as error:
            raise self.fault(error, "theme") from error
        return theme

    def fault(self, problem: object, *keys: str) -> EagleError:
        """An error about the entry at `keys`."""
        position = 0
        for key in keys:  # tomllib keeps no positions
            name = "[-_ ]".join(map(re.escape, key.split("_")))
            entry = rf"""(^|[\[.{{,])[ \t"']*({name})[ \t"']*[=.\]]"""
            if match := re.compile(entry, re.I | re.M).search(self._text, position):
                position = match.end(2)
        line = line_at(self._text, position)
        return EagleError(f"{self.path}, line {line}: {str(problem).rstrip('.')}. {_WAY_OUT}")

    def save(self, values: Mapping[str, object], preset: str | None = None) -> None:
        """Set these, at the top or in a preset. None takes a setting out."""
        document = tomlkit.parse(self._text or f"version = {_VERSION}\n")
        table: Any = document
        for name in ("presets", normal(preset)) if preset else ():
            new = tomlkit.table(is_super_table=table is document)
            table = table.setdefault(_spelled(name, table), new)
        for name, value in values.items():
            if value is None:
                table.pop(_spelled(name, table), None)
            else:
                table[_spelled(name, table)] = value
        self._write(tomlkit.dumps(document))

    def _migrate(self) -> None:
        """Version 2 calls the action `score_sentence` by the name `facts`."""
        self.keys["facts"] = self.keys.pop("score_sentence")
        document: Any = tomlkit.parse(self._text)
        keys = document[_spelled("keys", document)]
        keys[_spelled("facts", keys)] = keys.pop(_spelled("score_sentence", keys))
        document[_spelled("version", document)] = _VERSION
        self._text = tomlkit.dumps(document)
        with suppress(EagleError):  # a read-only file is migrated each time that it is read
            self._write(self._text)

    def _write(self, text: str) -> None:
        try:
            write_whole(self.path.resolve(), text)
        except OSError as error:
            raise EagleError(
                f"Cannot write {self.path}: {error.strerror}. Check its folder and the free space."
            ) from error

    def _table(self, table: object, *keys: str) -> dict[str, Any]:
        if not isinstance(table, dict):
            raise self.fault(f"{keys[-1]} must be a table, under [{'.'.join(keys)}]", *keys)
        entries: dict[str, Any] = {}
        for name, value in table.items():
            if normal(name) in entries:
                raise self.fault(f"{name} is given twice", *keys, normal(name))
            entries[normal(name)] = value
        return entries

    def _settings(self, table: object, allowed: Collection[str], *keys: str) -> dict[str, Any]:
        settings = {}
        for name, value in self._table(table, *keys).items():
            try:
                if name in KINDS and name not in allowed:
                    raise SettingError(
                        f"a preset cannot set {name}; put it at the top of the file."
                    )
                require_known(name, allowed, "setting")
                settings[name] = convert(name, value)
            except SettingError as error:
                raise self.fault(error, *keys, name) from error
        return settings


def normal(name: str) -> str:
    return re.sub("[- ]", "_", name.strip().lower())


def require_known(name: str, known: Collection[str], kind: str) -> None:
    if name not in known:
        close = get_close_matches(name[:100], known, 1)
        hint = f"perhaps {close[0]}" if close else f"there are {', '.join(known)}"
        raise SettingError(f"there is no {kind} '{name[:100]}' ({hint}).")


def _spelled(name: str, table: Mapping[str, object]) -> str:
    return next((key for key in table if normal(key) == name), name)
