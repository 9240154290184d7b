"""The log of warnings and errors. Nothing that a user or a model wrote may be passed to it."""

import logging
import os
import traceback
from contextlib import suppress
from pathlib import Path

from eagle_tui.system.paths import home
from eagle_tui.text import printable

_FILE_BYTES, _RECORD_CHARACTERS = 1 << 20, 8000
_LOGGERS = [logging.getLogger(name) for name in ("eagle_tui", "gguf_bridge")]


def log_path() -> Path:
    """It exists only once there has been something to log."""
    return home() / "eagle.log"


def start_logging() -> None:
    """Send Eagle's records to the log, and nowhere else. Other loggers are left as they are."""
    for logger in _LOGGERS:
        logger.addHandler(_HANDLER)
        logger.setLevel(logging.WARNING)
        logger.propagate = False


def is_logging() -> bool:
    return _HANDLER in _LOGGERS[0].handlers


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        origin = f"{self.formatTime(record)} {record.process} {record.levelname} {record.name}"
        text = f"{origin}: {record.getMessage()}\n"
        if record.exc_info and (error := record.exc_info[1]):
            # Without the exception's own message, which may quote the user.
            text += "".join(traceback.format_tb(error.__traceback__)) + type(error).__name__
        return printable(text[:_RECORD_CHARACTERS]).rstrip()


class _SharedFileHandler(logging.Handler):
    """Appends each record in one write, to a file that it opens anew.

    RotatingFileHandler keeps its file open, which goes wrong when several processes share it.
    """

    def emit(self, record: logging.LogRecord) -> None:
        path = log_path()
        with suppress(OSError):  # a read-only home, a full disk, or another process's rename
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
            with open(path, "ab", 0, opener=lambda name, how: os.open(name, how, 0o600)) as file:
                file.write(f"{self.format(record)}\n".encode())
            if path.stat().st_size > _FILE_BYTES:
                path.replace(f"{path}.1")


_HANDLER = _SharedFileHandler()
_HANDLER.setFormatter(_Formatter())
for _logger in _LOGGERS:  # without any handler, Python would print to the terminal
    _logger.addHandler(logging.NullHandler())
