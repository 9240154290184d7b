import socket

import httpx2
import pytest
from starlette.datastructures import Headers

from eagle_tui.server.guard import Access
from tests.support.serving import serving
from tests.support.shell import eagle

LOCAL, SHARED = Access("127.0.0.1", True, None), Access("0.0.0.0", False, "key")
KEY = {"authorization": "Bearer key"}


@pytest.mark.parametrize(
    ("access", "headers", "status"),
    [
        (LOCAL, {"host": "localhost:8080"}, None),
        (LOCAL, {"host": "[::1]:8080"}, None),
        (LOCAL, {"host": "127.0.0.1:8080", "origin": "http://127.0.0.1:8080"}, None),
        (LOCAL, {}, 403),
        (LOCAL, {"host": "["}, 403),
        (LOCAL, {"host": "192.0.2.1:8080"}, 403),
        (LOCAL, {"host": "localhost.example:8080", "origin": "http://localhost.example:8080"}, 403),
        (LOCAL, {"host": "localhost:8080", "origin": "http://localhost:3000"}, 403),
        (LOCAL, {"host": "localhost:8080", "origin": "null"}, 403),
        (SHARED, {"host": "192.0.2.1:8080", **KEY}, None),
        (SHARED, {"host": "other.example", **KEY}, 403),
        (SHARED, {"host": "192.0.2.1"}, 401),
        (SHARED, {"host": "localhost", "authorization": "Bearer kéy"}, 401),
    ],
)
def test_who_is_let_in(access, headers, status):
    refusal = access.refusal(Headers(headers))
    assert (refusal and refusal.status) == status


def test_the_running_server_checks_key_host_and_origin(tiny_model):
    body = {"messages": [{"role": "user", "content": "Hi"}], "max_tokens": 1}
    tries = [KEY, {}, KEY | {"host": "other.example"}, KEY | {"origin": "https://other.example"}]
    with serving(tiny_model, "--api-key", "key") as server:
        statuses = [server.post(json=body, headers=headers).status_code for headers in tries]
    assert statuses == [200, 401, 403, 403]


def test_named_origins_and_hosts_are_let_in_and_health_needs_no_key(tiny_model):
    body = {"messages": [{"role": "user", "content": "Hi"}], "max_tokens": 1}
    page = "http://localhost:3000"
    flags = ("--allow-origin", f"{page}/", "--allow-host", "Host.Docker.Internal")
    with (
        serving(tiny_model, "--api-key", "key", *flags) as server,
        httpx2.Client(trust_env=False) as web,
    ):
        asking = {"origin": page, "access-control-request-method": "POST"}
        preflight = web.options(f"{server.url}/chat/completions", headers=asking)
        reply = server.post(
            json=body, headers=KEY | {"origin": page, "host": "host.docker.internal:80"}
        )
        for response in (preflight, reply):
            assert (response.status_code, response.headers["access-control-allow-origin"]) == (
                200,
                page,
            )
        assert server.post(json=body, headers=KEY | {"origin": f"{page}1"}).status_code == 403
        assert web.get(server.url.replace("/v1", "/health")).json() == {"status": "ok"}
    assert eagle("serve", "-m", tiny_model, "--allow-origin", "*").returncode == 2


def test_another_address_needs_a_key(tiny_model, monkeypatch):
    monkeypatch.delenv("EAGLE_API_KEY", raising=False)
    done = eagle("serve", "-m", tiny_model, "--host", "0.0.0.0", "--port", 0)
    assert (done.returncode, "EAGLE_API_KEY" in done.stderr) == (2, True)


def test_a_port_in_use_and_a_broken_model_end_it_with_a_message(tiny_model):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = eagle("serve", "-m", tiny_model, "--port", taken.getsockname()[1])
    assert (done.returncode, "--port" in done.stderr) == (1, True)
    tiny_model.write_bytes(b"GGUF")
    done = eagle("serve", "-m", tiny_model, "--port", 0)
    assert (done.returncode, "truncated" in done.stderr) == (1, True)
