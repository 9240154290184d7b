import os
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from eagle_tui.errors import EagleError
from eagle_tui.models.download import describe
from eagle_tui.models.pull import ensure_model
from eagle_tui.models.reference import parse_reference
from eagle_tui.system.jobs import Job
from tests.support.socks import StandInProxy

DATA = bytes(range(256)) * 1000


@pytest.fixture
def proxy(hub, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    hub.files["owner/repo/m.gguf"] = DATA
    with closing(StandInProxy(urlsplit(hub.url).port)) as server:
        yield server


def pull():
    return ensure_model(parse_reference("owner/repo"), Job(), offline=False).path.read_bytes()


@pytest.mark.parametrize("scheme", ["socks5", "socks5h"])
def test_a_download_goes_through_a_socks_proxy(hub, proxy, monkeypatch, scheme):
    monkeypatch.setenv("all_proxy", f"{scheme}://{proxy.address}")
    assert pull() == DATA
    assert proxy.connections == len(hub.requests) > 0


@pytest.mark.parametrize("fault", ["is down", "is no SOCKS proxy"])
def test_a_proxy_that_fails_is_named(proxy, monkeypatch, fault):
    monkeypatch.setenv("ALL_PROXY", f"socks5://{proxy.address}")
    proxy.speaks_socks = False
    if fault == "is down":
        proxy.close()
    with pytest.raises(EagleError, match=r"Cannot reach Hugging Face.*the proxy in ALL_PROXY"):
        pull()


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("all_proxy", "socks://me:secret@{}/"),
        ("ALL_PROXY", "socks4://{}"),
        ("https_proxy", "'http://{}'"),
        ("HTTPS_PROXY", " http://{}"),
        ("http_proxy", "http://{}\r"),
        ("http_proxy", "http://me:secret@127.0.0.1:port"),
        ("http_proxy", "127.0.0.1:99999"),
        ("http_proxy", "http://[::1"),
        ("http_proxy", "http://127.0.0..1:3128"),
    ],
)
def test_a_bad_address_is_explained_without_its_password(
    hub, proxy, monkeypatch, tmp_path, variable, value
):
    # This process has read the hub's address already, so no request may be made from it.
    monkeypatch.setattr("eagle_tui.models.download.get_hf_file_metadata", None)
    monkeypatch.setenv(variable, value.format(proxy.address))
    with pytest.raises(EagleError, match=f"(?i)proxy in {variable}. Write it as") as caught:
        describe("owner/repo", "m.gguf", tmp_path)
    assert "secret" not in str(caught.value)


def test_a_bad_address_stops_a_download_unless_all_proxies_are_off(proxy, monkeypatch):
    monkeypatch.setenv("all_proxy", f"socks://{proxy.address}")
    with pytest.raises(EagleError, match="socks5://HOST:PORT"):
        pull()
    monkeypatch.setenv("no_proxy", "*")
    assert pull() == DATA


def test_a_missing_certificate_file_is_named(proxy, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "gone.pem"))
    with pytest.raises(EagleError, match="certificates in SSL_CERT_FILE"):
        pull()
