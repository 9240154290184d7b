"""Listening, while the model loads behind it."""

import ipaddress
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import uvicorn

from eagle_tui.answering.assistant import Assistant
from eagle_tui.errors import CancelledError, EagleError, UsageError
from eagle_tui.library.store import follow_files
from eagle_tui.server.app import make_app
from eagle_tui.server.guard import Access
from eagle_tui.server.requests import Defaults
from eagle_tui.system.jobs import Job


def listen(host: str, port: int, api_key: str | None) -> tuple[socket.socket, Access]:
    try:
        # IPv4 first, where a name has both: not every client tries a second address.
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        on_loopback = ipaddress.ip_address(address[0]).is_loopback
        if not (on_loopback or api_key):
            raise UsageError(
                f"Other computers could reach {host}. Set EAGLE_API_KEY, or leave out --host."
            )
        return socket.create_server(address[:2], family=family), Access(host, on_loopback, api_key)
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise EagleError(
            f"Cannot listen on {host}, port {port}: {cause}. Give another --host or --port."
        ) from error


class _Server(uvicorn.Server):
    assistant: Assistant

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.assistant.close()  # open requests then end with an error, and are not waited for
        await super().shutdown(sockets)


def serve_until_stopped(
    listener: socket.socket,
    access: Access,
    assistant: Assistant,
    defaults: Defaults,
    say: Callable[[str], None],
) -> None:
    """Raises if the model does not load."""
    config = uvicorn.Config(
        make_app(assistant, defaults, access),
        log_level="error",
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=2,
    )
    server, failures = _Server(config), []
    server.assistant = assistant

    def load() -> None:
        try:
            with suppress(CancelledError):
                info = assistant.engine.load(Job())
                say("\n".join([*info.warnings, f"Loaded on {info.placement}."]))
        except EagleError as error:
            failures.append(error)
            server.should_exit = True

    host, port = listener.getsockname()[:2]
    say(
        f"Serving {assistant.model.name} at http://{f'[{host}]' if ':' in host else host}:{port}/v1"
    )
    threading.Thread(target=load, daemon=True).start()
    if defaults.policy.look_up != "never":
        until_exit = Job(cancelled=lambda: server.should_exit)
        following = partial(follow_files, until_exit, assistant.is_busy)
        threading.Thread(target=following, daemon=True).start()
    with suppress(KeyboardInterrupt):  # the usual way to end it
        server.run([listener])
    if failures:
        raise failures[0]
