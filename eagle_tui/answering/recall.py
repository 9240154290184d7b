"""Remembering answers for callers that send a conversation as text alone, as a server's do."""

import hashlib
import threading
from collections.abc import Sequence

from eagle_tui.confidence.exchange import RECALLED_ANSWERS
from eagle_tui.messages import EarlierAnswer, Message

_MOST_KEPT = 512


class Recall:
    """An answer is known by the whole conversation up to its end. Any thread may use it."""

    def __init__(self) -> None:
        self._known: dict[bytes, EarlierAnswer] = {}
        self._lock = threading.Lock()

    def earlier(self, messages: Sequence[Message]) -> list[EarlierAnswer | None]:
        with self._lock:
            return [self._known.get(key) for key in _keys(messages)]

    def keep(self, messages: Sequence[Message], last: Sequence[EarlierAnswer]) -> None:
        """`last` goes with the last answers among `messages`."""
        with self._lock:
            for key, answer in reversed(list(zip(_keys(messages)[::-1], last[::-1], strict=False))):
                self._known.pop(key, None)
                if answer.tokens or answer.probability is not None or answer.sources:
                    self._known[key] = answer
            while len(self._known) > _MOST_KEPT:
                del self._known[next(iter(self._known))]


def _keys(messages: Sequence[Message]) -> list[bytes]:
    so_far, keys = hashlib.sha256(), []
    for message in messages:
        so_far.update(f"{message.content}\0".encode(errors="replace"))
        if message.role == "assistant":
            keys.append(so_far.digest())
    return keys[-RECALLED_ANSWERS:]
