"""The process that renders chat templates for `sandbox`. It imports nothing but Jinja."""

import faulthandler
import json
import os
import pickle
import signal
import sys
import threading
from functools import lru_cache
from pathlib import Path
from queue import SimpleQueue
from typing import Any, ClassVar

from jinja2 import Template, TemplateError, UndefinedError
from jinja2.ext import Extension, loopcontrols
from jinja2.nodes import Node
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment

if sys.platform == "linux":
    import resource

_MEMORY_BYTES = 500 * 10**6
# Beside the messages' own text, which JSON's escapes can make six times longer.
_ADDED_CHARACTERS, _ADDED_PER_MESSAGE = 100_000, 1000
_LARGEST_POWER_BITS = 10_000
_ERROR_CHARACTERS = 1000
# Today's date would void every stored cache at midnight, and change the prompt that a profile
# was fitted on. A fixed date would be a false one.
_DATE = "unknown"


class _Environment(ImmutableSandboxedEnvironment):
    # Refused at once, since one power can take hours in little memory.
    intercepted_binops = frozenset({"**"})

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        if int(left).bit_length() * abs(right) > _LARGEST_POWER_BITS:
            raise TemplateError("it computes a huge number")
        return left**right


class _GenerationTag(Extension):
    """It marks the model's own turns for training, and changes no text."""

    tags: ClassVar[set[str]] = {"generation"}  # type: ignore[misc]

    def parse(self, parser: Parser) -> list[Node]:
        next(parser.stream)
        return parser.parse_statements(("name:endgeneration",), drop_needle=True)


def _to_json(value: object, ensure_ascii: bool = False, indent: Any = None, **more: Any) -> str:
    """Unlike Jinja's own, it escapes no HTML and keeps the order of keys."""
    return json.dumps(value, ensure_ascii=ensure_ascii, indent=indent, **more)


def _refuse(message: str) -> None:
    raise TemplateError(message)


@lru_cache(maxsize=4)
def _compile(source: str) -> Template:
    environment = _Environment(
        trim_blocks=True, lstrip_blocks=True, extensions=[_GenerationTag, loopcontrols]
    )
    environment.filters["tojson"] = _to_json
    helpers = {"raise_exception": _refuse, "strftime_now": lambda _format: _DATE, "tools": None}
    return environment.from_string(source, helpers)


def _render(template: Template, values: dict[str, Any]) -> str:
    sizes = (6 * len(message["content"]) + _ADDED_PER_MESSAGE for message in values["messages"])
    room, pieces = _ADDED_CHARACTERS + sum(sizes), []
    for piece in template.generate(values):
        pieces.append(piece)
        if (room := room - len(piece)) < 0:
            raise TemplateError("it writes far more than the conversation holds")
    return "".join(pieces)


def _reply(source: str, values: dict[str, Any] | None) -> str | TemplateError:
    try:
        template = _compile(source)
        return "" if values is None else _render(template, values)
    except MemoryError:
        return TemplateError("it takes too much memory")
    except Exception as error:  # a template may raise anything
        kind = UndefinedError if isinstance(error, UndefinedError | TypeError) else TemplateError
        return kind(str(error)[:_ERROR_CHARACTERS])


def _cap_memory() -> None:
    """Only Linux enforces this. Elsewhere, time is the bound."""
    if sys.platform == "linux":
        pages = int(Path("/proc/self/statm").read_text().split()[0])
        cap = pages * resource.getpagesize() + _MEMORY_BYTES
        soft, hard = resource.getrlimit(resource.RLIMIT_AS)
        resource.setrlimit(resource.RLIMIT_AS, (cap if soft < 0 else min(cap, soft), hard))


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests: SimpleQueue[tuple[float, str, dict[str, Any] | None]] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                requests.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)  # the parent is gone, however it went

    threading.Thread(target=listen, daemon=True).start()
    _cap_memory()
    while True:
        seconds, source, values = requests.get()
        # Its watchdog ends the process even in the middle of one endless operation.
        faulthandler.dump_traceback_later(seconds, exit=True)
        reply = _reply(source, values)
        faulthandler.cancel_dump_traceback_later()
        sys.stdout.buffer.write(pickle.dumps(reply))
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
