"""What a chat session tells whatever shows it. Streaming text is not among it: look at `live`."""

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Any, Literal

from eagle_tui.history.tree import Turn

_Work = Callable[[], Coroutine[Any, Any, None]]


@dataclass(frozen=True)
class Notice:
    text: str
    kind: Literal["", "error", "news"] = ""


@dataclass(frozen=True)
class Unusable:
    """The model did not load, and the session has none now."""

    problem: str


@dataclass(frozen=True)
class Refused:
    """The question was not taken, and has left the conversation unless it has answers."""

    turn: Turn


@dataclass(frozen=True)
class Began:
    turn: Turn


class Removed:
    """The conversation was deleted elsewhere, and the session has begun a new one."""


class Settled:
    """An answer or a score has its final form."""


class Idle:
    """The model is free for the next question."""


class StatusChanged:
    """Of the model, the calibration or the saving."""


ChatEvent = Notice | Unusable | Refused | Began | Removed | Settled | Idle | StatusChanged


@dataclass(frozen=True)
class Host:
    """The program that a session runs in. `spawn` runs an async function on its event loop.

    It takes no coroutine, which would never be awaited if the program ended first.
    """

    notify: Callable[[ChatEvent], None]
    spawn: Callable[[_Work], object] = lambda work: asyncio.ensure_future(work())
