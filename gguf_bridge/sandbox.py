"""Running a chat template, which is a stranger's program, within bounds of time and memory."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

import psutil
from jinja2.ext import loopcontrols
from jinja2.sandbox import ImmutableSandboxedEnvironment
from llama_cpp.llama_chat_format import Jinja2ChatFormatter

_SECONDS, _SECONDS_PER_MESSAGE = 3.0, 0.01
_MEMORY_BYTES = 500 * 10**6
# Beside the messages' own text, which JSON's escapes can make six times longer.
_ADDED_CHARACTERS, _ADDED_PER_MESSAGE = 100_000, 1000
_LARGEST_POWER_BITS = 10_000


class _Overdue(BaseException):
    """Not an Exception, which Jinja would swallow in places."""


class _Environment(ImmutableSandboxedEnvironment):
    # The one operation that can run for hours within a single line, and in little memory.
    intercepted_binops = frozenset({"**"})

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        if int(left).bit_length() * abs(right) > _LARGEST_POWER_BITS:
            raise ValueError("it computes a huge number")
        return left**right


class SandboxedTemplate:
    """Rendered as Transformers does. It may raise any Exception."""

    def __init__(self, source: str) -> None:
        environment = _Environment(
            trim_blocks=True,
            lstrip_blocks=True,
            extensions=[Jinja2ChatFormatter.IgnoreGenerationTags, loopcontrols],
        )
        environment.filters["tojson"] = Jinja2ChatFormatter.tojson
        helpers = {"raise_exception": _refuse, "strftime_now": time.strftime, "tools": None}
        with _bounded(2 * _SECONDS):  # compiling works out constant expressions
            self._template = environment.from_string(source, helpers)

    def render(self, messages: list[dict[str, str]], **values: object) -> str:
        room = _ADDED_CHARACTERS + sum(6 * len(m["content"]) + _ADDED_PER_MESSAGE for m in messages)
        pieces = []
        with _bounded(_SECONDS + _SECONDS_PER_MESSAGE * len(messages)):
            for piece in self._template.generate(messages=messages, **values):
                pieces.append(piece)
                if (room := room - len(piece)) < 0:
                    raise ValueError("it writes far more than the conversation holds")
        return "".join(pieces)


def _refuse(message: str) -> None:
    raise ValueError(message)


@contextmanager
def _bounded(seconds: float) -> Iterator[None]:
    deadline = time.monotonic() + seconds

    def watch(frame: FrameType, _event: str, _argument: object) -> Any:
        if time.monotonic() > deadline:
            raise _Overdue
        return watch if frame.f_code.co_filename == "<template>" else None

    earlier = sys.gettrace()
    try:
        with _memory_capped():
            sys.settrace(watch)
            try:
                yield
            finally:
                sys.settrace(earlier)
    except _Overdue:
        raise ValueError(f"it ran for over {seconds:.0f} seconds") from None
    except MemoryError:
        raise ValueError("it takes too much memory") from None


@contextmanager
def _memory_capped() -> Iterator[None]:
    """Only Linux enforces this. Elsewhere, time is the bound."""
    if sys.platform == "linux":
        process = psutil.Process()
        soft, hard = process.rlimit(psutil.RLIMIT_AS)
        cap = process.memory_info().vms + _MEMORY_BYTES
        process.rlimit(psutil.RLIMIT_AS, (cap if soft < 0 else min(cap, soft), hard))
        try:
            yield
        finally:
            process.rlimit(psutil.RLIMIT_AS, (soft, hard))
    else:
        yield
