"""TOML that the user wrote."""

import re
import tomllib
from typing import Any

from eagle_tui.errors import SettingError

# tomllib's time and memory grow with the square of the number of a key's parts.
_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\."""
_DEEP_KEY = re.compile(rf"(?:^|[\[{{,])(?:{_KEY_PART}){{100}}", re.MULTILINE)
_LONG_NUMBER = re.compile(r"[=\[,]\s*+[-+]?[\d_]{640}")


def parse_toml(text: str) -> dict[str, Any]:
    if deep := _DEEP_KEY.search(text):
        raise SettingError(f"a key is nested too deeply (at line {line_at(text, deep.end())}).")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        last_line = f"line {len(text.splitlines())}"
        raise SettingError(f"{error}.".replace("end of document", last_line)) from error
    except RecursionError as error:
        raise SettingError("its brackets are nested too deeply.") from error
    except ValueError as error:  # tomllib lets int()'s limit on digits through
        if not (number := _LONG_NUMBER.search(text)):
            raise
        line = line_at(text, number.end())
        raise SettingError(f"a number has too many digits (at line {line}).") from error


def line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1
