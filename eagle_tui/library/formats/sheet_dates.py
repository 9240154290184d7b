"""A workbook's dates and times as their cells show them. anydoc would spell all in the ISO way."""

import re
from contextlib import suppress
from datetime import datetime, timedelta

from lxml.etree import _Element

# Excel's own formats, but for those that follow the reader's country. ISO serves for these.
_BUILT_IN = {"15": "d-mmm-yy", "16": "d-mmm", "17": "mmm-yy", "18": "h:mm AM/PM", "20": "h:mm"}
_BUILT_IN |= {"19": "h:mm:ss AM/PM", "21": "h:mm:ss", "45": "mm:ss"}
_TOKEN = re.compile(r'"[^"]*"|\\.|\[\$-[^]]*\]|am/pm|y+|m+|d+|h+|s+|[-/.,:() ]', re.IGNORECASE)
_CODES = {"yy": "%y", "yyyy": "%Y", "mm": "%m", "mmm": "%b", "mmmm": "%B", "dd": "%d"}
_CODES |= {"ddd": "%a", "dddd": "%A", "nn": "%M", "ss": "%S", "am/pm": "%p"}
_FIRST_TRUE_DAY = 61  # Excel counts a 29 February 1900


def date_formats(styles: _Element) -> dict[str, list[str]]:
    """The tokens of each style that shows a date or a time, by the style's number."""
    codes = _BUILT_IN | {
        each.get("numFmtId", ""): each.get("formatCode", "").removesuffix(";@")
        for each in styles.iterfind("{*}numFmts/*")
    }
    formats = {}
    for number, style in enumerate(styles.iterfind("{*}cellXfs/*")):
        tokens = _TOKEN.findall(code := codes.get(style.get("numFmtId", ""), ""))
        if "".join(tokens) == code and any(map(str.isalpha, tokens)):
            formats[str(number)] = tokens
    return formats


def show_dates(sheet: _Element, formats: dict[str, list[str]], workbook: _Element) -> None:
    is_mac = any(each.get("date1904") in ("1", "true") for each in workbook)
    first = datetime(1904, 1, 1) if is_mac else datetime(1899, 12, 30)
    for cell in sheet.iter("{*}c"):
        tokens, value = formats.get(cell.get("s", "0")), cell.find("{*}v")
        if tokens and value is not None and cell.get("t", "n") == "n":
            with suppress(ValueError, OverflowError):  # anydoc then shows the number
                if 0 <= (days := float(value.text or "")) < 1 or days >= _FIRST_TRUE_DAY:
                    value.text = _shown(first + timedelta(seconds=round(days * 86_400)), tokens)
                    cell.set("t", "str")


def _shown(moment: datetime, tokens: list[str]) -> str:
    fields = "".join(token[0].lower() for token in tokens if token.isalpha())
    fields = re.sub("(?<=h)m|m(?=s)", "n", fields)  # minutes are spelt as months are
    letters, text = iter(fields), ""
    hour = (moment.hour - 1) % 12 + 1 if "am/pm" in map(str.lower, tokens) else moment.hour
    numbers = {"y": moment.year, "m": moment.month, "d": moment.day, "h": hour}
    numbers |= {"n": moment.minute, "s": moment.second}
    for token in tokens:
        field = next(letters) * min(len(token), 4) if token.isalpha() else token.lower()
        if field in _CODES:
            text += moment.strftime(_CODES[field])
        elif token.isalpha():
            text += str(numbers[field[0]]).zfill(len(field))
        elif not token.startswith("["):
            text += token.strip('"').removeprefix("\\")
    return text
