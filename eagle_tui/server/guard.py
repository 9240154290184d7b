"""Who may talk to the server. A web page must not, even one whose name now points at loopback."""

import ipaddress
import secrets
import socket
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from eagle_tui.server.errors import ApiError

HEALTH = "/health"


@dataclass(frozen=True)
class Access:
    """`host` is the name or address that the server was told to listen on. The user has
    named any `other_hosts` that it may be called by, and the `origins` whose pages may use it.
    """

    host: str
    on_loopback: bool
    api_key: str | None
    other_hosts: tuple[str, ...] = ()
    origins: tuple[str, ...] = ()

    def refusal(self, headers: Headers, *, needs_key: bool = True) -> ApiError | None:
        host = headers.get("host", "")
        if not self._is_ours(host):
            advice = "Use the address that `eagle serve` printed, or give it --allow-host."
            return ApiError(403, "foreign_host", f"The Host header is not this server's. {advice}")
        if headers.get("origin", f"http://{host}") not in (f"http://{host}", *self.origins):
            message = "Web pages may not use this server, unless --allow-origin names them."
            return ApiError(403, "foreign_origin", message)
        scheme, _, key = headers.get("authorization", "").encode("latin-1").partition(b" ")
        if (
            needs_key
            and self.api_key
            and not (
                scheme.lower() == b"bearer" and secrets.compare_digest(key, self.api_key.encode())
            )
        ):
            advice = "Send the server's key as `Authorization: Bearer KEY`."
            return ApiError(401, "invalid_api_key", f"The API key is missing or wrong. {advice}")
        return None

    def _is_ours(self, host: str) -> bool:
        machine = socket.gethostname().lower()
        others = () if self.on_loopback else (machine, f"{machine}.local")
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name in ("localhost", self.host.lower(), *others, *self.other_hosts):
                return True
            # Unlike a name, an address cannot be pointed here by a stranger.
            return ipaddress.ip_address(name).is_loopback or not self.on_loopback
        except ValueError:
            return False


def guarded(app: ASGIApp, access: Access) -> ASGIApp:
    async def check(scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None
        if scope["type"] == "http":
            refusal = access.refusal(Headers(scope=scope), needs_key=scope["path"] != HEALTH)
        await (refusal.response if refusal else app)(scope, receive, send)

    if not access.origins:
        return check
    return CORSMiddleware(check, access.origins, allow_methods=["GET", "POST"], allow_headers=["*"])
