"""What a chat session tells whatever shows it. Streaming text is not among it: look at `live`."""

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Any, Literal

from eagle_tui.history.tree import Turn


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


class Settled:
    """An answer or a score has its final form."""


class Idle:
    """The model is free for the next question."""


class StatusChanged:
    """Of the model, the calibration or the saving."""


ChatEvent = Notice | Unusable | Refused | Began | Settled | Idle | StatusChanged


@dataclass(frozen=True)
class Host:
    """The program that a session runs in. `spawn` runs a coroutine on its event loop."""

    notify: Callable[[ChatEvent], None]
    spawn: Callable[[Coroutine[Any, Any, None]], object] = asyncio.ensure_future
